/* Functions that ask the controller's system. */
#include "template/go/sprig/support.h"

#include <ctype.h>
#include <netdb.h>
#include <stdlib.h>

static Str variable(Arena *arena, Str name) {
    return str_from(str_has_byte(name, '\0') ? NULL : getenv(str_to_c(arena, name)));
}

GO_FUNCTION(sprig_env) = {
    .name = "env",
    .usage = "NAME",
    .params = {GO_STRING},
    .flags = GO_IMPURE,
    .apply = sprig_rewrite,
    .variant = variable,
    .summary = "A variable of the controller's environment, or empty text.",
};

/* Takes what follows a dollar sign. False if that sign stands for itself. */
static bool take_name(Str *rest, Str *name) {
    if (str_take_prefix(rest, S("{"))) {
        size_t close = str_find(*rest, S("}"));
        *name = str_slice(*rest, 0, close == STR_NOT_FOUND ? 0 : close);
        *rest = str_skip(*rest, close == STR_NOT_FOUND ? 0 : close + 1);
        return true;
    }
    if (rest->len && str_has_byte(S("*#$@!?-0123456789"), rest->ptr[0])) {
        *name = str_slice(*rest, 0, 1);
        *rest = str_skip(*rest, 1);
        return true;
    }
    *name = str_take_while(rest, is_word_byte);
    return name->len > 0;
}

static bool expand_variables(GoCall *call, const Value **out, Error *err) {
    Buf expanded = {.arena = call->arena};
    Str rest = text_at(call, 0), literal, name;
    while (str_cut(rest, S("$"), &literal, &rest)) {
        buf_add(&expanded, literal);
        buf_add(&expanded, take_name(&rest, &name) ? variable(call->arena, name) : S("$"));
        if (!op_check_size(expanded.len, err))
            return false;
    }
    buf_add(&expanded, literal);
    return yield_buf(out, &expanded);
}

GO_FUNCTION(sprig_expandenv) = {
    .name = "expandenv",
    .usage = "TEXT",
    .params = {GO_STRING},
    .flags = GO_IMPURE,
    .apply = expand_variables,
    .summary = "TEXT with each `$NAME` and `${NAME}` filled in from the controller's environment.",
};

static bool host_address(GoCall *call, const Value **out, Error *err) {
    Str name = text_at(call, 0);
    struct addrinfo *found;
    char address[NI_MAXHOST];
    int problem =
        str_has_byte(name, '\0')
            ? EAI_NONAME
            : getaddrinfo(name.ptr, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (!problem) {
        problem = getnameinfo(found->ai_addr, found->ai_addrlen, address, sizeof address, NULL, 0,
                              NI_NUMERICHOST);
        freeaddrinfo(found);
    }
    if (problem)
        return fail(err, "cannot resolve \"%s\": %s", name.ptr, gai_strerror(problem));
    return yield_text(call, out, str_from(address));
}

GO_FUNCTION(sprig_get_host_by_name) = {
    .name = "getHostByName",
    .usage = "NAME",
    .params = {GO_STRING},
    .flags = GO_IMPURE,
    .apply = host_address,
    .summary = "The first address that the controller's resolver gives for NAME.",
};
