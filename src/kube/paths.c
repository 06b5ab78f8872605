/* The URLs of the API. A name stays one segment of a path, whatever it holds. */
#include "base/encoding.h"
#include "base/regex.h"
#include "kube/client.h"

/* Adds "/SEGMENT" to a path, unless the text would lead somewhere else. `what` names it. */
static bool kube_add_segment(Buf *path, const char *what, Str segment, Error *err) {
    if (str_is_one_of(segment, WORDS("", ".", "..")) || str_has_byte(segment, '/') ||
        str_has_byte(segment, '%'))
        return fail(err, "'%.*s' is not a valid %s", STR_ARG(segment), what);
    buf_add_char(path, '/');
    percent_encode(path, segment, false);
    return true;
}

bool kube_add_api(Buf *path, Str api_version, Error *err) {
    Str first, second;
    bool has_group = str_cut(api_version, S("/"), &first, &second);
    buf_add_c(path, has_group ? "/apis" : "/api");
    return (kube_add_segment(path, "", first, err) &&
            (!has_group || kube_add_segment(path, "", second, err))) ||
           fail(err, "'%.*s' is not a valid apiVersion", STR_ARG(api_version));
}

static bool add_collection(Buf *path, const KubeTarget *target, Error *err) {
    if (!kube_add_api(path, str_from(kube_api_version(path->arena, &target->kind)), err))
        return false;
    if (target->kind.namespaced && target->namespace) {
        buf_add_c(path, "/namespaces");
        if (!kube_add_segment(path, "namespace", str_from(target->namespace), err))
            return false;
    }
    return kube_add_segment(path, "resource", str_from(target->kind.plural), err);
}

bool kube_add_object(Buf *path, const KubeTarget *target, Error *err) {
    if (target->kind.namespaced && !target->namespace)
        return fail(err, "a %s needs a namespace", target->kind.kind);
    return add_collection(path, target, err) &&
           (!target->name || kube_add_segment(path, "name", str_from(target->name), err)) &&
           (!target->subresource ||
            kube_add_segment(path, "subresource", str_from(target->subresource), err));
}

static const char *field_selector(Arena *arena, const KubeTarget *target) {
    if (!target->name)
        return target->fields;
    Str name = regex_escape_only(arena, str_from(target->name), S("\\,="));
    return str_format(arena, "metadata.name=%.*s%s%s", STR_ARG(name), target->fields ? "," : "",
                      target->fields ? target->fields : "")
        .ptr;
}

bool kube_add_selection(Buf *path, const KubeTarget *target, Error *err) {
    if (!add_collection(path, target, err))
        return false;
    query_add(path, "labelSelector", str_from(target->labels));
    query_add(path, "fieldSelector", str_from(field_selector(path->arena, target)));
    return true;
}

const char *kube_api_version(Arena *arena, const KubeKind *kind) {
    return str_format(arena, "%s%s%s", kind->group, *kind->group ? "/" : "", kind->version).ptr;
}

const char *kube_target_name(Arena *arena, const KubeTarget *target) {
    const KubeKind *kind = &target->kind;
    return str_format(arena, "%s%s%s%s%s", str_ascii_lower(arena, str_from(kind->kind)).ptr,
                      *kind->group ? "." : "", kind->group, target->name ? "/" : "",
                      target->name ? target->name : "")
        .ptr;
}
