/* Mounted file systems and their sizes. */
#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "module/facts/hardware.h"
#include "module/facts/mount_sizes.h"
#include "module/facts/mount_table.h"

/* The mount points that show only a folder of their file system. */
static const Value *bind_mounts(Arena *arena) {
    Value *points = map_new(arena);
    ActiveMountList mounts = active_mounts(arena);
    for (size_t i = 0; i < mounts.count; i++)
        if (!str_is(mounts.items[i].root, "/"))
            map_set_str(arena, points, mounts.items[i].point, &value_true);
    return points;
}

static Str uuid_of(const Facts *facts, Str device) {
    const Value *uuids = map_get(map_get(facts->map, "device_links"), "uuids");
    if (map_count(uuids) == 0 || !str_starts_with(device, S("/dev/")))
        return S("N/A");
    const Value *found = map_get(uuids, path_name(path_real(facts->arena, device.ptr)));
    return found ? found->items[0]->text : S("N/A");
}

/* The lines of /proc/mounts that name a device or a server, by mount point. The last one shows. */
static const Value *visible_mounts(Arena *arena) {
    Value *lines = map_new(arena);
    Str rest = file_read_optional(arena, "/proc/self/mounts");
    for (Str line; str_next_line(&rest, &line);) {
        StrList fields = str_words(arena, line);
        if (fields.count <= MOUNT_OPTIONS || str_is(fields.items[MOUNT_TYPE], "none"))
            continue;
        Str device = fields.items[MOUNT_DEVICE];
        if (device.ptr[0] == '/' || device.ptr[0] == '\\' || str_contains(device, S(":/")))
            map_set_str(arena, lines, fields.items[MOUNT_POINT], value_string(arena, line));
    }
    return lines;
}

void collect_mounts(Facts *facts) {
    Arena *arena = facts->arena;
    Value *mounts = fact_list(facts, "mounts");
    const Value *lines = visible_mounts(arena), *bound = bind_mounts(arena);
    ProbeList probes = {0};
    double deadline = monotonic_seconds() + facts->timeout;
    for (size_t i = 0; i < lines->count; i++) {
        StrList fields = str_words(arena, lines->entries[i].value->text);
        Str device = mount_unescape(arena, fields.items[MOUNT_DEVICE]);
        Str point = mount_unescape(arena, fields.items[MOUNT_POINT]),
            options = mount_unescape(arena, fields.items[MOUNT_OPTIONS]);
        bool is_bound = map_get_str(bound, point) && !str_contains(options, S("bind"));
        Facts mount = fact_item(facts, mounts);
        fact_set_text(&mount, "mount", point);
        fact_set_text(&mount, "device", device);
        fact_set_text(&mount, "fstype", fields.items[MOUNT_TYPE]);
        fact_set_text(&mount, "options",
                      is_bound ? str_format(arena, "%s,bind", options.ptr) : options);
        fact_set_int(&mount, "dump", 0);
        fact_set_int(&mount, "passno", 0);
        fact_set_text(&mount, "uuid", uuid_of(facts, device));
        mount_sizes_ask(&mount, point.ptr, fields.items[MOUNT_TYPE], &probes);
    }
    for (size_t i = 0; i < probes.count; i++) {
        Probe *probe = &probes.items[i];
        if (mount_sizes_wait(probe, deadline))
            continue;
        task_warn(facts->task, "Timeout exceeded when getting mount info for %s", probe->path);
        fact_set_string(&probe->mount, "note", "Could not get extra information due to timeout");
    }
}
