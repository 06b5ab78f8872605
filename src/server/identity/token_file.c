#include "server/identity/token_file.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/hash.h"
#include "base/space.h"
#include "base/utf8.h"
#include "config/config.h"

SETTING(setting_token_file) = {
    .name = "SERVER_TOKEN_FILE",
    .type = SETTING_PATH,
    .env = WORDS("MUSTER_SERVER_TOKEN_FILE"),
    .key = "server.token_file",
    .summary = "A file of more tokens, each on a line as NAME, ROLE, TOKEN.",
};

#define MAKER S("the token file")

enum { SHORTEST_TOKEN = 32, SHA256_BYTES = 32, TOKEN_LIMIT = 1000 };

typedef struct {
    FollowedFile file;
    Store *store;
} TokenFile;

static bool read_hash(Arena *arena, Str text, Str *hash, Error *err) {
    Str bytes;
    if (!str_take_prefix(&text, S("sha256:"))) {
        *hash = hash_text(arena, HASH_SHA256, text);
        return text.len >= SHORTEST_TOKEN ||
               fail(err, "a token has at least %d characters", SHORTEST_TOKEN);
    }
    *hash = str_ascii_lower(arena, text);
    return (hex_decode(arena, text, &bytes) && bytes.len == SHA256_BYTES) ||
           fail(err, "64 hexadecimal digits must follow sha256:");
}

static bool add_line(Arena *arena, Str line, TokenOrders *orders, Error *err) {
    StrList fields = str_split(arena, line, S(","));
    if (fields.count != 3)
        return fail(err, "a line is 'NAME, ROLE, TOKEN' or 'NAME, ROLE, sha256:HASH'");
    TokenOrder order = {unicode_trim(fields.items[0]), unicode_trim(fields.items[1]), MAKER};
    if (!token_order_check(arena, &order, err) ||
        !read_hash(arena, unicode_trim(fields.items[2]), &order.hash, err))
        return false;
    for (size_t i = 0; i < orders->count; i++)
        if (str_equal(orders->items[i].name, order.name) ||
            str_equal(orders->items[i].hash, order.hash))
            return fail(err, "an earlier line has the same name or token");
    vec_push(arena, orders, order);
    return orders->count <= TOKEN_LIMIT || fail(err, "there are more than %d tokens", TOKEN_LIMIT);
}

bool token_file_parse(Arena *arena, Str text, const char *path, TokenOrders *out, Error *err) {
    size_t number = 1;
    *out = (TokenOrders){0};
    text = utf8_skip_bom(text);
    for (Str line; next_saved_line(&text, &line); number++) {
        line = unicode_trim(line);
        /* With a position, an error would be shown with the line and its token. */
        if (line.len && line.ptr[0] != '#' && !add_line(arena, line, out, err))
            return fail_context(err, "%s, line %zu", path, number);
    }
    return true;
}

static bool load(FollowedFile *file, Error *err) {
    SCRATCH(scratch);
    Str text;
    TokenOrders orders = {0};
    if (file->path && (!file_read(scratch, file->path, &text, err) ||
                       !token_file_parse(scratch, text, file->path, &orders, err)))
        return false;
    return tokens_replace(((TokenFile *)file)->store, MAKER, orders, err);
}

bool token_file_open(Arena *arena, Store *store, FollowedFile **out, Error *err) {
    TokenFile *tokens = arena_one(arena, TokenFile);
    *tokens = (TokenFile){{config_string(&setting_token_file), load}, store};
    *out = &tokens->file;
    return followed_file_open(*out, err);
}
