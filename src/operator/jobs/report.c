#include "operator/jobs/report.h"

#include "value/build.h"
#include "value/json.h"

#define MARK "@muster:"
#define MARK_IN_JSON "\\u0040muster:"

void report_add_note(Buf *out, const Value *note) {
    SCRATCH(scratch);
    Buf json = {.arena = scratch};
    if (!json_write(&json, note, &(JsonStyle){.keep_unicode = true}, &(Error){.arena = scratch}))
        return;
    buf_add_c(out, MARK);
    buf_add(out, str_replace(scratch, buf_str(&json), S(MARK), S(MARK_IN_JSON)));
    buf_add_char(out, '\n');
}

void report_add_log(Buf *out, Str lines) {
    SCRATCH(scratch);
    if (str_contains(lines, S(MARK)))
        report_add_note(out, MAP_OF(scratch, {"log", value_string(scratch, lines)}));
    else
        buf_add(out, lines);
}

const Value *report_read_note(Arena *arena, Str line) {
    const Value *note;
    return str_take_prefix(&line, S(MARK)) &&
                   json_parse(arena, line, (JsonSource){0}, &note, &(Error){.arena = arena}) &&
                   value_is(note, VALUE_MAP)
               ? note
               : NULL;
}
