#include "play/facts.h"

#include "base/draft.h"
#include "base/path.h"
#include "base/rehearsal.h"
#include "config/config.h"
#include "config/project.h"
#include "value/json.h"

#include <errno.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static bool check_cache(const Value *name, Error *err) {
    Str known = name->text;
    str_take_prefix(&known, S("ansible.builtin."));
    return str_is_one_of(known, WORDS("memory", "jsonfile")) ||
           fail(err,
                "muster keeps facts itself, as memory or jsonfile, and runs no cache plugins in "
                "Python such as '%s'",
                name->text.ptr);
}

SETTING(setting_cache) = {
    .name = "CACHE_PLUGIN",
    .env = WORDS("ANSIBLE_CACHE_PLUGIN"),
    .ini = WORDS("defaults.fact_caching"),
    .fallback = "memory",
    .check = check_cache,
    .summary = "`memory`, or `jsonfile` to keep facts between runs.",
};

SETTING(setting_cache_folder) = {
    .name = "CACHE_PLUGIN_CONNECTION",
    .type = SETTING_PATH,
    .env = WORDS("ANSIBLE_CACHE_PLUGIN_CONNECTION"),
    .ini = WORDS("defaults.fact_caching_connection"),
    .summary = "The folder of the fact cache.",
};

SETTING(setting_cache_prefix) = {
    .name = "CACHE_PLUGIN_PREFIX",
    .env = WORDS("ANSIBLE_CACHE_PLUGIN_PREFIX"),
    .ini = WORDS("defaults.fact_caching_prefix"),
    .summary = "What goes before a host's name in the name of its cache file.",
};

SETTING(setting_cache_timeout) = {
    .name = "CACHE_PLUGIN_TIMEOUT",
    .type = SETTING_INT,
    .env = WORDS("ANSIBLE_CACHE_PLUGIN_TIMEOUT"),
    .ini = WORDS("defaults.fact_caching_timeout"),
    .fallback = "86400",
    .summary = "Seconds for which cached facts hold; 0 is for ever.",
};

static bool steers_tasks(Str name) {
    if (str_is_one_of(name, WORDS("goherence_host", "goherence_port", "goherence_user")))
        return true;
    if (!str_take_prefix(&name, S("ansible_")))
        return false;
    if (str_starts_with(name, S("ssh_host_key_")))
        return false;
    static const char *const families[] = {
        "ssh_", "sshpass_", "become",    "sudo_",  "su_",   "doas_", "local_",  "shell_",
        "scp_", "sftp_",    "paramiko_", "winrm_", "psrp_", "async", "remote_", "control_"};
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (str_starts_with(name, str_from(families[i])))
            return true;
    return str_ends_with(name, S("_interpreter")) ||
           str_is_one_of(name, WORDS("host", "port", "user", "connection", "password", "pass",
                                     "private_key", "private_key_file", "private_key_passphrase",
                                     "host_key_checking", "timeout", "pipelining", "network_os",
                                     "rsync_path", "playbook_python", "facts", "facts_modules",
                                     "package_use", "system_tmpdirs", "module_compression"));
}

static void add_plain_names(Arena *arena, Value *facts) {
    for (const char *const *name = WORDS("os_family", "distribution", "system"); *name; name++) {
        const Value *value = map_get_str(facts, str_format(arena, "ansible_%s", *name));
        if (value)
            map_set(arena, facts, *name, value);
    }
}

const Value *facts_accept(Arena *arena, const Value *reported) {
    Value *accepted = map_new(arena);
    map_reserve(arena, accepted, map_count(reported));
    for (size_t i = 0; i < map_count(reported); i++) {
        MapEntry fact = reported->entries[i];
        if (steers_tasks(value_text(fact.key)))
            warning("Removed restricted key from module data: %s", fact.key->text.ptr);
        else if (fact.key->kind == VALUE_STRING)
            map_put(arena, accepted, fact.key, fact.value);
    }
    if (config_is_goherence())
        add_plain_names(arena, accepted);
    return accepted;
}

const Value *facts_without_prefix(Arena *arena, const Value *known, const Value *facts) {
    Value *all = map_clone(arena, known);
    map_reserve(arena, all, map_count(facts));
    for (size_t i = 0; i < map_count(facts); i++) {
        Str name = value_text(facts->entries[i].key);
        if (!str_is(name, "ansible_local"))
            str_take_prefix(&name, S("ansible_"));
        map_put(arena, all, value_borrow(arena, name), facts->entries[i].value);
    }
    return all;
}

