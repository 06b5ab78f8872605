#include "inventory/inventory.h"

#include "inventory/address.h"
#include "unit.h"
#include "value/convert.h"
#include "value/ini.h"

static Inventory *inventory_of(Arena *arena, Str hosts, Error *err) {
    Inventory *inventory = inventory_new(arena, template_env_new(arena, loader_new(arena)));
    assert_ok(inventory_load(inventory, (StrList){&hosts, .count = 1}, NULL, err));
    return inventory;
}

static Str members(Arena *arena, const Inventory *inventory, const char *group) {
    return value_to_repr(arena, map_get(inventory_groups(inventory), group));
}

UNIT(inventory_additions_outlast_a_refresh) {
    Inventory *inventory = inventory_of(arena, S("a,b"), err);
    Host *first = inventory_host(inventory, S("a"));
    Value *vars = map_new(arena);
    map_set(arena, vars, "n", value_int(arena, 1));
    const Value *groups = list_wrap(arena, value_string(arena, S("added")));
    bool changed;
    for (int round = 0; round < 2; round++) {
        assert_ok(inventory_add_host(inventory, S("c"), groups, vars, &changed, err));
        assert_int_equal(changed, round == 0);
        assert_ok(inventory_group_by(inventory, first, S("kind"), groups, &changed, err));
        assert_int_equal(changed, round == 0);
    }
    assert_ok(inventory_refresh(inventory, err));
    assert_ptr_equal(inventory_host(inventory, S("a")), first);
    assert_str(members(arena, inventory, "all"), "['c', 'b', 'a']");
    assert_str(members(arena, inventory, "ungrouped"), "['b']");
    assert_str(value_to_repr(arena, host_magic_var(first, arena, S("group_names"))),
               "['added', 'kind']");
    const Value *layers;
    assert_ok(host_layers(inventory_host(inventory, S("c")), &layers, err));
    assert_true(value_equal(layers->items[layers->count - 1], vars));
}

UNIT(inventory_groups_variable_is_not_changed_once_given_out) {
    Inventory *inventory = inventory_of(arena, S("a,"), err);
    const Value *before = inventory_groups(inventory);
    bool changed;
    for (int i = 0; i < 10000; i++) {
        assert_ok(
            inventory_add_host(inventory, str_format(arena, "h%d", i), NULL, NULL, &changed, err));
        assert_ok(inventory_settle(inventory, err));
    }
    assert_int_equal(list_count(map_get(before, "all")), 1);
    assert_int_equal(list_count(map_get(inventory_groups(inventory), "ungrouped")), 10001);
}

UNIT(inventory_localhost_has_one_host_for_its_names) {
    Inventory *inventory = inventory_of(arena, S("a,"), err);
    HostList hosts;
    assert_ok(
        inventory_match(inventory, arena, value_string(arena, S("127.0.0.1")), true, &hosts, err));
    Host *host = hosts.items[0];
    assert_true(host->implicit);
    assert_ptr_equal(inventory_host(inventory, S("localhost")), host);
    assert_str(host_magic_var(host, arena, S("inventory_hostname_short"))->text, "127.0.0.1");
    assert_false(inventory_host(inventory_of(arena, S("::1,"), err), S("localhost"))->implicit);
}

UNIT(inventory_addresses_have_ports_only_where_it_is_clear) {
    Address address;
    assert_true(address_parse(S("[fe80::1]:22"), false, &address));
    assert_str(address.host, "fe80::1");
    assert_true(address_parse(S("fe80::1:22"), false, &address));
    assert_int_equal(address.port, 0);
    assert_false(address_parse(S("w[1:2]:22"), false, &address));
    assert_true(address_parse(S("w[1:2]:22"), true, &address));
    assert_int_equal(address.port, 22);
}

UNIT(ini_continues_and_interpolates_values) {
    const Value *ini;
    Str text;
    assert_ok(ini_parse(arena,
                        S("[DEFAULT]\nroot = /x\n[s]\nA: %(root)s\n\n  # no\n  100%%\nb=%(b)s"),
                        (IniSource){0}, &ini, err));
    assert_ok(ini_interpolate(arena, ini, S("s"), ini_get(ini, S("s"), S("a")), &text, err));
    assert_str(text, "/x\n\n100%");
    assert_fails(ini_interpolate(arena, ini, S("s"), ini_get(ini, S("s"), S("b")), &text, err),
                 "more than 10 deep");
    assert_null(ini_get(ini, S("missing"), S("root")));
}
