#include "fuzz.h"
#include "inventory/address.h"
#include "inventory/pattern.h"
#include "value/ini.h"
#include "value/literal.h"

static bool fuzz(Arena *arena, Str text, Error *err) {
    const Value *value;
    Address address;
    StrList names;
    address_parse(text, true, &address);
    UNUSED bool valid = address_expand(arena, address.host, &names, err);
    valid = pattern_split(arena, value_string(arena, text), list_new(arena), err);
    valid = literal_parse(arena, text, (LiteralSource){.trusted = true}, &value);
    valid = ini_parse(arena, text, (IniSource){.file = "a.cfg", .bare_keys = text.len % 2}, &value,
                      err);
    return true;
}
