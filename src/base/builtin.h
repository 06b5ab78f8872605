#pragma once

#include "base/str.h"

/* The short name of one of Ansible's own plugins or modules. Any other name stays as it is. */
static inline Str builtin_name(Str name) {
    if (!str_take_prefix(&name, S("ansible.builtin.")))
        str_take_prefix(&name, S("ansible.legacy."));
    return name;
}
