#include "report/xml.h"

#include "base/escape.h"

/* XML cannot hold control characters, U+FFFE or U+FFFF, even as references. */
void xml_add_text(Buf *out, Str text) {
    static const char *const escapes[][2] = {
        {"&", "&amp;"},   {"<", "&lt;"},         {">", "&gt;"},
        {"\"", "&quot;"}, {"\uFFFE", "\\ufffe"}, {"\uFFFF", "\\uffff"},
    };
    SCRATCH(scratch);
    for (size_t i = 0; i < COUNT_OF(escapes); i++)
        text = str_replace(scratch, text, str_from(escapes[i][0]), str_from(escapes[i][1]));
    printable_add(out, text);
}

void xml_add_attribute(Buf *out, const char *name, Str text) {
    buf_format(out, " %s=\"", name);
    xml_add_text(out, text);
    buf_add_char(out, '"');
}
