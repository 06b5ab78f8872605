#include "module/facts/mount_table.h"

#include "base/file.h"
#include "module/facts/facts.h"

Str mount_unescape(Arena *arena, Str field) {
    Buf text = {.arena = arena};
    for (int64_t code; field.len;) {
        char byte = str_take_byte(&field);
        if (byte == '\\' && field.len >= 3 && str_to_int(str_slice(field, 0, 3), 8, &code)) {
            byte = (char)code;
            field = str_skip(field, 3);
        }
        buf_add_char(&text, byte);
    }
    return buf_str(&text);
}

ActiveMountList active_mounts(Arena *arena) {
    enum { ROOT = 3, POINT = 4, DEVICE_AFTER_DASH = 1 };
    ActiveMountList mounts = {0};
    Str rest = file_read_optional(arena, "/proc/self/mountinfo");
    for (Str line, head, tail; str_next_line(&rest, &line);) {
        str_cut(line, S(" - "), &head, &tail);
        StrList before = str_words(arena, head), after = str_split(arena, tail, S(" "));
        if (before.count > POINT && after.count > DEVICE_AFTER_DASH)
            vec_push(arena, &mounts,
                     (ActiveMount){.device = mount_unescape(arena, after.items[DEVICE_AFTER_DASH]),
                                   .point = mount_unescape(arena, before.items[POINT]),
                                   .root = mount_unescape(arena, before.items[ROOT])});
    }
    return mounts;
}
