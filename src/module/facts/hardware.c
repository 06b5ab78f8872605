/* Processors, memory and firmware. */
#include "module/facts/hardware.h"

#include "base/file.h"

#include <sched.h>

/* A line of "name : value". */
static bool next_field(Str *text, Str *name, Str *value) {
    Str line;
    if (!str_next_line(text, &line))
        return false;
    str_cut(line, S(":"), name, value);
    *name = str_trim(*name);
    *value = str_trim(*value);
    return true;
}

static int64_t leading_number(Str text, int64_t fallback) {
    Str word;
    int64_t number;
    return str_next_word(&text, &word) && str_to_int(word, 10, &number) ? number : fallback;
}

void parse_processors(Facts *facts, Str text, bool on_xen) {
    Arena *arena = facts->arena;
    Value *descriptions = fact_list(facts, "processor"), *sockets = map_new(arena);
    int64_t threads = 0, cores = 0, siblings = 0;
    Str flags = {0};
    for (Str name, value; next_field(&text, &name, &value);) {
        if (str_is_one_of(
                name, WORDS("processor", "vendor_id", "model name", "Processor", "cpu", "Vendor")))
            list_push(arena, descriptions, value_string(arena, value));
        if (str_is(name, "processor"))
            threads++;
        else if (str_is(name, "# processors"))
            threads = leading_number(value, 0);
        else if (str_is(name, "physical id"))
            map_set_str(arena, sockets, value, &value_true);
        else if (str_is(name, "cpu cores") && !cores)
            cores = leading_number(value, 1);
        else if (str_is(name, "siblings") && !siblings)
            siblings = leading_number(value, 1);
        else if (str_is(name, "flags"))
            flags = value;
    }
    StrList flag_list = str_words(arena, flags);
    if (flag_list.count)
        fact_set(facts, "flags", list_of_strings(arena, flag_list));

    /* A paravirtual Xen guest sees the layout of its host's processors, which is not its own. */
    bool paravirtual = on_xen && flag_list.count && !strlist_has(flag_list, S("vme"));
    int64_t count = sockets->count && !paravirtual ? sockets->count : threads;
    cores = paravirtual ? threads : MAX(cores, 1);
    int64_t per_core = paravirtual ? 1 : MAX(siblings / cores, 1), total;
    if (paravirtual || __builtin_mul_overflow(count, per_core * cores, &total))
        total = threads;
    fact_set_int(facts, "processor_count", count);
    fact_set_int(facts, "processor_cores", cores);
    fact_set_int(facts, "processor_threads_per_core", per_core);
    fact_set_int(facts, "processor_vcpus", total);
}

static int64_t megabytes(Str text, const char *wanted) {
    for (Str name, value; next_field(&text, &name, &value);)
        if (str_is(name, wanted))
            return leading_number(value, 0) / 1024;
    return 0;
}

static Facts set_usage(Facts *memory, const char *name, int64_t total, int64_t free) {
    Facts group = fact_group(memory, name);
    fact_set_int(&group, "free", free);
    fact_set_int(&group, "used", total - free);
    return group;
}

void parse_memory(Facts *facts, Str text) {
    int64_t total = megabytes(text, "MemTotal"), free = megabytes(text, "MemFree");
    int64_t swap_total = megabytes(text, "SwapTotal"), swap_free = megabytes(text, "SwapFree");
    fact_set_int(facts, "memtotal_mb", total);
    fact_set_int(facts, "memfree_mb", free);
    fact_set_int(facts, "swaptotal_mb", swap_total);
    fact_set_int(facts, "swapfree_mb", swap_free);

    Facts memory = fact_group(facts, "memory_mb");
    Facts real = set_usage(&memory, "real", total, free);
    fact_set_int(&real, "total", total);
    set_usage(&memory, "nocache", total,
              free + megabytes(text, "Cached") + megabytes(text, "Buffers"));
    Facts swap = set_usage(&memory, "swap", swap_total, swap_free);
    fact_set_int(&swap, "total", swap_total);
    fact_set_int(&swap, "cached", megabytes(text, "SwapCached"));
}

static Str form_factor(Arena *arena, int64_t chassis_type) {
    /* SMBIOS's chassis types, from 0. */
    StrList names = str_split(
        arena,
        S("Unknown,Other,Unknown,Desktop,Low Profile Desktop,Pizza Box,Mini Tower,Tower,Portable,"
          "Laptop,Notebook,Hand Held,Docking Station,All In One,Sub Notebook,Space-saving,"
          "Lunch Box,Main Server Chassis,Expansion Chassis,Sub Chassis,Bus Expansion Chassis,"
          "Peripheral Chassis,RAID Chassis,Rack Mount Chassis,Sealed-case PC,Multi-system,"
          "CompactPCI,AdvancedTCA,Blade,Blade Enclosure,Tablet,Convertible,Detachable,"
          "IoT Gateway,Embedded PC,Mini PC,Stick PC"),
        S(","));
    if (chassis_type < 0)
        return S("NA");
    return (size_t)chassis_type < names.count
               ? names.items[chassis_type]
               : str_format(arena, "unknown (%d)", (int)chassis_type);
}

static void collect_firmware(Facts *facts) {
    static const char folder[] = "/sys/devices/virtual/dmi/id";
    const char *const *name = WORDS(
        "bios_date", "bios_vendor", "bios_version", "board_asset_tag", "board_name", "board_serial",
        "board_vendor", "board_version", "chassis_asset_tag", "chassis_serial", "chassis_vendor",
        "chassis_version", "product_name", "product_serial", "product_uuid", "product_version");
    Arena *arena = facts->arena;
    for (; *name; name++)
        fact_set_text(facts, *name, text_or(read_attribute(arena, folder, *name), S("NA")));
    fact_set_text(facts, "system_vendor",
                  text_or(read_attribute(arena, folder, "sys_vendor"), S("NA")));
    fact_set_text(facts, "form_factor",
                  form_factor(arena, read_number(arena, folder, "chassis_type", -1)));
}

static void collect_hardware(Facts *facts) {
    Arena *arena = facts->arena;
    bool on_xen =
        file_exists("/proc/xen") || str_is(read_attribute(arena, "/sys/hypervisor", "type"), "xen");
    parse_processors(facts, file_read_optional(arena, "/proc/cpuinfo"), on_xen);
    cpu_set_t usable;
    if (sched_getaffinity(0, sizeof usable, &usable) == 0)
        fact_set_int(facts, "processor_nproc", CPU_COUNT(&usable));
    else
        fact_set(facts, "processor_nproc", map_get(facts->map, "processor_vcpus"));
    parse_memory(facts, file_read_optional(arena, "/proc/meminfo"));

    Str seconds, fraction;
    str_cut(read_attribute(arena, NULL, "/proc/uptime"), S("."), &seconds, &fraction);
    fact_set_int(facts, "uptime_seconds", leading_number(seconds, 0));
    collect_firmware(facts);
    collect_devices(facts);
    collect_mounts(facts);
}

COLLECTOR(collector_hardware) = {
    .name = "hardware",
    .aliases = WORDS("devices", "mounts", "processor", "processor_cores", "processor_count"),
    .needs = WORDS("platform"),
    .collect = collect_hardware,
};
