#include "access/signature.h"
#include "base/encoding.h"
#include "http/form.h"
#include "plan/executors/outside/masks.h"
#include "plan/executors/outside/report.h"

#include "unit.h"

#include <stdlib.h>

static Str random_bytes(Arena *arena, unsigned *seed) {
    Buf text = {.arena = arena};
    for (int left = rand_r(seed) % 20; left > 0; left--)
        buf_add_char(&text, (char)rand_r(seed));
    return buf_str(&text);
}

/* The second case of RFC 4231. */
UNIT(hooks_signature_is_hmac_sha256) {
    assert_str(signature_of_body(arena, S("Jefe"), S("what do ya want for nothing?")),
               "sha256=5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
}

UNIT(hooks_form_gives_back_any_bytes) {
    unsigned seed = 1;
    for (int round = 0; round < 500; round++) {
        Str value = random_bytes(arena, &seed);
        Buf text = {.arena = arena};
        const Value *form;
        buf_add_c(&text, "&flag&a+b=");
        percent_encode(&text, value, true);
        assert_ok(form_parse(arena, buf_str(&text), &form, err));
        assert_int_equal(form->count, 2);
        assert_true(str_equal(value_text(map_get(form, "a b")), value));
    }
}

UNIT(hooks_report_with_any_message_can_be_stored) {
    unsigned seed = 2;
    Secrets *secrets = secrets_new(arena);
    for (int round = 0; round < 500; round++) {
        Value *outputs = map_new(arena);
        map_set_str(arena, outputs, random_bytes(arena, &seed), &value_true);
        Report report = {REPORT_FAILED, random_bytes(arena, &seed), outputs}, again;
        report = report_mask(arena, secrets, report, &(Buf){.arena = arena});
        assert_ok(report_parse(arena, report_write(arena, report), &again, err));
        assert_true(again.status == REPORT_FAILED && str_equal(again.message, report.message));
        assert_true(value_equal(again.outputs, report.outputs));
    }
}

UNIT(hooks_verdict_needs_all_statements_to_agree) {
    static const char *const fields[] = {"approved", "decision", "status"};
    static const char *const words[] = {NULL, "no", "Approved", "later"};
    enum { WORD_COUNT = COUNT_OF(words) };
    for (unsigned choice = 0; choice < WORD_COUNT * WORD_COUNT * WORD_COUNT; choice++) {
        Buf form = {.arena = arena};
        bool is_said[WORD_COUNT] = {0};
        for (unsigned i = 0, rest = choice; i < COUNT_OF(fields); i++, rest /= WORD_COUNT) {
            is_said[rest % WORD_COUNT] = true;
            if (words[rest % WORD_COUNT])
                buf_format(&form, "%s=%s&", fields[i], words[rest % WORD_COUNT]);
        }
        Verdict verdict;
        bool decides = verdict_parse(arena, buf_str(&form), MAYBE_UNSET, &verdict, err);
        assert_int_equal(decides, is_said[1] != is_said[2] && !is_said[3]);
        assert_true(!decides || verdict.approved == (is_said[2] ? MAYBE_YES : MAYBE_NO));
    }
}

UNIT(hooks_masks_hold_only_what_was_given_and_need_their_key) {
    Secrets *known = secrets_new(arena), *opened = secrets_new(arena), *other = secrets_new(arena);
    secrets_hide(known, S("given-away"));
    secrets_hide(known, S("kept-back"));
    Str sealed = masks_seal(arena, known, value_c_string(arena, "a given-away b"), S("key-1"));
    masks_open(opened, sealed, S("key-1"));
    masks_open(other, sealed, S("key-2"));
    assert_str(secrets_mask(opened, arena, S("given-away kept-back")), SECRET_MASK " kept-back");
    assert_str(secrets_mask(other, arena, S("given-away")), "given-away");
}
