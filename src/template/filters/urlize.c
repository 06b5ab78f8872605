#include "base/regex.h"
#include "template/filters/html.h"
#include "template/filters/support.h"
#include "template/text.h"

enum { TRIM_URL_LIMIT, NOFOLLOW, TARGET, REL, EXTRA_SCHEMES };

#define LABEL "[\\w%-]"
#define ANY_DOMAIN "(?:https?://|www\\.)(?:" LABEL "+\\.)*(?:[a-z]{2,63}|xn--[\\w%]{2,59})"
#define WELL_KNOWN_DOMAIN "(?:" LABEL "{2,63}\\.)+(?:com|net|int|edu|gov|org|info|mil)"
#define NUMERIC_HOST                                                                               \
    "https?://(?:\\d{1,3}(?:\\.\\d{1,3}){3}|\\[(?:[\\da-f]{0,4}:){2}(?:[\\da-f]{0,4}:?){1,6}\\])"

static const char web_address[] =
    "(?i)(?:" ANY_DOMAIN "|" WELL_KNOWN_DOMAIN "|" NUMERIC_HOST ")(?::\\d{1,5})?(?:[/?#]\\S*)?";
static const char mail_address[] =
    "(?:mailto:(\\S+@\\w[\\w.-]*\\.\\w+)|(?!www\\.|@)([^\\s:]+@\\w[\\w.-]*\\.\\w+))";

typedef struct {
    Buf out;
    const Regex *web, *mail;
    Str attributes;
    int64_t shown_length;
    const Value *schemes;
} Linker;

/* A word without the punctuation around it, but with the brackets that close its own. */
static Str word_core(Str word) {
    static const char *const brackets[][2] = {{"(", ")"}, {"&lt;", "&gt;"}, {"<", ">"}};
    while (str_take_prefix(&word, S("(")) || str_take_prefix(&word, S("&lt;")) ||
           str_take_prefix(&word, S("<"))) {
    }
    Str core = word;
    do
        core = text_strip_end(core, S(")>.,"));
    while (str_take_suffix(&core, S("&gt;")));
    for (size_t i = 0; i < COUNT_OF(brackets); i++) {
        Str closing = str_from(brackets[i][1]), before, after;
        size_t opened = str_count(core, str_from(brackets[i][0]));
        if (opened <= str_count(core, closing))
            continue;
        for (; opened > 0 && str_cut(str_skip(word, core.len), closing, &before, &after); opened--)
            core.len += before.len + closing.len;
    }
    return core;
}

static bool has_extra_scheme(const Linker *linker, Str core) {
    for (size_t i = 0; i < linker->schemes->count; i++) {
        Str scheme = value_text(linker->schemes->items[i]);
        if (core.len > scheme.len && str_starts_with(core, scheme))
            return true;
    }
    return false;
}

static bool add_link(Linker *linker, Str core, Error *err) {
    Buf *out = &linker->out;
    bool is_web;
    Match mail;
    if (!regex_test(linker->web, core, REGEX_WHOLE, &is_web, err) ||
        !regex_find(out->arena, linker->mail, core, REGEX_WHOLE, &mail, err))
        return false;
    if (is_web) {
        bool has_scheme =
            str_starts_with(core, S("http://")) || str_starts_with(core, S("https://"));
        Str shown = text_slice(core, 0, (size_t)linker->shown_length);
        buf_format(out, "<a href=\"%s%.*s\"%s>%.*s%s</a>", has_scheme ? "" : "https://",
                   STR_ARG(core), linker->attributes.ptr, STR_ARG(shown),
                   shown.len < core.len ? "..." : "");
    } else if (mail.found) {
        Str address = mail.groups[mail.groups[1].ptr ? 1 : 2];
        buf_format(out, "<a href=\"mailto:%.*s\">%.*s</a>", STR_ARG(address), STR_ARG(address));
    } else if (has_extra_scheme(linker, core)) {
        buf_format(out, "<a href=\"%.*s\"%s>%.*s</a>", STR_ARG(core), linker->attributes.ptr,
                   STR_ARG(core));
    } else {
        buf_add(out, core);
    }
    return true;
}

static Str link_attributes(Call *call) {
    Arena *arena = call->arena;
    StrList given = text_split(arena, value_text(call->args[REL]), (Str){0}, SIZE_MAX),
            relations = {0};
    vec_push(arena, &given, S("noopener"));
    if (call_flag(call, NOFOLLOW, false))
        vec_push(arena, &given, S("nofollow"));
    strlist_sort(given);
    for (size_t i = 0; i < given.count; i++)
        if (i == 0 || !str_equal(given.items[i], given.items[i - 1]))
            vec_push(arena, &relations, given.items[i]);
    Buf attributes = {.arena = arena};
    buf_format(&attributes, " rel=\"%s\"",
               html_escape(arena, value_borrow(arena, str_join(arena, relations, S(" ")))).ptr);
    if (call_flag(call, TARGET, false))
        buf_format(&attributes, " target=\"%s\"", html_escape(arena, call->args[TARGET]).ptr);
    return buf_str(&attributes);
}

static bool urlize_apply(Call *call, const Value **out, Error *err) {
    Linker linker = {.out = {.arena = call->arena},
                     .attributes = link_attributes(call),
                     .shown_length = INT32_MAX,
                     .schemes = list_wrap(call->arena, call->args[EXTRA_SCHEMES])};
    if (!regex_compile(call->arena, str_from(web_address), 0, &linker.web, err) ||
        !regex_compile(call->arena, str_from(mail_address), 0, &linker.mail, err) ||
        !call_int(call, TRIM_URL_LIMIT, &linker.shown_length, err))
        return false;
    Str rest = html_escape(call->arena, call->input);
    StrList words = text_split(call->arena, rest, (Str){0}, SIZE_MAX);
    for (size_t i = 0; i < words.count; i++) {
        Str core = word_core(words.items[i]), before = {rest.ptr, (size_t)(core.ptr - rest.ptr)};
        buf_add(&linker.out, before);
        if (!add_link(&linker, core, err))
            return false;
        rest = str_skip(rest, before.len + core.len);
    }
    buf_add(&linker.out, rest);
    return give_buf(out, &linker.out);
}

FILTER(filter_urlize) = {
    .name = "urlize",
    .params = WORDS("trim_url_limit", "nofollow", "target", "rel", "extra_schemes"),
    .apply = urlize_apply,
    .summary = "Text as HTML, with its web and mail addresses as links.",
};
