#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "module/facts/mount_sizes.h"
#include "module/facts/mount_table.h"

#include <fnmatch.h>
#include <math.h>

#define UUID_FOLDER "/dev/disk/by-uuid"

enum { TIMEOUT_ERROR, TIMEOUT_WARN, TIMEOUT_IGNORE };

typedef struct {
    StrList devices, fstypes, sources;
    const char *mount_binary;
    double timeout;
    int on_timeout;
    Maybe include_aggregate_mounts;
} MountFacts;

typedef struct {
    Facts facts;
    const MountFacts *wanted;
    Value *mounts;
    Value *uuids; /* by the device's real path */
    StrList sources_read;
    ProbeList probes;
} Listing;

static bool fits(StrList patterns, Str text) {
    for (size_t i = 0; i < patterns.count; i++)
        if (fnmatch(patterns.items[i].ptr, text.ptr, FNM_NOESCAPE) == 0)
            return true;
    return !patterns.count;
}

static Value *read_uuids(Arena *arena) {
    Value *uuids = map_new(arena);
    StrList names = folder_list_optional(arena, UUID_FOLDER);
    for (size_t i = 0; i < names.count; i++)
        map_set(arena, uuids, path_real(arena, path_join(arena, UUID_FOLDER, names.items[i].ptr)),
                value_string(arena, names.items[i]));
    return uuids;
}

/* `columns` are as in fstab, unescaped and NUL-terminated. */
static void add_mount(Listing *listing, const char *source, Str line, StrList columns) {
    Arena *arena = listing->facts.arena;
    Str device = columns.items[MOUNT_DEVICE], type = columns.items[MOUNT_TYPE], uuid = device;
    if (!fits(listing->wanted->devices, device) || !fits(listing->wanted->fstypes, type))
        return;
    Facts mount = fact_item(&listing->facts, listing->mounts);
    const char *const *names = WORDS("device", "mount", "fstype", "options", "dump", "passno");
    for (size_t i = 0; i < MIN(columns.count, MOUNT_COLUMNS); i++) {
        int64_t number;
        if (i >= MOUNT_DUMP && str_to_int(columns.items[i], 10, &number))
            fact_set_int(&mount, names[i], number);
        else
            fact_set_text(&mount, names[i], columns.items[i]);
    }
    if (!str_take_prefix(&uuid, S("UUID=")))
        uuid = str_starts_with(device, S("/dev/"))
                   ? value_text(map_get(listing->uuids, path_real(arena, device.ptr)))
                   : (Str){0};
    fact_set_text(&mount, "uuid", uuid);
    Facts context = fact_group(&mount, "ansible_context");
    fact_set_string(&context, "source", source);
    fact_set_text(&context, "source_data", line);
    mount_sizes_ask(&mount, columns.items[MOUNT_POINT].ptr, type, &listing->probes);
}

/* Says whether the table has anything in it. */
static bool read_table(Listing *listing, const char *path) {
    Arena *arena = listing->facts.arena;
    Str real = str_from(path_real(arena, path)), text = file_read_optional(arena, path);
    if (strlist_has(listing->sources_read, real))
        return text.len;
    vec_push(arena, &listing->sources_read, real);
    for (Str rest = text, line; str_next_line(&rest, &line);) {
        StrList columns = str_words(arena, line);
        if (columns.count <= MOUNT_OPTIONS || columns.items[0].ptr[0] == '#')
            continue;
        for (size_t i = 0; i < columns.count; i++)
            columns.items[i] = mount_unescape(arena, columns.items[i]);
        add_mount(listing, path, str_trim(line), columns);
    }
    return text.len;
}

static bool time_out(const Listing *listing, const char *what, Error *err) {
    const MountFacts *wanted = listing->wanted;
    Str message = str_format(listing->facts.arena, "Timed out getting %s after %g seconds", what,
                             wanted->timeout);
    if (wanted->on_timeout == TIMEOUT_WARN)
        task_warn(listing->facts.task, "%s", message.ptr);
    return wanted->on_timeout != TIMEOUT_ERROR || fail(err, "%s", message.ptr);
}

/* It prints "DEVICE on POINT type TYPE (OPTIONS)". */
static bool read_tool(Listing *listing, Error *err) {
    Arena *arena = listing->facts.arena;
    Program tool = {.argv = WORDS(listing->wanted->mount_binary),
                    .timeout = listing->wanted->timeout};
    Outcome ran;
    if (!task_run(listing->facts.task, &tool, &ran, err))
        return err->kind == ERROR_TIMEOUT && time_out(listing, "the list of mounts", err);
    const char *const *ends = WORDS(" on ", " type ", " (", ")");
    for (Str line; str_next_line(&ran.out, &line);) {
        StrList columns = {0};
        for (Str rest = line, column;
             ends[columns.count] && str_cut(rest, str_from(ends[columns.count]), &column, &rest);)
            vec_push(arena, &columns, str_copy(arena, column));
        if (columns.count > MOUNT_OPTIONS)
            add_mount(listing, "mount", line, columns);
    }
    return true;
}

