/* Running as another user, by sudo, su or doas. */
#include "host/route.h"

#include "base/accounts.h"
#include "base/shell.h"
#include "wire/greeting.h"

#include <pthread.h>
#include <unistd.h>

#define GENERAL_SETTING(id, NAME, ...)                                                             \
    SETTING(id) = {.name = "DEFAULT_" NAME,                                                        \
                   .env = WORDS("ANSIBLE_" NAME),                                                  \
                   .ini = WORDS("privilege_escalation." #id),                                      \
                   __VA_ARGS__}

SETTING(become) = {.name = "DEFAULT_BECOME",
                   .type = SETTING_BOOL,
                   .env = WORDS("ANSIBLE_BECOME", "MUSTER_BECOME"),
                   .ini = WORDS("privilege_escalation.become"),
                   .key = "become",
                   .fallback = "False",
                   .summary = "Whether tasks run as another user."};
GENERAL_SETTING(become_method, "BECOME_METHOD", .fallback = "sudo",
                .summary = "How to become that user: sudo, su or doas.");
GENERAL_SETTING(become_user, "BECOME_USER", .fallback = "root", .summary = "The user to become.");
GENERAL_SETTING(become_exe, "BECOME_EXE", .summary = "The program that changes the user.");
GENERAL_SETTING(become_flags, "BECOME_FLAGS", .fallback = "", .summary = "Its options.");
SETTING(allow_same_user) = {.name = "BECOME_ALLOW_SAME_USER",
                            .type = SETTING_BOOL,
                            .env = WORDS("ANSIBLE_BECOME_ALLOW_SAME_USER"),
                            .ini = WORDS("privilege_escalation.become_allow_same_user"),
                            .fallback = "False",
                            .summary = "Whether the login's own user is become too."};
SETTING(sudo_chdir) = {.name = "sudo_chdir",
                       .plugin = "become.sudo",
                       .env = WORDS("ANSIBLE_SUDO_CHDIR"),
                       .ini = WORDS("sudo_become_plugin.chdir"),
                       .summary = "The folder in which sudo is started."};

typedef struct {
    const char *name;
    const char *const *user_variables, *const *password_variables;
    const char *const *executable_variables, *const *flag_variables;
    const Setting *user, *password, *executable, *flags;
} Method;

#define METHOD_SETTING(method, option, key, ...)                                                   \
    SETTING(method##_##option) = {.name = "become_" #option,                                       \
                                  .plugin = "become." #method,                                     \
                                  .ini = WORDS(#method "_become_plugin." key),                     \
                                  .summary = "The " key " for " #method ".",                       \
                                  __VA_ARGS__}

#define METHOD(method, METHOD, usual_flags)                                                        \
    METHOD_SETTING(method, user, "user", .env = WORDS("ANSIBLE_" METHOD "_USER"),                  \
                   .fallback = "root");                                                            \
    METHOD_SETTING(method, pass, "password",                                                       \
                   .env = WORDS("ANSIBLE_BECOME_PASS", "ANSIBLE_" METHOD "_PASS"));                \
    METHOD_SETTING(method, exe, "executable", .env = WORDS("ANSIBLE_" METHOD "_EXE"),              \
                   .fallback = #method);                                                           \
    METHOD_SETTING(method, flags, "flags", .env = WORDS("ANSIBLE_" METHOD "_FLAGS"),               \
                   .fallback = (usual_flags));                                                     \
    static const Method method = {                                                                 \
        #method,                                                                                   \
        WORDS("ansible_become_user", "ansible_" #method "_user"),                                  \
        WORDS("ansible_become_password", "ansible_become_pass", "ansible_" #method "_pass"),       \
        WORDS("ansible_become_exe", "ansible_" #method "_exe"),                                    \
        WORDS("ansible_become_flags", "ansible_" #method "_flags"),                                \
        &method##_user,                                                                            \
        &method##_pass,                                                                            \
        &method##_exe,                                                                             \
        &method##_flags}

METHOD(sudo, "SUDO", "-H -S -n");
METHOD(su, "SU", "");
METHOD(doas, "DOAS", "");

static bool find_method(Str name, const Method **out, Error *err) {
    const Method *const methods[] = {&sudo, &su, &doas};
    Str bare = name;
    if (!str_take_prefix(&bare, S("ansible.builtin.")) &&
        !str_take_prefix(&bare, S("ansible.legacy.")))
        str_take_prefix(&bare, S("community.general."));
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        *out = methods[i];
        if (str_is(bare, methods[i]->name))
            return true;
    }
    return fail(err,
                "Invalid become method specified, could not find matching plugin: '%.*s'. "
                "muster has sudo, su and doas, and runs no become plugins in Python, as its agent "
                "does their work.",
                STR_ARG(name));
}

static char own_name[256];

static void find_own_name(void) {
    SCRATCH(scratch);
    const UserAccount *account = user_by_id(scratch, geteuid());
    if (account)
        strncpy(own_name, account->name, sizeof own_name - 1);
}

static Str login_user(const Route *route) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!route->local)
        return route->login[LOGIN_USER];
    pthread_once(&once, find_own_name);
    return str_from(own_name);
}

static bool resolve_method(Templar *templar, const RouteKeywords *keywords, const Method *method,
                           Become *out, Error *err) {
    Option user = {method->user_variables, keywords->become_user, method->user, &become_user};
    Option password = {method->password_variables, keywords->become_password, method->password};
    Option executable = {method->executable_variables, keywords->become_exe, method->executable,
                         &become_exe};
    Option flags = {method->flag_variables, keywords->become_flags, method->flags, &become_flags};
    Option folder = {WORDS("ansible_sudo_chdir"), NULL, &sudo_chdir};
    out->method = method->name;
    return option_text(templar, user, &out->user, err) &&
           option_text(templar, password, &out->password, err) &&
           option_text(templar, executable, &out->executable, err) &&
           option_text(templar, flags, &out->flags, err) &&
           (method != &sudo || option_text(templar, folder, &out->folder, err));
}

bool become_method_check(Str name, Error *err) {
    const Method *method;
    return find_method(name, &method, err);
}

bool become_resolve(Templar *templar, const RouteKeywords *keywords, Route *route, Error *err) {
    bool wanted;
    if (!option_flag(templar, (Option){WORDS("ansible_become"), keywords->become, &become}, &wanted,
                     err))
        return false;
    if (!wanted)
        return true;
    Option choice = {WORDS("ansible_become_method"), keywords->become_method, &become_method};
    Str name;
    const Method *method;
    Become *found = &route->become;
    if (!option_text(templar, choice, &name, err) || !find_method(name, &method, err) ||
        !resolve_method(templar, keywords, method, found, err))
        return false;
    if (!found->user.ptr)
        found->user = S("root");
    if (!found->executable.ptr)
        found->executable = str_from(method->name);
    if (str_equal(found->user, login_user(route)) && !config_bool(&allow_same_user))
        *found = (Become){0};
    return true;
}

/* sudo would not ask for the password that we have. */
static void drop_non_interactive(Arena *arena, StrList *words) {
    size_t kept = 1;
    for (size_t i = 1; i < words->count; i++) {
        Str word = words->items[i];
        if (word.len > 1 && word.ptr[0] == '-' && !word.ptr[1 + strspn(word.ptr + 1, "bEHiknPSs")])
            word = str_replace(arena, word, S("n"), S(""));
        if (!str_is_one_of(word, WORDS("-", "--non-interactive")))
            words->items[kept++] = word;
    }
    words->count = kept;
}

static void add_options(Arena *arena, const Become *how, StrList *words) {
    if (strcmp(how->method, sudo.name) == 0) {
        if (how->password.ptr)
            drop_non_interactive(arena, words);
        vec_push(arena, words, S("-S"));
        vec_push(arena, words, S("-p"));
        vec_push(arena, words, S(SUDO_PROMPT));
    } else if (!how->password.ptr) {
        vec_push(arena, words, S("-n"));
    }
    vec_push(arena, words, S("-u"));
    vec_push(arena, words, how->user);
}

/* sudo's own --chdir needs a rule in sudoers. */
static StrList started_in(Arena *arena, Str folder, Str shell, StrList words) {
    StrList outer = {0};
    vec_push(arena, &outer, shell);
    vec_push(arena, &outer, S("-c"));
    vec_push(arena, &outer,
             str_format(arena, "cd -- %s && exec %s", shell_quote(arena, folder).ptr,
                        shell_join(arena, words).ptr));
    return outer;
}

bool become_command(Arena *arena, const Route *route, Str command, StrList *words, Error *err) {
    const Become *how = &route->become;
    Str program = str_format(arena, "%s %.*s", how->executable.ptr, STR_ARG(how->flags));
    if (!shell_split(arena, program, false, words, err))
        return fail_context(err, "cannot read become_exe and become_flags");
    if (words->count == 0 || str_starts_with(how->user, S("-")))
        return fail(err, "become_exe is blank, or become_user starts with '-'");
    StrList shell = {(Str[]){route->login[LOGIN_SHELL], S("-c"), command}, 3};
    if (strcmp(how->method, su.name) == 0) {
        vec_push(arena, words, how->user);
        vec_push(arena, words, S("-c"));
        vec_push(arena, words, str_format(arena, "exec %s", shell_join(arena, shell).ptr));
        return true;
    }
    add_options(arena, how, words);
    for (size_t i = 0; i < shell.count; i++)
        vec_push(arena, words, shell.items[i]);
    if (how->folder.ptr)
        *words = started_in(arena, how->folder, route->login[LOGIN_SHELL], *words);
    return true;
}

bool become_equal(const Become *a, const Become *b) {
    return a->method == b->method && str_equal(a->user, b->user) &&
           str_equal(a->password, b->password) && str_equal(a->executable, b->executable) &&
           str_equal(a->flags, b->flags) && str_equal(a->folder, b->folder);
}

Become become_copy(Arena *arena, const Become *given) {
    return (Become){given->method,
                    str_copy(arena, given->user),
                    str_copy(arena, given->password),
                    str_copy(arena, given->executable),
                    str_copy(arena, given->flags),
                    str_copy(arena, given->folder)};
}
