#include "base/file.h"
#include "fuzz.h"
#include "inventory/formats/format.h"

#include <stdlib.h>
#include <sys/mman.h>

static bool fuzz(Arena *arena, Str text, Error *err) {
    SCOPED(fd_close) int file = memfd_create("inventory", MFD_CLOEXEC);
    if (!fd_write_all(file, text, "the input", err))
        abort();
    Inventory *inventory = inventory_new(arena, template_env_new(arena, loader_new(arena)));
    Source source = {inventory, str_format(arena, "/proc/self/fd/%d", file).ptr, arena};
    HostList hosts;
    bool is_read =
        format_find(S("ini"))->read(&source, err) && inventory_settle(inventory, err) &&
        inventory_match(inventory, arena, value_string(arena, S("all")), false, &hosts, err);
    if (!is_read && !err->message.len)
        abort();
    return true;
}
