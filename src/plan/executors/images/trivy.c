#include "base/argv.h"
#include "base/file.h"
#include "plan/executor.h"
#include "plan/executors/images/reference.h"
#include "value/json.h"

#include <inttypes.h>
#include <unistd.h>

typedef enum {
    SEVERITY_NONE,
    SEVERITY_UNKNOWN,
    SEVERITY_LOW,
    SEVERITY_MEDIUM,
    SEVERITY_HIGH,
    SEVERITY_CRITICAL,
    SEVERITY_COUNT,
} Severity;

static const char *const severities[] = {"NONE", "UNKNOWN",  "LOW", "MEDIUM",
                                         "HIGH", "CRITICAL", NULL};

enum { FINDINGS_IN_MESSAGE = 10, REPORT_VERSION = 2 };

typedef struct {
    const char *image_ref, *path, *max_severity, *unknown_severity, *platform;
    const char *ignore_file, *config_file, *cache_dir, *db_repository;
    StrList scanners;
    bool ignore_unfixed, offline, insecure;
} Trivy;

typedef struct {
    const char *subject;
    Severity limit, unknown;
    StrList findings[SEVERITY_COUNT];
} Scan;

/* The lists of a report's result, with the fields that say what was found, and in what. */
static const struct {
    const char *list, *name, *place;
} finding_kinds[] = {{"Vulnerabilities", "VulnerabilityID", "PkgName"},
                     {"Misconfigurations", "ID", "Target"},
                     {"Secrets", "RuleID", "Target"},
                     {"Licenses", "Name", "PkgName"}};

static bool read_severity(Arena *arena, const char *field, const char *text, Severity least,
                          Severity *out, Error *err) {
    int index = str_index_in(str_ascii_upper(arena, str_trim(str_from(text))), severities);
    if (index < (int)least)
        return fail(err, "%s must be one of %s, not '%s'", field,
                    least ? "UNKNOWN, LOW, MEDIUM, HIGH, CRITICAL"
                          : "NONE, UNKNOWN, LOW, MEDIUM, HIGH, CRITICAL",
                    text);
    *out = (Severity)index;
    return true;
}

static bool trivy_prepare(Job *job, const void *given, Error *err) {
    const Trivy *args = given;
    Scan *scan = job->state = arena_one(job->arena, Scan);
    ImageReference image;
    if (!args->image_ref && !arg_is_given(args->path))
        return fail(err, "the executor trivy needs an imageRef or a path");
    if (args->image_ref && !reference_parse(job->arena, str_from(args->image_ref), &image, err))
        return false;
    scan->subject = args->image_ref ? image.text : job_path(job, args->path);
    if (!args->scanners.count)
        return fail(err, "scanners cannot be empty");
    for (size_t i = 0; i < args->scanners.count; i++)
        if (!str_is_one_of(args->scanners.items[i],
                           WORDS("vuln", "secret", "misconfig", "license")))
            return fail(err, "a scanner is vuln, secret, misconfig or license, not '%s'",
                        args->scanners.items[i].ptr);
    return read_severity(job->arena, "maxSeverity", args->max_severity, SEVERITY_NONE, &scan->limit,
                         err) &&
           read_severity(job->arena, "unknownSeverity", args->unknown_severity, SEVERITY_UNKNOWN,
                         &scan->unknown, err);
}

static Argv command_line(Job *job, const Trivy *args, const Scan *scan) {
    /* Flags win over its configuration. In memory, the cache takes no lock that parallel scans
     * would wait for. */
    Argv command = argv_new(
        job->arena, "trivy", args->image_ref ? "image" : "filesystem", "--format=json",
        "--output=", "--exit-code=0", "--severity=UNKNOWN,LOW,MEDIUM,HIGH,CRITICAL",
        args->ignore_unfixed ? "--ignore-unfixed" : "--ignore-unfixed=false",
        "--cache-backend=memory", "--no-progress", "--skip-version-check", "--disable-telemetry",
        "--scanners", str_join(job->arena, args->scanners, S(",")).ptr);
    argv_add_if(&command, args->image_ref, "--image-src=remote");
    argv_add_if(&command, args->insecure, "--insecure");
    argv_add_option(&command, "--platform", args->platform);
    argv_add_option(&command, "--db-repository", args->db_repository);
    if (job_timeout(job))
        argv_add(&command, str_format(job->arena, "--timeout=%" PRId64 "s", job_timeout(job)).ptr);
    /* By itself it obeys such files in the current folder, which may be the one under scrutiny. */
    if (args->config_file)
        argv_add(&command, "--config", job_path(job, args->config_file));
    else
        argv_add(&command, "--config=/dev/null", "--secret-config=");
    argv_add(&command, "--ignorefile",
             args->ignore_file ? job_path(job, args->ignore_file) : "/dev/null");
    if (arg_is_given(args->cache_dir))
        argv_add(&command, "--cache-dir", job_path(job, args->cache_dir));
    if (args->offline)
        argv_add(&command, "--offline-scan", "--skip-db-update", "--skip-java-db-update",
                 "--skip-check-update", "--skip-vex-repo-update");
    argv_add(&command, "--", scan->subject);
    return command;
}

