/* Templates that use other files: include, import, and inheritance. */
#include "base/file.h"
#include "base/path.h"
#include "template/jinja/file.h"
#include "template/jinja/run.h"
#include "template/object.h"
#include "value/convert.h"

typedef struct Lineage {
    VEC(const Template *) templates; /* each extends the next */
    Frame top;                       /* the top level, which they share */
    const Template *parent;          /* what the running one has said that it extends */
} Lineage;

/* The main template's folder, after each folder of the search path and its `templates`. */
static bool search_folders(const Run *run, const Value **out) {
    const Value *path;
    if (!op_variable(run->templar, S("ansible_search_path"), &path, run->err))
        return false;
    Value *folders = list_new(run->arena);
    for (size_t i = 0; i < list_count(path); i++) {
        if (path->items[i]->kind != VALUE_STRING)
            continue;
        list_push(run->arena, folders,
                  value_format(run->arena, "%s/templates", path->items[i]->text.ptr));
        list_push(run->arena, folders, path->items[i]);
    }
    if (run->folder)
        list_push(run->arena, folders, value_c_string(run->arena, run->folder));
    return op_give(out, folders);
}

/* As in Jinja, a name is always below a folder: it has no "..", and a leading slash is dropped. */
static const char *find_file(Arena *arena, const Value *folders, Str name) {
    if (memchr(name.ptr, '\0', name.len) || strlist_has(str_split(arena, name, S("/")), S("..")))
        return NULL;
    for (size_t i = 0; i < folders->count; i++) {
        const char *path = str_format(arena, "%s/%s", folders->items[i]->text.ptr, name.ptr).ptr;
        if (file_is_regular(path))
            return path_normalize(arena, path);
    }
    return NULL;
}

/* Loads the first of the files that the node names. `*out` is NULL if it may be missing, and is. */
static bool load_named(const Frame *frame, const Node *node, const Template **out) {
    const Run *run = frame->run;
    const Value *named, *folders;
    if (!evaluate(frame, node_child(node, 0), &named) ||
        !op_plain(run->templar, named, &named, run->err) || !search_folders(run, &folders))
        return false;
    const Value *names = list_wrap(run->arena, named);
    for (size_t i = 0; i < names->count; i++) {
        const char *path =
            find_file(run->arena, folders, value_to_str(run->arena, names->items[i]));
        if (path)
            return template_load(run->templar, path, &run->main->syntax, out, run->err);
    }
    *out = NULL;
    return node->flags & NODE_IGNORES_MISSING ||
           fail(run->err, "%s not found in search paths: %s", value_to_repr(run->arena, named).ptr,
                value_to_repr(run->arena, folders).ptr);
}

bool execute_template(const Frame *frame, const Node *root) {
    Arena *arena = frame->run->arena;
    Lineage *lineage = arena_one(arena, Lineage);
    Frame *top = &lineage->top;
    *top = *frame;
    top->lineage = lineage;
    top->flow = NULL;
    while (true) {
        vec_push(arena, &lineage->templates, top->template);
        if (!execute(top, root))
            return false;
        if (!lineage->parent)
            return true;
        top->template = lineage->parent;
        root = top->template->root;
        lineage->parent = NULL;
    }
}

/* The frame in which a file that `node` loads will run. */
static Frame frame_for_file(const Frame *frame, const Node *node, const Template *template) {
    Frame inner = frame_nested(frame);
    inner.template = template;
    if (!(node->flags & NODE_WITH_CONTEXT)) {
        inner.scope->parent = NULL;
        inner.sees_variables = false;
    }
    return inner;
}

bool execute_include(const Frame *frame, const Node *node) {
    const Template *template;
    if (!load_named(frame, node, &template))
        return false;
    Frame inner = frame_for_file(frame, node, template);
    return !template || execute_template(&inner, template->root);
}

typedef struct {
    const Scope *scope;
    const Value *output;
} Module;

static const Value *module_attribute(const Value *self, UNUSED Arena *arena, Str name) {
    const Module *module = self->data;
    return str_starts_with(name, S("_")) ? NULL : map_get_str(module->scope->names, name);
}

static void write_module(const Value *self, Buf *out) {
    const Module *module = self->data;
    if (!value_is_none(module->output))
        value_write(out, module->output);
}

static const ObjectClass module_class = {
    .name = "TemplateModule",
    .write = write_module,
    .behavior = &(const ObjectBehavior){module_attribute},
};

