/* Facts that others supply: the files of facts.d, facter and ohai. */
#include "base/file.h"
#include "base/path.h"
#include "module/facts/facts.h"
#include "value/ini.h"
#include "value/json.h"

#include <sys/stat.h>

static bool run_script(const Facts *facts, const char *path, Str *output, Error *err) {
    Outcome outcome;
    Program script = {.argv = WORDS(path), .timeout = facts->timeout};
    if (!process_run(facts->arena, &script, &outcome, err)) {
        if (err->kind == ERROR_TIMEOUT)
            error_add_context(err, "gather_timeout is %g s", facts->timeout);
        return fail_context(err, "Could not execute fact script (%s)", path);
    }
    *output = outcome.out;
    return outcome.status == 0 || fail(err, "Failure executing fact script (%s), rc: %d, err: %s",
                                       path, outcome.status, outcome.err.ptr);
}

/* As with Python's configparser, [DEFAULT] is no section but a part of each. */
static bool parse_ini(Arena *arena, Str text, const Value **out, Error *err) {
    const Value *ini;
    if (!ini_parse(arena, text, (IniSource){0}, &ini, err))
        return false;
    Value *sections = map_new(arena);
    const Value *defaults = map_get(ini, "DEFAULT");
    for (size_t i = 0; i < ini->count; i++) {
        const MapEntry *section = &ini->entries[i];
        if (section->value == defaults)
            continue;
        Value *options = map_clone(arena, defaults ? defaults : &value_empty_map);
        map_update(arena, options, section->value);
        for (size_t j = 0; j < options->count; j++) {
            Str filled;
            if (!ini_interpolate(arena, ini, section->key->text, options->entries[j].value, &filled,
                                 err))
                return false;
            options->entries[j].value = value_string(arena, filled);
        }
        map_put(arena, sections, section->key, options);
    }
    *out = sections;
    return true;
}

static bool load_fact(const Facts *facts, const char *path, const Value **out, Error *err) {
    Arena *arena = facts->arena;
    struct stat info;
    if (stat(path, &info) < 0)
        return fail_errno(err, "Could not stat fact (%s)", path);
    Str text = S_ISREG(info.st_mode) && !(info.st_mode & S_IXUSR) ? file_read_optional(arena, path)
                                                                  : S("");
    if ((info.st_mode & S_IXUSR) && !run_script(facts, path, &text, err))
        return false;
    return json_parse(arena, text, (JsonSource){0}, out, err) || parse_ini(arena, text, out, err) ||
           fail(err, "error loading facts as ini - please check content: %s (%s)", path,
                err->message.ptr);
}

/* A file that cannot be used gives the reason as its fact. */
static void collect_local(Facts *facts) {
    Arena *arena = facts->arena;
    Facts local = fact_group(facts, "local");
    StrList files = folder_list_optional(arena, facts->local_folder);
    for (size_t i = 0; i < files.count; i++) {
        Str name = files.items[i];
        if (name.ptr[0] == '.' || !str_take_suffix(&name, S(".fact")))
            continue;
        Error err = {.arena = arena};
        const Value *value;
        if (!load_fact(facts, path_join(arena, facts->local_folder, name.ptr), &value, &err)) {
            task_warn(facts->task, "%s", err.message.ptr);
            value = value_string(arena, err.message);
        }
        fact_set(&local, str_to_c(arena, name), value);
    }
}

COLLECTOR(collector_local) = {.name = "local", .minimal = true, .collect = collect_local};

static void add_tool_facts(Facts *facts, const char *prefix, Str output) {
    const Value *found;
    if (!output.len ||
        !json_parse(facts->arena, output, (JsonSource){0}, &found, &(Error){.arena = facts->arena}))
        return;
    for (size_t i = 0; i < map_count(found); i++)
        fact_set(facts,
                 str_format(facts->arena, "%s_%s", prefix, found->entries[i].key->text.ptr).ptr,
                 found->entries[i].value);
}

static void collect_facter(Facts *facts) {
    const char *bundled = "/opt/puppetlabs/bin/facter";
    const char *facter = file_exists(bundled) ? bundled : process_find(facts->arena, "facter");
    if (!facter)
        return;
    Str output = fact_ask(facts, WORDS(facter, "--puppet", "--json"));
    add_tool_facts(facts, "facter", output.ptr ? output : fact_ask(facts, WORDS(facter, "--json")));
}

COLLECTOR(collector_facter) = {.name = "facter", .own_prefix = true, .collect = collect_facter};

static void collect_ohai(Facts *facts) {
    add_tool_facts(facts, "ohai", fact_ask(facts, WORDS("ohai")));
}

COLLECTOR(collector_ohai) = {.name = "ohai", .own_prefix = true, .collect = collect_ohai};
