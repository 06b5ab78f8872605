#include "base/credentials.h"

#include "base/encoding.h"

#include <ctype.h>

bool name_is_credential(Str name) {
    for (const char *const *word = WORDS("token", "secret", "secrets", "password", "passphrase",
                                         "_pass", "authorization", "api_key", "api-key", "apikey");
         *word; word++) {
        Str ending = str_from(*word);
        if (name.len >= ending.len &&
            str_equal_folded(str_skip(name, name.len - ending.len), ending))
            return true;
    }
    return false;
}

static int is_name_byte(int byte) {
    return isalnum(byte) || byte == '_' || byte == '-';
}

static int is_quote_or_space(int byte) {
    return byte == '"' || byte == '\'' || byte == ' ';
}

/* Whether what follows a name gives it a value, other than by a template. */
static bool assigns_literal(Str rest) {
    str_take_while(&rest, is_quote_or_space);
    if (str_starts_with(rest, S("==")) ||
        (!str_take_prefix(&rest, S(":")) && !str_take_prefix(&rest, S("="))))
        return false;
    str_take_while(&rest, is_quote_or_space);
    str_take_prefix(&rest, S("Bearer "));
    return !str_starts_with(rest, S("{{"));
}

/* The first name in the line that is given a credential, or absent. */
static Str find_credential(Str line) {
    for (; line.len; line = str_skip(line, 1)) {
        Str name = str_take_while(&line, is_name_byte);
        if (name_is_credential(name) && assigns_literal(line))
            return name;
    }
    return (Str){0};
}

/* How much of the line may be shown. A value goes on in the lines that are indented more than its
 * name, and `*name_column` carries that from line to line. */
static size_t public_length(Str line, size_t *name_column) {
    Str text = line;
    size_t indent = str_take_while(&text, isspace).len;
    if (!text.len ||
        (indent > *name_column && !str_contains(text, S(": ")) && !str_ends_with(text, S(":"))))
        return indent;
    Str name = find_credential(line);
    *name_column = name.ptr ? (size_t)(name.ptr - line.ptr) : SIZE_MAX;
    return name.ptr ? MIN(*name_column + name.len + 1, line.len) : line.len;
}

void credentials_hide(Arena *arena, StrList lines) {
    size_t name_column = SIZE_MAX;
    for (size_t i = 0; i < lines.count; i++) {
        Str line = str_trim_end(lines.items[i]);
        size_t length = public_length(line, &name_column);
        if (length < line.len)
            lines.items[i] =
                str_format(arena, "%.*s ********", STR_ARG(str_slice(line, 0, length)));
        lines.items[i] = urls_mask(arena, lines.items[i]);
    }
}

Str url_user_part(Str url) {
    Str scheme, rest;
    str_cut(url, S("://"), &scheme, &rest);
    Str path = str_skip(rest, str_find(rest, S("/")));
    rest.len -= str_skip(path, str_find(path, S("?"))).len;
    size_t end = str_find_last(rest, S("@"));
    return end == STR_NOT_FOUND ? (Str){0} : str_slice(rest, 0, end);
}

Str url_without_password(Arena *arena, Str url) {
    Buf out = {.arena = arena};
    Str user_part = url_user_part(url), user, password, query;
    if (str_cut(user_part, S(":"), &user, &password)) {
        size_t colon = (size_t)(password.ptr - url.ptr) - 1;
        buf_add(&out, str_slice(url, 0, colon));
        url = str_skip(url, colon + 1 + password.len);
    }
    bool has_query = str_cut(url, S("?"), &url, &query);
    buf_add(&out, url);
    StrList pairs = has_query ? str_split(arena, query, S("&")) : (StrList){0};
    for (size_t i = 0, kept = 0; i < pairs.count; i++) {
        Buf name = {.arena = arena};
        percent_decode(&name, str_slice(pairs.items[i], 0, str_find(pairs.items[i], S("="))));
        if (!name_is_credential(buf_str(&name)))
            buf_format(&out, "%c%.*s", kept++ ? '&' : '?', STR_ARG(pairs.items[i]));
    }
    return buf_str(&out);
}

static int is_url_byte(int byte) {
    return !isspace(byte) && byte != '"';
}

/* `url` starts at its "://". A name alone before a web server's is often a token. */
static Str login_in(Str url, bool is_web) {
    Str rest = str_skip(url, strlen("://")), name, port;
    Str authority = str_slice(rest, 0, str_find(rest, S("/")));
    size_t at = str_find_last(authority, S("@"));
    if (at != STR_NOT_FOUND) {
        Str login = str_slice(authority, 0, at);
        return is_web || str_has_byte(login, ':') ? login : (Str){0};
    }
    /* What is no port is the start of a password with a slash in it. */
    str_cut(authority, S(":"), &name, &port);
    str_take_while(&port, isdigit);
    return port.len && !str_starts_with(name, S("[")) ? url_user_part(url) : (Str){0};
}

static void add_query_credentials(Arena *arena, Str url, StrList *found) {
    Str path, query, pair, name, value;
    for (str_cut(url, S("?"), &path, &query); query.len;) {
        str_cut(query, S("&"), &pair, &query);
        str_cut(pair, S("="), &name, &value);
        value = str_slice(value, 0, str_find(value, S("'")));
        if (value.len && name_is_credential(name) && !str_starts_with(value, S("{{")))
            vec_push(arena, found, value);
    }
}

StrList url_credentials(Arena *arena, Str text) {
    StrList found = {0};
    Str before, rest, piece;
    /* Each URL ends before the next one, as a list of them may have no spaces. */
    for (str_cut(text, S("://"), &before, &rest); rest.len; before = piece) {
        str_cut(rest, S("://"), &piece, &rest);
        Str word = piece;
        Str url = {piece.ptr - strlen("://"),
                   strlen("://") + str_take_while(&word, is_url_byte).len};
        Str login =
            login_in(url, str_ends_with(before, S("http")) || str_ends_with(before, S("https")));
        if (login.len)
            vec_push(arena, &found, login);
        add_query_credentials(arena, str_skip(url, strlen("://") + login.len), &found);
    }
    return found;
}

Str credentials_mask(Arena *arena, Str text, StrList parts) {
    if (!parts.count)
        return text;
    Buf out = {.arena = arena};
    for (size_t i = 0; i < parts.count; i++) {
        size_t start = (size_t)(parts.items[i].ptr - text.ptr);
        buf_add(&out, str_slice(text, 0, start));
        buf_add_c(&out, "********");
        text = str_skip(text, start + parts.items[i].len);
    }
    buf_add(&out, text);
    return buf_str(&out);
}

Str urls_mask(Arena *arena, Str text) {
    return credentials_mask(arena, text, url_credentials(arena, text));
}
