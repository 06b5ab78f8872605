#include "module/facts/settings.h"

#include "base/file.h"

/* Sets NAME to its value, or to true if the word has no `separator`. */
static const Value *set_option(Facts *group, Str word, Str separator, const char **name) {
    Str key, text;
    bool has_value = str_cut(word, separator, &key, &text);
    const Value *value = has_value ? value_string(group->arena, text) : &value_true;
    *name = str_to_c(group->arena, key);
    fact_set(group, *name, value);
    return value;
}

static StrList command_line_words(Arena *arena, Str text) {
    StrList words = {0};
    bool quoted = false;
    size_t start = 0;
    for (size_t i = 0; i <= text.len; i++) {
        quoted ^= i < text.len && text.ptr[i] == '"';
        if (i < text.len && (quoted || text.ptr[i] != ' '))
            continue;
        if (i > start)
            vec_push(arena, &words, str_slice(text, start, i));
        start = i + 1;
    }
    return words;
}

void parse_kernel_command_line(Facts *facts, Str text) {
    Arena *arena = facts->arena;
    Facts last = fact_group(facts, "cmdline"), all = fact_group(facts, "proc_cmdline");
    StrList words = command_line_words(arena, str_trim(text));
    for (size_t i = 0; i < words.count; i++) {
        const char *name;
        const Value *value = set_option(&last, words.items[i], S("="), &name);
        const Value *earlier = map_get(all.map, name);
        if (earlier && value_is(value, VALUE_STRING)) {
            Value *values = list_clone(arena, list_wrap(arena, earlier));
            list_push(arena, values, value);
            value = values;
        }
        fact_set(&all, name, value);
    }
}

static void collect_command_line(Facts *facts) {
    Str text = read_attribute(facts->arena, NULL, "/proc/cmdline");
    if (text.ptr)
        parse_kernel_command_line(facts, text);
}

COLLECTOR(collector_cmdline) = {
    .name = "cmdline", .minimal = true, .collect = collect_command_line};

void parse_resolver_settings(Facts *facts, Str text) {
    Arena *arena = facts->arena;
    Facts dns = fact_group(facts, "dns");
    for (Str line, keyword; str_next_line(&text, &line);) {
        str_next_word(&line, &keyword);
        StrList words = str_words(arena, line);
        const char *name;
        if (str_is(keyword, "nameserver")) {
            list_extend(arena, fact_list(&dns, "nameservers"), list_of_strings(arena, words));
        } else if (str_is(keyword, "domain") && words.count) {
            fact_set_text(&dns, "domain", words.items[0]);
        } else if (str_is_one_of(keyword, WORDS("search", "sortlist"))) {
            fact_set(&dns, str_to_c(arena, keyword), list_of_strings(arena, words));
        } else if (str_is(keyword, "options")) {
            Facts options = fact_group(&dns, "options");
            for (size_t i = 0; i < words.count; i++)
                set_option(&options, words.items[i], S(":"), &name);
        }
    }
}

static void collect_dns(Facts *facts) {
    parse_resolver_settings(facts, file_read_optional(facts->arena, "/etc/resolv.conf"));
}

COLLECTOR(collector_dns) = {.name = "dns", .minimal = true, .collect = collect_dns};

static void collect_iscsi(Facts *facts) {
    Str text = file_read_optional(facts->arena, "/etc/iscsi/initiatorname.iscsi");
    fact_set_text(facts, "iscsi_iqn",
                  text_or(assignment_value(facts->arena, text, "InitiatorName"), S("")));
}

COLLECTOR(collector_iscsi) = {.name = "iscsi", .collect = collect_iscsi};

static void collect_nvme(Facts *facts) {
    Str text = read_attribute(facts->arena, NULL, "/etc/nvme/hostnqn"), name = S("");
    for (Str line; !name.len && str_next_line(&text, &line);)
        if (str_starts_with(line, S("nqn.")))
            name = line;
    fact_set_text(facts, "hostnqn", name);
}

COLLECTOR(collector_nvme) = {.name = "nvme", .collect = collect_nvme};

static void collect_fibre_channel(Facts *facts) {
    Arena *arena = facts->arena;
    Value *ports = fact_list(facts, "fibre_channel_wwn");
    StrList hosts = folder_list_optional(arena, "/sys/class/fc_host");
    for (size_t i = 0; i < hosts.count; i++) {
        const char *folder = str_format(arena, "/sys/class/fc_host/%s", hosts.items[i].ptr).ptr;
        Str name = read_attribute(arena, folder, "port_name");
        if (str_take_prefix(&name, S("0x")))
            list_push(arena, ports, value_string(arena, name));
    }
}

COLLECTOR(collector_fibre_channel) = {.name = "fibre_channel_wwn",
                                      .collect = collect_fibre_channel};
