/* The names, labels and owner of what is made for a plan. */
#include "operator/jobs/run.h"
#include "value/build.h"

#include <ctype.h>

enum { PLAN_PART = 22, ACTION_PART = 20, HASH_PART = 10, LABEL_LIMIT = 63 };

/* Lower-case letters and digits, with one of `others` or a dash between runs of them. */
static Str simplified(Arena *arena, Str text, size_t limit, Str others) {
    Buf out = {.arena = arena};
    for (size_t i = 0; i < text.len && out.len < limit; i++) {
        unsigned char byte = (unsigned char)text.ptr[i];
        if (isalnum(byte))
            buf_add_char(&out, (char)tolower(byte));
        else if (out.len)
            buf_add_char(&out, str_has_byte(others, (char)byte) ? (char)byte : '-');
    }
    while (out.len && !isalnum((unsigned char)out.ptr[out.len - 1]))
        out.len--;
    return buf_str(&out);
}

const char *name_object(Arena *arena, const PlanJobs *jobs, Str action, Str salt,
                        const char *suffix) {
    Token hash = token_of(
        str_format(arena, "%s %.*s %.*s", jobs->owner.uid, STR_ARG(action), STR_ARG(salt)));
    Str phase, own;
    str_cut(action, S("/"), &phase, &own);
    own = simplified(arena, own, ACTION_PART, S(""));
    return str_format(arena, "%s-%s%s%.*s%s",
                      simplified(arena, str_from(jobs->owner.name), PLAN_PART, S("")).ptr, own.ptr,
                      own.len ? "-" : "", HASH_PART, hash.text, suffix)
        .ptr;
}

KubeTarget name_target(const PlanJobs *jobs, KubeKind kind, const char *name) {
    return (KubeTarget){kind, jobs->owner.namespace, name};
}

static const Value *label_value(Arena *arena, Str text) {
    return value_string(arena, simplified(arena, text, LABEL_LIMIT, S("._")));
}

Value *name_labels(Arena *arena, const PlanJobs *jobs, const PlanAction *action) {
    return MAP_OF(arena, {"app.kubernetes.io/managed-by", value_c_string(arena, "muster")},
                  {LABEL_PLAN, label_value(arena, str_from(jobs->owner.name))},
                  {LABEL_PLAN_UID, value_c_string(arena, jobs->owner.uid)},
                  {LABEL_ACTION, action ? label_value(arena, action->own_name) : NULL});
}

KubeTarget name_all_with(Arena *arena, const PlanJobs *jobs, KubeKind kind, const char *label) {
    KubeTarget target = name_target(jobs, kind, NULL);
    target.labels = str_format(arena, LABEL_PLAN_UID "=%s,%s", jobs->owner.uid, label).ptr;
    return target;
}

static const Value *plan_reference(Arena *arena, const PlanJobs *jobs) {
    return MAP_OF(arena, {"apiVersion", value_c_string(arena, kube_api_version(arena, &KIND_PLAN))},
                  {"kind", value_c_string(arena, KIND_PLAN.kind)},
                  {"name", value_c_string(arena, jobs->owner.name)},
                  {"uid", value_c_string(arena, jobs->owner.uid)});
}

Value *owned_object(Arena *arena, const PlanJobs *jobs, const KubeTarget *target,
                    const Value *labels, const Value *content) {
    const Value *metadata =
        MAP_OF(arena, {"labels", labels},
               {"ownerReferences", LIST_OF(arena, plan_reference(arena, jobs))});
    Value *object =
        map_merge_deep(arena, object_new_at(arena, target), MAP_OF(arena, {"metadata", metadata}));
    return map_merge_deep(arena, object, content);
}
