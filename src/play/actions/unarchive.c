#include "module/archives/unarchive.h"
#include "play/actions/copy.h"
#include "play/actions/listing.h"
#include "source/search.h"

typedef struct {
    const char *src, *creates;
    Maybe copy, remote_src;
    bool decrypt;
} Origin;

static bool offer_archive(ActionCall *call, const Origin *origin, Offer *offers, Value *extra,
                          Error *err) {
    SourceEntry entry = {0};
    if (!search_file(call->arena, call->search_path, "files", origin->src, &entry.path, err) ||
        !action_offer_file(call, origin->decrypt, &entry, &offers[OFFER_ARCHIVE], err))
        return false;
    /* With `creates`, the host either needs the archive or does not look at it. */
    if (!origin->creates &&
        listing_offer(call->arena, &offers[OFFER_ARCHIVE], entry.checksum, &offers[OFFER_LISTING]))
        map_set(call->arena, extra, "listed", &value_true);
    return true;
}

static bool unarchive_run(ActionCall *call, UNUSED const void *parsed, Error *err) {
    Arena *arena = call->arena;
    Origin origin = {0};
    if (!args_parse_some(arena,
                         ARGS(ARG_PATH(Origin, src), ARG_STR(Origin, creates),
                              ARG_MAYBE(Origin, copy), ARG_MAYBE(Origin, remote_src),
                              ARG_BOOL(Origin, decrypt, .fallback = "yes")),
                         call->args, &origin, err))
        return false;
    if (!origin.src || value_is_none(map_get(call->args, "dest")))
        return fail(err, "src (or content) and dest are required");
    Request request = {.module = "unarchive", .args = call->args};
    if (origin.remote_src == MAYBE_YES || origin.copy == MAYBE_NO)
        return action_forward(call, request, err);
    /* A missing archive does no harm where `creates` exists, and only the host knows that. */
    Offer offers[OFFER_COUNT] = {0};
    Error problem = {.arena = arena};
    Value *extra = map_new(arena);
    if (!offer_archive(call, &origin, offers, extra, &problem))
        map_set(arena, extra, "problem", value_string(arena, problem.message));
    request.extra = extra;
    request.offers = offers;
    request.offer_count = OFFER_COUNT;
    return action_forward(call, request, err);
}

ACTION(action_unarchive) = {.name = "unarchive", .flags = ACTION_CHECK, .run = unarchive_run};
