/* Reading and writing objects. */
#include "kube/client.h"

#include "base/encoding.h"

#define PAGE_SIZE "500"

enum { LIST_RESTART_LIMIT = 3, LIST_OBJECT_LIMIT = 1000 * 1000 };

static bool read_name(const Value *object, const char *field, const char **out, Error *err) {
    const Value *value = map_get(map_get(object, "metadata"), field);
    Str text = value_text(value);
    *out = text.len ? text.ptr : NULL;
    return value_is_none(value) || (text.ptr && !str_has_byte(text, '\0')) ||
           fail_at(err, value_pos(value), "metadata.%s must be text", field);
}

bool kube_target_of(Arena *arena, Kube *kube, const Value *object, const char *namespace,
                    KubeTarget *out, Error *err) {
    Str api_version = kube_text(object, "apiVersion"), kind = kube_text(object, "kind");
    *out = (KubeTarget){0};
    if (!api_version.len || !kind.len)
        return fail_at(err, value_pos(object), "an object needs an apiVersion and a kind");
    if (!read_name(object, "name", &out->name, err) ||
        !read_name(object, "namespace", &out->namespace, err) ||
        !kube_kind_of(arena, kube, api_version, kind, &out->kind, err))
        return false;
    if (!out->kind.namespaced)
        out->namespace = NULL;
    else if (!out->namespace)
        out->namespace = namespace ? namespace : kube_namespace(kube);
    return true;
}

/* Without one, the request would be for every object of the kind. */
static bool check_named(const KubeTarget *target, Error *err) {
    return target->name || fail(err, "the %s has no metadata.name", target->kind.kind);
}

bool kube_get(Arena *arena, Kube *kube, const KubeTarget *target, const Value **out, Error *err) {
    Buf path = {.arena = arena};
    KubeResponse response;
    if (!check_named(target, err) || !kube_add_object(&path, target, err) ||
        !kube_send(arena, kube, &(KubeRequest){.path = buf_str(&path).ptr}, &response, err))
        return false;
    *out = response.body;
    return true;
}

bool kube_find(Arena *arena, Kube *kube, const KubeTarget *target, const Value **out, Error *err) {
    *out = NULL;
    return kube_get(arena, kube, target, out, err) || err->kind == ERROR_NOT_FOUND;
}

/* The items of a list leave out their type. */
static const Value *typed_items(Arena *arena, const KubeKind *kind, const Value *items) {
    Value *type = map_new(arena), *objects = list_new(arena);
    map_set(arena, type, "apiVersion", value_c_string(arena, kube_api_version(arena, kind)));
    map_set(arena, type, "kind", value_c_string(arena, kind->kind));
    for (size_t i = 0; i < list_count(items); i++) {
        Value *object = map_clone(arena, type);
        if (value_is(items->items[i], VALUE_MAP))
            map_update(arena, object, items->items[i]);
        list_push(arena, objects, object);
    }
    return objects;
}

bool kube_turn_page(Arena *arena, Kube *kube, const KubeTarget *target, double deadline,
                    KubePage *page, Error *err) {
    Buf path = {.arena = arena};
    page->status = 0;
    if (!kube_add_selection(&path, target, err))
        return false;
    query_add(&path, "limit", str_from(PAGE_SIZE));
    query_add(&path, "continue", str_from(page->next));
    KubeRequest request = {.path = buf_str(&path).ptr, .deadline = deadline};
    KubeResponse response;
    bool listed = kube_send(arena, kube, &request, &response, err);
    page->status = response.status;
    if (!listed)
        return false;
    const char *next = kube_metadata(response.body, "continue");
    if (page->next && str_is(str_from(next), page->next))
        return fail(err, "the cluster gave the same page of %s again", target->kind.plural);
    page->next = next && *next ? next : NULL;
    page->version = kube_metadata(response.body, "resourceVersion");
    page->objects = typed_items(arena, &target->kind, map_get(response.body, "items"));
    return true;
}

bool kube_list(Arena *arena, Kube *kube, const KubeTarget *target, const Value **out, Error *err) {
    Value *objects = list_new(arena);
    KubePage page = {0};
    for (int restarts = 0; objects->count <= LIST_OBJECT_LIMIT;) {
        if (!kube_turn_page(arena, kube, target, 0, &page, err)) {
            /* The moment that the earlier pages showed is no longer kept. */
            if (page.status != KUBE_STATUS_GONE || restarts++ == LIST_RESTART_LIMIT)
                return false;
            objects = list_new(arena);
            page = (KubePage){0};
            continue;
        }
        list_extend(arena, objects, page.objects);
        if (!page.next && objects->count <= LIST_OBJECT_LIMIT) {
            *out = objects;
            return true;
        }
    }
    return fail(err, "there are more than %d %s", LIST_OBJECT_LIMIT, target->kind.plural);
}

/* The server reads these from the query only when there is no body. */
static const Value *delete_options(Arena *arena, const KubeWrite *write) {
    Value *options = map_new(arena);
    map_set(arena, options, "propagationPolicy", value_borrow(arena, S("Background")));
    if (write->body)
        map_update(arena, options, write->body);
    if (write->dry_run)
        map_set(arena, options, "dryRun", list_wrap(arena, value_borrow(arena, S("All"))));
    return options;
}

bool kube_write(Arena *arena, Kube *kube, const KubeTarget *target, const KubeWrite *write,
                const Value **out, Error *err) {
    static const KubeRequest forms[] = {
        [KUBE_CREATE] = {.method = "POST"},
        [KUBE_REPLACE] = {.method = "PUT"},
        [KUBE_MERGE_PATCH] = {.method = "PATCH", .content_type = "application/merge-patch+json"},
        [KUBE_APPLY] = {.method = "PATCH", .content_type = "application/apply-patch+yaml"},
        [KUBE_DELETE] = {.method = "DELETE"},
    };
    KubeTarget place = *target;
    if (write->verb == KUBE_CREATE && !target->subresource)
        place.name = NULL;
    else if (!check_named(target, err))
        return false;
    Buf path = {.arena = arena};
    if (!kube_add_object(&path, &place, err))
        return false;
    if (write->verb != KUBE_DELETE) {
        query_add(&path, "fieldManager", str_from(write->manager ? write->manager : "muster"));
        query_add(&path, "fieldValidation", S("Strict"));
    }
    query_add(&path, "dryRun", str_from(write->dry_run ? "All" : NULL));
    query_add(&path, "force", str_from(write->verb == KUBE_APPLY && write->force ? "true" : NULL));

    KubeRequest request = forms[write->verb];
    request.path = buf_str(&path).ptr;
    request.body = write->verb == KUBE_DELETE ? delete_options(arena, write) : write->body;
    KubeResponse response;
    if (!kube_send(arena, kube, &request, &response, err))
        return false;
    if (out)
        *out = response.body;
    return true;
}
