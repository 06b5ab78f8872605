#include "base/charset.h"
#include "module/files/mode.h"
#include "module/module.h"
#include "value/json.h"

#include "unit.h"

#include <linux/fs.h>
#include <sys/stat.h>

UNIT(modes_apply_as_in_chmod) {
    static const struct {
        const char *mode;
        mode_t before, after;
    } cases[] = {
        {"644", 0, 0644},
        {"", 0640, 0640},
        {"100644", 0, 0644},
        {"0o1777", 0, 01777},
        {"u=rw,g=r,o=", 0777, 0640},
        {"a+X", 0644, 0644},
        {"a+X", 0744, 0755},
        {"a+X", S_IFDIR | 0600, 0711},
        {"g=u", 0750, 0770},
        {"u-w+x", 0644, 0544},
        {"+w", 0444, 0644},
        {"ug+s,o+t", 0755, 07755},
        {"u=rwx", 04755, 0755},
        {"o+s,u+t", 0755, 0755},
    };
    mode_t old_mask = umask(022), mode;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(mode_apply(value_c_string(arena, cases[i].mode), cases[i].before, &mode, err));
        assert_int_equal(mode, cases[i].after);
    }
    umask(old_mask);
    for (const char *const *bad = WORDS("u", "u+q", "u+r,", "888", "rw-r--r--", "ao=r", "oa=r");
         *bad; bad++)
        assert_fails(mode_apply(value_c_string(arena, *bad), 0, &mode, err), "octal or symbolic");
    assert_fails(mode_apply(value_int(arena, -1), 0, &mode, err), "only permission info");
}

UNIT(inode_flags_leave_the_file_systems_own) {
    unsigned flags;
    assert_ok(inode_flags_apply("A", FS_EXTENT_FL | FS_IMMUTABLE_FL, &flags, err));
    assert_str(inode_flags_text(arena, flags), "Ae");
    assert_ok(inode_flags_apply("+ia", flags, &flags, err));
    assert_ok(inode_flags_apply("-A", flags, &flags, err));
    assert_str(inode_flags_text(arena, flags), "iae");
    assert_fails(inode_flags_apply("+i?", 0, &flags, err), "'?' is not an attribute");
}

UNIT(charsets_give_back_what_they_were_given) {
    uint64_t seed = 1;
    for (const char *const *name = WORDS("UTF-16", "utf_16_be", "utf32", "cp1252", "latin-1");
         *name; name++) {
        const Charset *charset;
        Str text, bytes, again;
        assert_ok(charset_find(arena, *name, &charset, err));
        for (int round = 0; round < 2000; round++) {
            seed = seed * 6364136223846793005u + 1442695040888963407u;
            if (!charset_decode(arena, charset, (Str){(char *)&seed, seed >> 61}, &text, err))
                continue;
            assert_ok(charset_encode(arena, charset, text, &bytes, err));
            assert_ok(charset_decode(arena, charset, bytes, &again, err));
            assert_true(str_equal(text, again));
        }
    }
}

typedef struct {
    const char *password, *user;
    StrList names;
    const Value *options;
    int answer, default_;
    MaybeInt count;
} Probe;

static bool probe_apply(Task *task, const void *args, Error *err) {
    task_set_string(task, "said", ((const Probe *)args)->password);
    return fail(err, "bad password %s", ((const Probe *)args)->password);
}

static const Module probe = {
    .name = "probe",
    .args = ARGS(ARG_STR(Probe, password, .secret = true, .needs = WORDS("user")),
                 ARG_STR(Probe, user, .aliases = WORDS("login")), ARG_STRINGS(Probe, names),
                 ARG_MAP(Probe, options), ARG_CHOICE(Probe, answer, .choices = WORDS("no", "yes")),
                 ARG_CHOICE(Probe, default_, .choices = WORDS("a")), ARG_MAYBE_INT(Probe, count)),
    .args_size = sizeof(Probe),
    .apply = probe_apply,
};

static const Value *json(Arena *arena, const char *text) {
    const Value *value;
    Error *err = &(Error){.arena = arena};
    assert_ok(json_parse(arena, str_from(text), (JsonSource){0}, &value, err));
    return value;
}

static bool parse(Arena *arena, const char *text, Probe *out, Error *err) {
    return args_parse(arena, "probe", probe.args, json(arena, text), out, NULL, err);
}

UNIT(arguments_convert_as_in_ansible) {
    Probe args = {0};
    assert_ok(parse(arena,
                    "{\"login\": 1.5, \"names\": \"a,b\", \"answer\": true, \"count\": \"7\","
                    " \"options\": \"a=1, b='x y'\", \"default\": null}",
                    &args, err));
    assert_string_equal(args.user, "1.5");
    assert_string_equal(args.names.items[1].ptr, "b");
    assert_str(value_text(map_get(args.options, "b")), "x y");
    assert_true(args.answer == 1 && args.default_ == CHOICE_UNSET && args.count.value == 7);
    assert_fails(parse(arena, "{\"password\": 1}", &args, err), "required by 'password': user");
    assert_fails(parse(arena, "{\"names\": {}}", &args, err), "unable to convert to list");
    assert_fails(parse(arena, "{\"options\": \"a\"}", &args, err), "unable to convert to dict");
}

UNIT(module_results_mask_secrets) {
    const Value *args = json(arena, "{\"password\": \"hunter2\", \"user\": \"me\"}");
    Task task = {.arena = arena};
    module_run(&task, &probe, args);
    assert_str(value_text(map_get(task.result, "msg")), "bad password ********");
    assert_str(value_text(map_get(task.result, "said")), "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER");

    task = (Task){.arena = arena, .is_for_check = true};
    module_run(&task, &probe, args);
    assert_true(value_truthy(map_get(task.result, "skipped")));
}

UNIT(module_names_match_in_every_form) {
    assert_true(module_name_matches(S("ansible.legacy.ping"), "ping", NULL));
    assert_true(module_name_matches(S("ini_file"), "community.general.ini_file", NULL));
    assert_false(module_name_matches(S("other.collection.ping"), "ping", NULL));
}
