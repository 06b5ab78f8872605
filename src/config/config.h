/* Settings from ansible.cfg, muster.yml and the environment. Each is one record beside the code
 * that obeys it, so a setting that has a record is a setting that works. They are read once, before
 * any thread starts, and are then the same for the whole process. */
#pragma once

#include "value/value.h"

typedef enum {
    SETTING_STRING,
    SETTING_BOOL,
    SETTING_INT,
    SETTING_FLOAT,
    SETTING_LIST,       /* a list in muster.yml, or text that is split at commas */
    SETTING_PATH,       /* expanded, and relative to the file that set it */
    SETTING_PATH_LIST,  /* paths split at colons */
    SETTING_PATH_ITEMS, /* paths split at commas */
    SETTING_SECONDS,    /* a whole number of them, or a duration such as "1m30s" */
    SETTING_DATA,       /* any YAML, with its positions; only muster.yml can set it */
} SettingType;

typedef struct {
    const char *name;   /* as `ansible-config` names it: "DEFAULT_FORKS" */
    const char *plugin; /* "connection.ssh" for a plugin's option; NULL for a general one */
    SettingType type;
    const char *const *env; /* later names win */
    const char *const *ini; /* "section.key"; later names win */
    const char *key;        /* in muster.yml, which wins over ansible.cfg; NULL for none */
    /* Written as in a file; NULL for none. In a general path, "~/.ansible/" is ANSIBLE_HOME. */
    const char *fallback;
    const char *const *choices;
    const char *const *booleans; /* the choices that false and true stand for; may be NULL */
    bool (*check)(const Value *value, Error *err); /* may be NULL */
    const char *summary;
} Setting;

#define SETTING(id) RECORD(settings, Setting, id)

/* A `check` for a whole number or for seconds. */
MUST_USE bool config_check_positive(const Value *value, Error *err);

typedef struct {
    const char *path; /* absolute */
    bool is_named;    /* by the user, and not just found */
    bool is_replaced; /* by one that the user named, so that only what its name implies counts */
} ProjectFile;

typedef VEC(ProjectFile) ProjectFiles;

/* Finds the files and checks every setting. Until it is called, all have their fallbacks. */
MUST_USE bool config_load(Error *err);
/* The same with this file in the place of muster.yml, if it is YAML, or else of ansible.cfg. */
MUST_USE bool config_load_named(const char *path, Error *err);
/* The nearest folder from `path` up that has a file of settings, or NULL. The search ends at the
 * top of a git repository, and before the current folder. */
const char *config_project_folder(Arena *arena, const char *path);
/* Unless a muster.yml or goherence.yml is in use, loads again with those of that folder. */
MUST_USE bool config_load_project_of(const char *path, Error *err);
/* Loads just these files. `path` is the ansible.cfg, and may be NULL. */
MUST_USE bool config_load_files(const char *path, ProjectFiles project, Error *err);
/* Whether a file of this name takes the place of muster.yml. */
bool config_is_project_file(const char *path);
/* Lets a flag decide the setting that has `key`. Does nothing if `text` is NULL. */
MUST_USE bool config_override(const char *key, const char *flag, const char *text, Error *err);
/* The same for a list setting whose items are already apart. */
MUST_USE bool config_override_list(const char *key, const char *origin, const Value *strings,
                                   Error *err);
/* The ansible.cfg in use, or NULL. */
const char *config_file(void);
/* The last muster.yml or goherence.yml that was read, or NULL. */
const char *config_project_file(void);
/* Both as a sentence, for -v. */
Str config_describe(Arena *arena);

/* The typed, lasting value; null if unset. */
const Value *config_value(const Setting *setting);
/* The general setting of that name, wherever it is defined, or NULL. */
const Setting *config_find(Str name);

/* What gave a setting its value. Later ones win. */
typedef enum {
    FROM_FALLBACK,
    FROM_ANSIBLE_FILE,
    FROM_PROJECT_FILE,
    FROM_ENVIRONMENT,
    FROM_FLAG
} SettingSource;

SettingSource config_source(const Setting *setting);

static inline bool config_is_set(const Setting *setting) {
    return config_source(setting) != FROM_FALLBACK;
}

typedef enum {
    SUPPORT_OBEYED,
    SUPPORT_NO_EFFECT, /* it cannot change results here */
    SUPPORT_REFUSED,   /* it would, so only its fallback is accepted */
} Support;

typedef struct {
    const Setting *setting;
    Support support;
    const Value *value;
    const char *variable; /* the environment variable or flag that set it, or NULL */
    Pos pos;              /* where the file set it */
} ConfigEntry;

typedef VEC(ConfigEntry) ConfigEntries;

/* Fills in an entry whose setting is made up at run time, as for a section that the user names. */
MUST_USE bool config_read(Arena *arena, ConfigEntry *entry, Error *err);
/* Every setting that Ansible has. */
size_t config_count(void);
const ConfigEntry *config_at(size_t index);
/* The sections of the file in use, as `ini_parse` gives them, or NULL. */
const Value *config_sections(void);

static inline bool config_bool(const Setting *setting) {
    return value_truthy(config_value(setting));
}

static inline int64_t config_int(const Setting *setting) {
    const Value *value = config_value(setting);
    return value_is(value, VALUE_INT) ? value->integer : 0;
}

/* NULL if unset. */
static inline const char *config_string(const Setting *setting) {
    return value_text(config_value(setting)).ptr;
}