bool execute_import(const Frame *frame, const Node *node) {
    const Run *run = frame->run;
    const Template *template;
    if (!load_named(frame, node, &template))
        return false;
    Frame inner = frame_for_file(frame, node, template);
    Module *module = arena_one(run->arena, Module);
    module->scope = inner.scope;
    if (!output_capture(inner, execute_template, template->root, &module->output))
        return false;
    if (is_undefined(module->output))
        return fail_undefined(run->err, module->output);
    if (node->kind == NODE_IMPORT)
        scope_set(frame, node->value, value_object(run->arena, &module_class, module));
    for (size_t i = 1; i < node->children.count; i++) {
        const Node *alias = node_child(node, i);
        const Value *value = map_lookup(module->scope->names, alias->value);
        if (!value)
            value = undefined_new(run->arena, "the template '%s' does not export the name '%s'",
                                  template->file, alias->value->text.ptr);
        scope_set(frame, node_child(alias, 0)->value, value);
    }
    return true;
}

bool execute_extends(const Frame *frame, const Node *node) {
    Lineage *lineage = frame->lineage;
    Error *err = frame->run->err;
    if (frame->scope != lineage->top.scope)
        return fail(err, "cannot use extend from a non top-level scope");
    if (lineage->parent)
        return fail(err, "extended multiple times");
    if (!load_named(frame, node, &lineage->parent))
        return false;
    for (size_t i = 0; i < lineage->templates.count; i++)
        if (lineage->templates.items[i] == lineage->parent)
            return fail(err, "the template '%s' extends itself", lineage->parent->file);
    return true;
}

bool is_extending(const Frame *frame) {
    return frame->lineage->parent && frame->output == frame->lineage->top.output;
}

/* One template's version of a block. */
typedef struct {
    Frame frame;
    const Node *node;
    size_t level; /* in the lineage */
} Block;

/* The first version of the block at `level` or above, or NULL. */
static Block *find_block(const Frame *frame, Str name, size_t level) {
    const Lineage *lineage = frame->lineage;
    for (; level < lineage->templates.count; level++) {
        const Template *template = lineage->templates.items[level];
        for (size_t i = 0; i < template->blocks.count; i++) {
            if (!str_equal(template->blocks.items[i]->value->text, name))
                continue;
            Block *block = arena_one(frame->run->arena, Block);
            *block = (Block){*frame, template->blocks.items[i], level};
            block->frame.template = template;
            return block;
        }
    }
    return NULL;
}

static Frame enter_block(const Block *block);

static bool block_call(UNUSED Templar *templar, const Value *self, const Value *positional,
                       const Value *keywords, const Value **out, Error *err) {
    const Block *block = self->data;
    if (list_count(positional) || map_count(keywords))
        return fail(err, "a block takes no arguments");
    return output_capture(enter_block(block), execute, node_child(block->node, 0), out);
}

static const Value *block_attribute(const Value *self, Arena *arena, Str name);

static const ObjectClass block_class = {
    .name = "BlockReference",
    .behavior = &(const ObjectBehavior){block_attribute, .call = block_call},
};

static const Value *super_block(Arena *arena, const Block *block) {
    Str name = block->node->value->text;
    const Block *parent = find_block(&block->frame, name, block->level + 1);
    return parent ? value_object(arena, &block_class, parent)
                  : undefined_new(arena, "there is no parent block called '%s'.", name.ptr);
}

static const Value *block_attribute(const Value *self, Arena *arena, Str name) {
    return str_is(name, "super") ? super_block(arena, self->data) : NULL;
}

static Frame enter_block(const Block *block) {
    static const Value super_name = NAME_VALUE("super");
    Frame inner = frame_nested(&block->frame);
    inner.flow = NULL;
    scope_set(&inner, &super_name, super_block(inner.run->arena, block));
    return inner;
}

bool execute_block(const Frame *frame, const Node *node) {
    Block *block = find_block(frame, node->value->text, 0);
    if (block->node->flags & NODE_IS_REQUIRED)
        return fail(frame->run->err, "Required block '%s' not found", node->value->text.ptr);
    if (!(node->flags & NODE_IS_SCOPED))
        block->frame.scope = frame->lineage->top.scope;
    Frame inner = enter_block(block);
    return execute(&inner, node_child(block->node, 0));
}

static const Value *blocks_attribute(const Value *self, Arena *arena, Str name) {
    const Block *block = find_block(self->data, name, 0);
    return block ? value_object(arena, &block_class, block) : NULL;
}

const Value *blocks_object(const Frame *frame) {
    static const ObjectBehavior behavior = {blocks_attribute};
    static const ObjectClass blocks_class = {.name = "TemplateReference", .behavior = &behavior};
    return value_object(frame->run->arena, &blocks_class, &frame->lineage->top);
}