static bool read_source(Listing *listing, Str source, Error *err) {
    bool all = str_is(source, "all"), dynamic = all || str_is(source, "dynamic");
    if (!source.len)
        return fail(err, "sources contains an empty string");
    if (str_is(source, "mount") || str_is(source, listing->wanted->mount_binary))
        return read_tool(listing, err);
    if (dynamic) {
        bool found = read_table(listing, "/etc/mtab");
        if (!read_table(listing, "/proc/mounts") && !found && !read_tool(listing, err))
            return false;
    }
    if (all || str_is(source, "static"))
        read_table(listing, "/etc/fstab");
    else if (!dynamic)
        read_table(listing, source.ptr);
    return true;
}

static bool finish_probes(Listing *listing, Error *err) {
    double timeout = listing->wanted->timeout;
    double deadline = timeout > 0 ? monotonic_seconds() + timeout : INFINITY;
    bool in_time = true;
    for (size_t i = 0; i < listing->probes.count; i++) {
        Probe *probe = &listing->probes.items[i];
        if (!mount_sizes_wait(probe, deadline))
            in_time &= time_out(
                listing, str_format(listing->facts.arena, "the size of %s", probe->path).ptr, err);
    }
    return in_time;
}

static const Value *source_of(const Value *mount) {
    return map_get(map_get(mount, "ansible_context"), "source");
}

static void report(Task *task, const MountFacts *wanted, const Value *mounts) {
    Arena *arena = task->arena;
    Value *points = map_new(arena);
    for (size_t i = 0; i < mounts->count; i++) {
        const Value *mount = mounts->items[i], *point = map_get(mount, "mount");
        const Value *first = map_lookup(points, point);
        if (!first)
            map_put(arena, points, point, mount);
        else if (wanted->include_aggregate_mounts == MAYBE_UNSET &&
                 value_equal(source_of(first), source_of(mount)))
            task_warn(task,
                      "mount_facts: only the first of several mounts at one point is kept; "
                      "set include_aggregate_mounts to true for all, or to false for silence");
    }
    task_set_fact(task, "mount_points", points);
    task_set_fact(task, "aggregate_mounts",
                  wanted->include_aggregate_mounts == MAYBE_YES ? mounts : &value_empty_list);
}

static bool mount_facts_apply(Task *task, const void *args, Error *err) {
    const MountFacts *wanted = args;
    Arena *arena = task->arena;
    if (wanted->timeout < 0)
        return fail(err, "argument 'timeout' must be a positive number or null");
    Listing listing = {.facts = {task, arena},
                       .wanted = wanted,
                       .mounts = list_new(arena),
                       .uuids = read_uuids(arena)};
    bool listed = wanted->sources.count || read_source(&listing, S("all"), err);
    for (size_t i = 0; listed && i < wanted->sources.count; i++)
        listed = read_source(&listing, wanted->sources.items[i], err);
    if (!finish_probes(&listing, err) || !listed)
        return false;
    report(task, wanted, listing.mounts);
    return true;
}

MODULE(module_mount_facts) = {
    .name = "mount_facts",
    .summary = "Sets the fact `mount_points` from the tables of mounts.",
    .notes = "It reads the formats of Linux only.",
    .flags = MODULE_CHECK | MODULE_READ_ONLY | MODULE_SURVEY,
    .args = ARGS(
        ARG_STRINGS(MountFacts, devices, .help = "Only devices that match one of these wildcards."),
        ARG_STRINGS(MountFacts, fstypes, .help = "Only types that match one of these wildcards."),
        ARG_STRINGS(MountFacts, sources,
                    .help = "Paths of tables, or static, dynamic, mount or all (the default). The "
                            "first to name a mount point describes it."),
        ARG_STR(MountFacts, mount_binary, .fallback = "mount",
                .help = "The program behind the source `mount`, also asked when /proc is missing."),
        ARG_FLOAT(MountFacts, timeout, .help = "Seconds to wait for sizes; by default no limit."),
        ARG_CHOICE(MountFacts, on_timeout, .choices = WORDS("error", "warn", "ignore"),
                   .fallback = "error", .help = "What a mount that does not answer causes."),
        ARG_MAYBE(MountFacts, include_aggregate_mounts,
                  .help = "Lists every entry, hidden ones too, in `aggregate_mounts`.")),
    .args_size = sizeof(MountFacts),
    .apply = mount_facts_apply,
};
