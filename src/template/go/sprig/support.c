#include "template/go/sprig/support.h"

#include "base/space.h"
#include "template/text.h"

bool sprig_rewrite(GoCall *call, const Value **out, UNUSED Error *err) {
    TextRewriter *rewrite = call->variant;
    return yield_text(call, out, rewrite(call->arena, text_at(call, 0)));
}

bool sprig_spell_self(GoCall *call, const Value **out, UNUSED Error *err) {
    return yield_text(call, out, go_to_str(call->arena, call->self));
}

bool sprig_is_space(uint32_t code) {
    return unicode_is_space(code) && !(code > '\r' && code < ' ');
}
