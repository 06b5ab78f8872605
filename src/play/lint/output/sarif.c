/* Findings in SARIF 2.1.0, which code hosts show beside the lines. */
#include "base/encoding.h"
#include "base/version.h"
#include "play/lint/output/output.h"
#include "play/lint/rule.h"

static Value *map_of_text(Arena *arena, const char *key, const char *text) {
    return map_of_one(arena, key, value_c_string(arena, text));
}

static const Value *describe_tool(Arena *arena) {
    Value *rules = list_new(arena), *driver = map_of_text(arena, "name", "muster");
    for (size_t i = 0; i < rule_count(); i++) {
        const Rule *rule = rule_at(i);
        Value *item = map_of_text(arena, "id", rule->name);
        map_set(arena, item, "shortDescription", map_of_text(arena, "text", rule->summary));
        map_set(arena, item, "help", map_of_text(arena, "text", rule->fix));
        map_set(arena, item, "defaultConfiguration",
                map_of_text(arena, "level", severity_name(rule->is_warning)));
        list_push(arena, rules, item);
    }
    map_set(arena, driver, "version", value_c_string(arena, MUSTER_VERSION));
    map_set(arena, driver, "rules", rules);
    return map_of_one(arena, "driver", driver);
}

static const Value *describe_place(Arena *arena, Pos pos) {
    const char *path = shown_path(arena, pos.file);
    Buf uri = {.arena = arena};
    buf_add_c(&uri, path[0] == '/' ? "file://" : "");
    percent_encode_except(&uri, str_from(path), S("/"));
    Value *region = map_of_one(arena, "startLine", value_int(arena, pos.line));
    map_set(arena, region, "startColumn", value_int(arena, pos.column));
    Value *place =
        map_of_one(arena, "artifactLocation", map_of_text(arena, "uri", buf_str(&uri).ptr));
    map_set(arena, place, "region", region);
    return map_of_one(arena, "physicalLocation", place);
}

static const Value *describe_finding(Arena *arena, const Finding *finding) {
    Value *result = map_of_text(arena, "ruleId", finding->rule->name);
    Str message = str_format(arena, "%s\nFix: %s", finding->reason.ptr, finding->fix.ptr);
    map_set(arena, result, "level", value_c_string(arena, severity_name(finding->is_warning)));
    map_set(arena, result, "message", map_of_text(arena, "text", message.ptr));
    map_set(arena, result, "locations", list_wrap(arena, describe_place(arena, finding->pos)));
    return result;
}

const Value *verdict_sarif(Arena *arena, const Verdict *verdict) {
    Value *results = list_new(arena), *run = map_of_one(arena, "tool", describe_tool(arena));
    for (size_t i = 0; i < verdict->findings.count; i++)
        list_push(arena, results, describe_finding(arena, &verdict->findings.items[i]));
    map_set(arena, run, "columnKind", value_c_string(arena, "unicodeCodePoints"));
    map_set(arena, run, "results", results);
    Value *log = map_of_text(arena, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    map_set(arena, log, "version", value_c_string(arena, "2.1.0"));
    map_set(arena, log, "runs", list_wrap(arena, run));
    return log;
}
