/* YAML 1.1 as Ansible reads and writes it. */
#pragma once

#include "value/value.h"

typedef enum { YAML_DUPLICATES_WARN, YAML_DUPLICATES_ERROR, YAML_DUPLICATES_IGNORE } YamlDuplicates;

typedef struct {
    const char *file; /* for positions; must outlive the values; may be NULL */
    bool trusted;     /* an author's file: its strings may be templates, unless tagged !unsafe */
    YamlDuplicates duplicates; /* what a repeated key does */
    bool kubernetes;           /* scalars are typed as kubectl does it, and every key is text */
    Value *spellings;          /* a map that collects what `yaml_spelling` tells; may be NULL */
} YamlSource;

/* A number or a boolean as its author wrote it, such as 0755 or 1.10. Else the value itself. */
const Value *yaml_spelling(const Value *spellings, const Value *value);

/* One document; an empty text is null. Errors are ERROR_SYNTAX. */
MUST_USE bool yaml_parse(Arena *arena, Str text, YamlSource source, const Value **out, Error *err);
/* A list of every document. */
MUST_USE bool yaml_parse_all(Arena *arena, Str text, YamlSource source, const Value **out,
                             Error *err);
/* Tries JSON first, as Ansible does with its files: YAML 1.1 reads 1e3 as text. */
MUST_USE bool json_or_yaml_parse(Arena *arena, Str text, YamlSource source, const Value **out,
                                 Error *err);

typedef enum { YAML_FLOW_LEAVES, YAML_FLOW_NEVER, YAML_FLOW_ALWAYS } YamlFlow;

/* Zeroed, it gives the `to_yaml` filter's defaults. */
typedef struct {
    int indent, width;
    YamlFlow flow;
    char scalar_style; /* one of ' " | > or 0 */
    bool keep_key_order, explicit_start, explicit_end, canonical;
    bool hide_secrets; /* a decrypted string is written as the vault that it came from */
    bool readable;     /* for people: text with line breaks becomes a literal block */
    bool kubernetes;   /* text is quoted as kubectl does it */
} YamlStyle;

MUST_USE bool yaml_write(Buf *out, const Value *value, const YamlStyle *style, Error *err);
