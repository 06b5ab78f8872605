#include "plan/show/graph.h"

#include <ctype.h>

/* The text of a format. Its nodes are called a0, a1... and its phases p0, p1... */
struct GraphFormat {
    const char *start, *phase_start, *phase_end, *end;
    const char *node, *fill, *line_break;
    const char *edge, *remedy_edge;
};

static const GraphFormat graph_formats[] = {
    {"flowchart LR\n", "  subgraph p%zu[\"%s\"]\n", "  end\n", "", "    a%zu[\"%s\"]\n",
     "    style a%zu fill:%s,color:#000\n", "<br>", "  a%zu --> a%zu\n",
     "  a%zu -. on failure .-> a%zu\n"},
    {"digraph plan {\n  rankdir=LR; compound=true; node [shape=box];\n",
     "  subgraph cluster_p%zu {\n    label=\"%s\";\n", "  }\n", "}\n", "    a%zu [label=\"%s\"];\n",
     "    a%zu [style=filled, fillcolor=\"%s\"];\n", "\\n", "  a%zu -> a%zu;\n",
     "  a%zu -> a%zu [style=dashed, label=\"on failure\"];\n"},
};

static const char *const fills[PLAN_STATUS_COUNT] = {
    [PLAN_PENDING] = "#ffffff",     [PLAN_RUNNING] = "#bfdbfe",   [PLAN_WAITING] = "#fde68a",
    [PLAN_SUCCEEDED] = "#bbf7d0",   [PLAN_FAILED] = "#fecaca",    [PLAN_SKIPPED] = "#e5e7eb",
    [PLAN_INTERRUPTED] = "#fed7aa", [PLAN_CANCELLED] = "#fecaca", [PLAN_SUPERSEDED] = "#e5e7eb",
};

static bool is_mermaid(const GraphFormat *format) {
    return format == &graph_formats[0];
}

static const char *escape(Arena *arena, const GraphFormat *format, Str name) {
    Buf out = {.arena = arena};
    for (size_t i = 0; i < name.len; i++) {
        unsigned char byte = (unsigned char)name.ptr[i];
        if (is_mermaid(format) && ispunct(byte) && !strchr("-_.", byte))
            buf_format(&out, "#%d;", byte);
        else if (strchr("\"\\", byte))
            buf_format(&out, "\\%c", byte);
        else
            buf_add(&out, byte == '&' ? S("&amp;") : str_slice(name, i, i + 1));
    }
    return buf_str(&out).ptr;
}

static void add_phase(Buf *out, const GraphFormat *format, const PlanState *state, size_t index) {
    SCRATCH(scratch);
    const Phase *phase = &state->plan->phases.items[index];
    buf_format(out, format->phase_start, index, escape(scratch, format, phase->name));
    for (size_t i = phase->first; i < phase->end; i++) {
        const PlanAction *action = &state->plan->actions.items[i];
        Str label = str_format(scratch, "%s%s%s%s%s", escape(scratch, format, action->own_name),
                               format->line_break, escape(scratch, format, action->executor_name),
                               state->actions ? ": " : "",
                               state->actions ? plan_status_names[state->actions[i].status] : "");
        buf_format(out, format->node, i, label.ptr);
        if (state->actions)
            buf_format(out, format->fill, i, fills[state->actions[i].status]);
    }
    buf_add_c(out, format->phase_end);
}

static void add_edges(Buf *out, const GraphFormat *format, const Plan *plan) {
    for (size_t i = 1; i < plan->phases.count; i++)
        if (is_mermaid(format))
            buf_format(out, "  p%zu ==> p%zu\n", i - 1, i);
        else
            buf_format(out,
                       "  a%zu -> a%zu [ltail=cluster_p%zu, lhead=cluster_p%zu, style=bold];\n",
                       plan->phases.items[i].first - 1, plan->phases.items[i].first, i - 1, i);
    for (size_t i = 0; i < plan->actions.count; i++) {
        const PlanAction *action = &plan->actions.items[i];
        for (size_t j = 0; j < action->dependencies.count; j++)
            buf_format(out, format->edge, action->dependencies.items[j], i);
        if (action->remedy != NO_ACTION && action->remedy != i)
            buf_format(out, format->remedy_edge, i, action->remedy);
    }
}

const GraphFormat *graph_format_find(Str name) {
    int chosen = name.ptr ? str_index_in(name, WORDS("mermaid", "dot")) : 0;
    return chosen < 0 ? NULL : &graph_formats[chosen];
}

Str graph_draw(Arena *arena, const GraphFormat *format, const PlanState *state) {
    Buf out = {.arena = arena};
    buf_add_c(&out, format->start);
    for (size_t i = 0; i < state->plan->phases.count; i++)
        add_phase(&out, format, state, i);
    add_edges(&out, format, state->plan);
    buf_add_c(&out, format->end);
    return buf_str(&out);
}
