/* What outside services send: reports, verdicts and webhooks. */
#include "fuzz.h"
#include "plan/executors/outside/report.h"
#include "server/hooks/event.h"

#include <stdlib.h>

/* What is stored must read back. */
static void check_report(Arena *arena, Report report, Error *err) {
    Secrets *secrets = secrets_new(arena);
    Report again;
    secrets_hide(secrets, S("hush"));
    report = report_mask(arena, secrets, report, &(Buf){.arena = arena});
    if (!report_parse(arena, report_write(arena, report), &again, err) ||
        again.status != report.status)
        abort();
}

static bool fuzz(Arena *arena, Str input, Error *err) {
    Str text = str_copy(arena, input);
    HttpHeader lines[] = {
        {"X-GitHub-Event", "push"}, {"webhook-timestamp", "1"}, {"webhook-signature", text.ptr}};
    HttpHeaders headers = {lines, COUNT_OF(lines)};
    Report report;
    Verdict verdict;
    Event event;
    Sender sender;
    if (event_is_authentic(headers, text, S("whsec_a2V5"), 1, &sender))
        abort();
    if (report_parse(arena, text, &report, err) && report.status != REPORT_UNSTATED)
        check_report(arena, report, err);
    if (verdict_parse(arena, text, MAYBE_UNSET, &verdict, err) && verdict.approved == MAYBE_UNSET)
        abort();
    for (sender = SENDER_GITHUB; sender <= SENDER_GITLAB; sender++)
        if (event_parse(arena, sender, headers, text, &event, err) && !event.kind.len)
            abort();
    return true;
}