/* These say how to reach things and how hard to try. Any other could narrow the scan. */
static bool is_harmless_setting(Str name) {
    return str_is_one_of(name, WORDS("USERNAME", "PASSWORD", "REGISTRY_TOKEN", "CACERT", "INSECURE",
                                     "NON_SSL", "SERVER", "TOKEN", "TOKEN_HEADER", "CUSTOM_HEADERS",
                                     "CACHE_DIR", "DB_REPOSITORY", "JAVA_DB_REPOSITORY",
                                     "CHECKS_BUNDLE_REPOSITORY", "SKIP_DB_UPDATE",
                                     "SKIP_JAVA_DB_UPDATE", "SKIP_CHECK_UPDATE", "OFFLINE_SCAN",
                                     "TIMEOUT", "PARALLEL", "MAX_IMAGE_SIZE", "DEBUG", "QUIET"));
}

/* trivy takes an empty variable for one that is not set. */
static Argv emptied_settings(Arena *arena) {
    Argv emptied = {.arena = arena};
    for (char **entry = environ; *entry; entry++) {
        Str name = {*entry, strcspn(*entry, "=")};
        if (str_take_prefix(&name, S("TRIVY_")) && !is_harmless_setting(name))
            argv_add(&emptied, str_format(arena, "TRIVY_%.*s=", STR_ARG(name)).ptr);
    }
    return emptied;
}

static void note_finding(Job *job, Scan *scan, const Value *result, const Value *finding,
                         size_t kind) {
    if (str_is(value_text(map_get(finding, "Status")), "PASS"))
        return;
    int rated = str_index_in(value_text(map_get(finding, "Severity")), severities);
    Severity severity = rated > SEVERITY_UNKNOWN ? (Severity)rated : scan->unknown;
    Str place = value_text(map_get(finding, finding_kinds[kind].place));
    Str version = value_text(map_get(finding, "InstalledVersion"));
    place = place.len ? place : value_text(map_get(result, "Target"));
    Str text = str_format(job->arena, "%.*s (%s) in %.*s%s%.*s",
                          STR_ARG(value_text(map_get(finding, finding_kinds[kind].name))),
                          severities[MAX(rated, SEVERITY_UNKNOWN)], STR_ARG(place),
                          version.len ? " " : "", STR_ARG(version));
    job_log(job, "%s", text.ptr);
    vec_push(job->arena, &scan->findings[severity], text);
}

static void note_result(Job *job, Scan *scan, const Value *result) {
    for (size_t kind = 0; kind < COUNT_OF(finding_kinds); kind++) {
        const Value *findings = map_get(result, finding_kinds[kind].list);
        for (size_t i = 0; i < list_count(findings); i++)
            note_finding(job, scan, result, findings->items[i], kind);
    }
}

