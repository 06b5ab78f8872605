#include "inventory/formats/format.h"

#include "base/builtin.h"
#include "inventory/address.h"
#include "value/convert.h"

RECORD_TABLE(inventory_formats, InventoryFormat);

const InventoryFormat *format_find(Str name) {
    name = builtin_name(name);
    for (size_t i = 0; i < RECORD_COUNT(inventory_formats); i++)
        if (str_is(name, RECORD_AT(inventory_formats, i)->name))
            return RECORD_AT(inventory_formats, i);
    return NULL;
}

bool source_add_hosts(const Source *source, Group *group, Str pattern, const Value *vars,
                      Error *err) {
    SCRATCH(scratch);
    Address address;
    StrList names;
    address_parse(pattern, true, &address);
    if (!address_expand(scratch, address.host, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        HostRecord *host;
        if (!host_declare(source->inventory, names.items[i], address.port, &host, err))
            return false;
        group_add_host(group, host);
        host_set_vars(host, vars);
    }
    return true;
}

bool source_check_name(const Value *name, const char *kind, Error *err) {
    return name->kind == VALUE_STRING ||
           fail_at(err, value_pos(name),
                   "%s %s must be a string. Enclose integers/floats in quotation marks.", kind,
                   value_to_repr(err->arena, name).ptr);
}

bool source_add_children(const Source *source, Group *group, const Value *names, Error *err) {
    for (size_t i = 0; i < list_count(names); i++) {
        const Value *name = names->items[i];
        Group *child;
        if (!source_check_name(name, "Group name", err) ||
            !group_declare(source->inventory, name->text, &child, err) ||
            !group_add_child(source->inventory, group, child, err))
            return fail_located(err, value_pos(name));
    }
    return true;
}

bool source_option(const Value *options, const char *name, ValueKind kind, const Value **out,
                   Error *err) {
    *out = value_is_none(map_get(options, name)) ? NULL : map_get(options, name);
    return !*out || (*out)->kind == kind ||
           fail_at(err, value_pos(*out), "'%s' must be a %s, not a %s", name,
                   kind == VALUE_MAP ? "dictionary" : "list", value_type_name(*out));
}