/* `*path` is NULL where nothing is cached. */
static bool cache_path(Arena *arena, const HostState *host, const char **path, Error *err) {
    *path = NULL;
    if (!strstr(config_string(&setting_cache), "jsonfile"))
        return true;
    const char *folder = config_string(&setting_cache_folder);
    if (!folder)
        return fail_usage(err,
                          "the jsonfile fact cache needs a folder: set fact_caching_connection");
    Str prefix = str_from(config_string(&setting_cache_prefix));
    Str name = str_replace(arena, host_name(host), S("/"), S("%2F"));
    *path = str_format(arena, "%s/%.*s%s", folder, STR_ARG(prefix), name.ptr).ptr;
    return true;
}

bool fact_cache_read(HostState *host, Error *err) {
    SCRATCH(scratch);
    const char *path;
    if (!cache_path(scratch, host, &path, err))
        return false;
    struct stat info;
    int64_t lifetime = config_int(&setting_cache_timeout);
    if (!path || stat(path, &info) < 0 || (lifetime && time(NULL) - info.st_mtime > lifetime))
        return true;
    Str text;
    const Value *facts;
    Error damage = {.arena = scratch};
    if (file_read(scratch, path, &text, &damage) &&
        json_parse(scratch, text, (JsonSource){.file = path}, &facts, &damage))
        host_store(host, STORED_FACTS, facts_accept(scratch, facts));
    else
        warning("ignoring the cached facts in %s: %s", path, damage.message.ptr);
    return true;
}

bool fact_cache_write(const HostState *host, Error *err) {
    SCRATCH(scratch);
    const char *path;
    if (!cache_path(scratch, host, &path, err))
        return false;
    const Value *facts = host->stored[STORED_FACTS].map;
    if (!path || !facts)
        return true;
    Buf text = {.arena = scratch};
    /* Facts include the host's environment, so only their owner may read them. */
    bool written =
        json_write(&text, facts, &(JsonStyle){.indent = "    ", .sort_keys = true}, err) &&
        folder_make(path_parent(scratch, path), 0700, err) &&
        file_publish(path, buf_str(&text), 0600, err);
    world_note_change();
    return written;
}

bool fact_cache_forget(HostState *host, Error *err) {
    SCRATCH(scratch);
    const char *path;
    host_clear_facts(host);
    if (!cache_path(scratch, host, &path, err))
        return false;
    return !path || unlink(path) == 0 || errno == ENOENT ||
           fail_errno(err, "cannot remove %s", path);
}

static bool is_same_scalar(const Value *value, const Value *model) {
    return value->kind == model->kind && value->kind != VALUE_FLOAT && value_equal(value, model);
}

/* In `arena`, with every part that the model has too replaced by the model's. */
static const Value *share(Arena *arena, const Value *value, const Value *model) {
    if (!model || value->kind != model->kind)
        return value;
    if (value->kind != VALUE_MAP && value->kind != VALUE_LIST)
        return is_same_scalar(value, model) ? model : value;
    Value *shared = value->kind == VALUE_MAP ? map_new(arena) : list_new(arena);
    bool is_same = value->count == model->count;
    for (size_t i = 0; i < list_count(value); i++) {
        const Value *like = i < model->count ? model->items[i] : NULL;
        list_push(arena, shared, share(arena, value->items[i], like));
        is_same &= shared->items[i] == like;
    }
    for (size_t i = 0; i < map_count(value); i++) {
        MapEntry entry = value->entries[i],
                 like = i < model->count ? model->entries[i] : (MapEntry){0};
        entry.key = share(arena, entry.key, like.key);
        entry.value = share(arena, entry.value,
                            entry.key == like.key ? like.value : map_lookup(model, entry.key));
        map_put(arena, shared, entry.key, entry.value);
        is_same &= entry.key == like.key && entry.value == like.value;
    }
    return is_same ? model : shared;
}

const Value *facts_share(Run *run, Arena *arena, const Value *facts) {
    if (!map_get(facts, "module_setup"))
        return facts;
    pthread_mutex_lock(&run->model_facts.lock);
    if (!run->model_facts.value)
        run->model_facts.value = value_keep(run->model_facts.arena, facts);
    pthread_mutex_unlock(&run->model_facts.lock);
    return share(arena, facts, run->model_facts.value);
}