static bool judge(Job *job, const Scan *scan, bool found_nothing_to_scan, Error *err) {
    Arena *arena = job->arena;
    StrList counts = {0}, named = {0};
    size_t too_severe = 0;
    for (Severity severity = SEVERITY_CRITICAL; severity > SEVERITY_NONE; severity--) {
        StrList findings = scan->findings[severity];
        job_set_output(job, str_ascii_lower(arena, str_from(severities[severity])).ptr,
                       value_int(arena, (int64_t)findings.count));
        if (findings.count)
            vec_push(arena, &counts,
                     str_format(arena, "%zu %s", findings.count, severities[severity]));
        for (size_t i = 0; i < findings.count && severity > scan->limit; i++)
            if (too_severe++ < FINDINGS_IN_MESSAGE)
                vec_push(arena, &named, findings.items[i]);
    }
    if (too_severe)
        return fail(err, "%zu finding%s above %s: %s%s", too_severe, too_severe == 1 ? "" : "s",
                    severities[scan->limit], str_join(arena, named, S(", ")).ptr,
                    too_severe > named.count ? ", and more in the log" : "");
    if (counts.count)
        job_set_message(job, "nothing above %s: %s", severities[scan->limit],
                        str_join(arena, counts, S(", ")).ptr);
    else
        job_set_message(job, "no findings%s",
                        found_nothing_to_scan ? ", and no packages that trivy knows" : "");
    return true;
}

/* In another version, findings could stand where nothing looks for them. */
static bool is_report(const Value *report) {
    const Value *version = map_get(report, "SchemaVersion");
    return value_is(version, VALUE_INT) && version->integer == REPORT_VERSION;
}

static bool trivy_observe(Job *job, const void *given, Error *err) {
    const Trivy *args = given;
    Scan *scan = job->state;
    Outcome outcome;
    const Value *report;
    if (!args->image_ref && !file_exists(scan->subject))
        return fail(err, "there is no %s to scan", scan->subject);
    Program trivy = {command_line(job, args, scan).items, emptied_settings(job->arena).items};
    if (!job_run(job, trivy, JOB_READS_OUTPUT, &outcome, err))
        return false;
    if (!json_parse(job->arena, outcome.out, (JsonSource){0}, &report, err) || !is_report(report))
        return fail(err, "trivy gave no report that muster can read");
    const Value *results = list_wrap(job->arena, map_get(report, "Results"));
    for (size_t i = 0; i < results->count; i++)
        note_result(job, scan, results->items[i]);
    return judge(job, scan, results->count == 0, err);
}

EXECUTOR(executor_trivy) = {
    .name = "trivy",
    .summary = "Pass only if trivy finds nothing above a severity in an image or a folder",
    .notes = "An image is read from its registry. A scan that fails or gives no report never "
             "passes. It needs trivy 0.63 or later, and is tested against the real one.",
    .outputs = "critical, high, medium, low, unknown (each a count)",
    .args = ARGS(
        ARG_STR(Trivy, image_ref, .aliases = WORDS("image"), .help = "The image to scan."),
        ARG_STR(Trivy, path, .aliases = WORDS("folder"), .excludes = WORDS("imageRef"),
                .help = "A folder to scan instead."),
        ARG_STR(Trivy, max_severity, .fallback = "HIGH",
                .help = "The worst that passes: NONE, UNKNOWN, LOW, MEDIUM, HIGH or CRITICAL."),
        ARG_STR(Trivy, unknown_severity, .fallback = "UNKNOWN",
                .help = "What a finding that nobody has rated counts as. UNKNOWN is below LOW."),
        ARG_STRINGS(Trivy, scanners, .fallback = "vuln",
                    .help = "Any of vuln, secret, misconfig and license."),
        ARG_BOOL(Trivy, ignore_unfixed, .fallback = "false",
                 .help = "Leave out what has no fix yet."),
        ARG_STR(Trivy, ignore_file,
                .help = "A .trivyignore of accepted findings; by default none."),
        ARG_STR(Trivy, config_file,
                .help = "A trivy.yaml. Without it, neither that nor a trivy-secret.yaml is read."),
        ARG_STR(Trivy, platform, .needs = WORDS("imageRef"), .help = "Such as linux/arm64."),
        ARG_BOOL(Trivy, offline, .fallback = "false",
                 .help = "Use the databases in the cache, and download nothing but the image."),
        ARG_STR(Trivy, cache_dir, .help = "Where trivy keeps its databases."),
        ARG_STR(Trivy, db_repository, .help = "A mirror of its database."),
        ARG_BOOL(Trivy, insecure, .fallback = "false", .aliases = WORDS("plainHttp"),
                 .help = "Accept any certificate, or plain HTTP.")),
    .args_size = sizeof(Trivy),
    .files = WORDS("ignoreFile", "configFile"),
    .nature = NATURE_GATE,
    .prepare = trivy_prepare,
    .observe = trivy_observe,
};
