#include "module/network/body.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/path.h"
#include "value/convert.h"
#include "value/json.h"

#include <stdlib.h>

const char *const body_formats[] = {"raw", "json", "form-urlencoded", "form-multipart", NULL};

static void add_form_field(Buf *out, const Value *name, const Value *value) {
    const Value *values = list_wrap(out->arena, value);
    for (size_t i = 0; i < list_count(values); i++) {
        if (value_is_none(values->items[i]))
            continue;
        if (out->len)
            buf_add_char(out, '&');
        percent_encode(out, value_to_str(out->arena, name), true);
        buf_add_char(out, '=');
        percent_encode(out, value_to_str(out->arena, values->items[i]), true);
    }
}

static bool write_form(Buf *out, const Value *form, Error *err) {
    for (size_t i = 0; i < map_count(form); i++)
        add_form_field(out, form->entries[i].key, form->entries[i].value);
    for (size_t i = 0; i < list_count(form); i++) {
        const Value *pair = form->items[i];
        if (list_count(pair) != 2)
            return fail(err,
                        "failed to parse body as form_urlencoded: %s values to unpack (expected 2)",
                        list_count(pair) > 2 ? "too many" : "not enough");
        add_form_field(out, pair->items[0], pair->items[1]);
    }
    return true;
}

static const char *guess_type(const char *filename) {
    static const char *const types[][2] = {
        {".csv", "text/csv"},          {".gif", "image/gif"},  {".html", "text/html"},
        {".jpeg", "image/jpeg"},       {".jpg", "image/jpeg"}, {".json", "application/json"},
        {".pdf", "application/pdf"},   {".png", "image/png"},  {".svg", "image/svg+xml"},
        {".tar", "application/x-tar"}, {".txt", "text/plain"}, {".xml", "application/xml"},
        {".zip", "application/zip"},
    };
    for (size_t i = 0; filename && i < COUNT_OF(types); i++)
        if (path_has_extension(filename, types[i][0]))
            return types[i][1];
    return "application/octet-stream";
}

static void add_disposition(Buf *out, const char *parameter, Str text) {
    buf_format(out, "; %s=\"", parameter);
    while (text.len) {
        char byte = str_take_byte(&text);
        if (str_has_byte(S("\"\r\n"), byte))
            buf_format(out, "%%%02X", (unsigned)byte);
        else
            buf_add_char(out, byte);
    }
    buf_add_char(out, '"');
}

/* As in Ansible, a part that is read from a file travels in Base64 unless it says otherwise. */
static bool read_part(Buf *out, const Value *part, const Value *files, Str *content, Error *err) {
    Str filename = value_text(map_get(part, "filename"));
    Str encoding = value_text(map_get(part, "multipart_encoding"));
    if (!filename.len)
        return fail(err, "at least one of filename or content must be provided");
    if (encoding.ptr && !str_is_one_of(encoding, WORDS("base64", "7or8bit")))
        return fail(err, "multipart_encoding must be base64 or 7or8bit");
    *content = value_text(map_get_str(files, filename));
    if (!content->ptr && !file_read(out->arena, filename.ptr, content, err))
        return false;
    if (!str_is(encoding, "7or8bit")) {
        buf_add_c(out, "Content-Transfer-Encoding: base64\r\n");
        *content = base64_encode_lines(out->arena, *content, "\r\n");
    }
    return true;
}

static bool write_part(Buf *out, MapEntry field, const Value *files, Error *err) {
    Arena *arena = out->arena;
    const Value *part = field.value;
    Str content = value_text(part);
    const char *filename = value_text(map_get(part, "filename")).ptr;
    const char *type = content.ptr ? "text/plain" : value_text(map_get(part, "mime_type")).ptr;
    if (!content.ptr && !value_is(part, VALUE_MAP))
        return fail(err, "value must be a string, or mapping, cannot be type %s",
                    value_type_name(part));
    if (!value_is_none(map_get(part, "content")))
        content = value_to_str(arena, map_get(part, "content"));
    if (!content.ptr && !read_part(out, part, files, &content, err))
        return false;
    buf_format(out, "Content-Type: %s\r\nContent-Disposition: form-data",
               type ? type : guess_type(filename));
    add_disposition(out, "name", value_to_str(arena, field.key));
    if (filename)
        add_disposition(out, "filename", str_from(path_name(filename)));
    buf_add_c(out, "\r\n\r\n");
    buf_add(out, content);
    return true;
}

static bool write_multipart(Buf *out, const Value *form, const Value *files, const char **type,
                            Error *err) {
    if (!value_is(form, VALUE_MAP))
        return fail(err, "Mapping is required, cannot be type %s",
                    value_type_name(form ? form : &value_null));
    char random[16];
    arc4random_buf(random, sizeof random);
    const char *boundary = hex_encode(out->arena, (Str){random, sizeof random}).ptr;
    *type = str_format(out->arena, "multipart/form-data; boundary=%s", boundary).ptr;
    for (size_t i = 0; i < form->count; i++) {
        buf_format(out, "--%s\r\n", boundary);
        if (!write_part(out, form->entries[i], files, err))
            return false;
        buf_add_c(out, "\r\n");
    }
    buf_format(out, "--%s--\r\n", boundary);
    return true;
}

bool body_encode(Arena *arena, const Value *value, BodyFormat format, const Value *files,
                 Body *body, Error *err) {
    static const char *const types[] = {[BODY_JSON] = "application/json",
                                        [BODY_FORM] = "application/x-www-form-urlencoded",
                                        [BODY_MULTIPART] = NULL};
    *body = (Body){.type = types[format]};
    Buf out = {.arena = arena};
    bool is_structure = value_is(value, VALUE_MAP) || value_is(value, VALUE_LIST), written = true;
    if (format == BODY_MULTIPART)
        written = write_multipart(&out, value, files, &body->type, err) ||
                  fail_context(err, "failed to parse body as form-multipart");
    else if (format == BODY_JSON && !value_is(value, VALUE_STRING))
        written = json_write(&out, value ? value : &value_null, &(JsonStyle){0}, err);
    else if (!value)
        return true;
    else if (format == BODY_FORM && is_structure)
        written = write_form(&out, value, err);
    else if (is_structure)
        written = fail(err, "a body that is a %s needs a body_format other than raw",
                       value_type_name(value));
    else
        value_write(&out, value);
    body->bytes = buf_str(&out);
    return written;
}
