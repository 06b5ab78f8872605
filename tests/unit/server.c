#include "unit.h"

#include "base/encoding.h"
#include "server/http/routing.h"
#include "server/http/schemas.h"
#include "server/http/site.h"
#include "value/yaml.h"

#include <stdlib.h>

UNIT(server_splits_authorities) {
    Str name, port;
    assert_true(authority_split(S("[::1]:80"), &name, &port));
    assert_str(name, "::1");
    assert_str(port, "80");
    assert_true(authority_split(S("a-b.test"), &name, &port));
    assert_null(port.ptr);
    for (const char *const *bad =
             WORDS("::1", "[::1", "[a]", "[::1]80", "a:", "a:-1", "a:65536", "a@b", "a/b", "a b");
         *bad; bad++)
        assert_false(authority_split(str_from(*bad), &name, &port));
}

UNIT(server_on_all_addresses_answers_to_any_address_but_no_other_name) {
    Site site = {.is_on_all_addresses = true};
    assert_true(site_has_name(&site, S("10.1.2.3")));
    assert_false(site_has_name(&site, S("10.1.2.3.test")));
    assert_false(site_has_name(&site, S("")));
}

UNIT(server_finds_every_route_by_its_own_path) {
    for (size_t i = 0; i < route_count(); i++)
        assert_int_equal(route_find(str_from(route_at(i)->method), str_from(route_at(i)->path)), i);
}

UNIT(server_reads_back_any_encoded_text) {
    const Route route = {.path = "/a/{one}/b", .query = QUERY({"q", ""})};
    const char *const pieces[] = {"/", "%", "+", " ", "&", "=", "?", "é", "a", "{", "}", "%2F"};
    unsigned seed = 1;
    for (int round = 0; round < 500; round++) {
        Buf text = {.arena = arena}, path = text, query = text;
        const Value *read;
        for (int length = rand_r(&seed) % 8; length >= 0; length--)
            buf_add_c(&text, pieces[rand_r(&seed) % COUNT_OF(pieces)]);
        buf_add_c(&path, "/a/");
        percent_encode_except(&path, buf_str(&text), S(""));
        buf_add_c(&path, "/b");
        buf_add_c(&query, "q=");
        percent_encode(&query, buf_str(&text), true);
        assert_ok(route_read_path(arena, &route, buf_str(&path), &read, err));
        assert_str(value_text(map_get(read, "one")), buf_str(&text).ptr);
        assert_ok(route_read_query(arena, &route, buf_str(&query), &read, err));
        assert_str(value_text(map_get(read, "q")), buf_str(&text).ptr);
    }
}

static bool check_body(Arena *arena, const char *text, Error *err) {
    const Value *schemas, *body;
    Str source =
        S("Size: {type: number, minimum: 1, maximum: 9}\n"
          "Body:\n"
          "  required: [kind]\n"
          "  properties:\n"
          "    kind: {type: string, enum: [a, b], nullable: true}\n"
          "    sizes: {type: array, maxItems: 2, items: {$ref: '#/components/schemas/Size'}}\n"
          "    labels: {type: object, additionalProperties: {type: string, minLength: 2}}\n");
    return yaml_parse(arena, source, (YamlSource){0}, &schemas, err) &&
           yaml_parse(arena, str_from(text), (YamlSource){0}, &body, err) &&
           schemas_check(schemas, "Body", body, err);
}

UNIT(server_checks_bodies) {
    assert_ok(check_body(arena, "{kind: null, sizes: [1, 8.5], labels: {a: bc}, more: 1}", err));
    assert_fails(check_body(arena, "{}", err), "the body lacks 'kind'");
    assert_fails(check_body(arena, "{kind: c}", err), "kind must be one of a, b");
    assert_fails(check_body(arena, "{sizes: [1, 9.5]}", err), "sizes[1] must be at most 9");
    assert_fails(check_body(arena, "{sizes: [1, 1, 1]}", err), "sizes must have at most 2 items");
    assert_fails(check_body(arena, "{sizes: null}", err), "must be of type array, not null");
    assert_fails(check_body(arena, "{labels: {a: é}}", err), "labels.a must have at least 2");
}
