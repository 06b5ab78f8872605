/* --list-hosts, --list-tasks and --list-tags. */
#include "play/load/load.h"
#include "play/run/batches.h"
#include "play/run/flow.h"
#include "value/convert.h"

typedef struct {
    const Run *run;
    const Play *play;
    Arena *arena;
    Buf tasks;
    StrList tags;
    bool lists_never; /* so that --list-tags shows all that can be asked for */
} Lister;

static bool list_steps(Lister *lister, StepList steps, Error *err) {
    Arena *arena = lister->arena;
    for (size_t i = 0; i < steps.count; i++) {
        const Step *step = steps.items[i];
        StrList tags;
        if (step->kind == STEP_BLOCK || step->kind == STEP_ROLE) {
            if (!list_steps(lister, step->steps, err))
                return false;
            continue;
        }
        if (!step_tags(lister->run, lister->play, step, arena, &tags, err))
            return false;
        if (!lister->lists_never && !tags_select(&lister->run->options, tags))
            continue;
        Str title = step_own(step, KEY_NAME) ? step_title(arena, NULL, step) : step->action->text;
        buf_format(&lister->tasks, "      %s\tTAGS: [%s]\n", title.ptr,
                   str_join(arena, tags, S(", ")).ptr);
        for (size_t j = 0; j < tags.count; j++)
            strlist_add_new(arena, &lister->tags, tags.items[j]);
    }
    return true;
}

static void write_hosts(Buf *out, HostSet hosts, int indent) {
    buf_format(out, "%*shosts (%zu):\n", indent, "", hosts.count);
    for (size_t i = 0; i < hosts.count; i++)
        buf_format(out, "%*s%s\n", indent + 2, "", host_name(hosts.items[i]).ptr);
}

static bool list_play(Run *run, const Play *play, size_t number, Listing listing, Buf *out,
                      Error *err) {
    SCRATCH(scratch);
    Lister lister = {.run = run, .play = play, .arena = scratch, .tasks.arena = scratch};
    lister.lists_never = listing.tags && run->options.has_default_tags;
    PlayTargets targets;
    if (!play_targets(run, play, scratch, &targets, err) ||
        !step_tags(run, play, play->root, scratch, &lister.tags, err))
        return false;
    StrList patterns = {0};
    for (size_t i = 0; i < targets.pattern->count; i++)
        vec_push(scratch, &patterns, value_to_str(scratch, targets.pattern->items[i]));
    buf_format(out, "\n  play #%zu (%s): %s\tTAGS: [%s]\n", number,
               str_join(scratch, patterns, S(",")).ptr, targets.name.ptr,
               str_join(scratch, lister.tags, S(",")).ptr);
    if (listing.hosts) {
        buf_format(out, "    pattern: %s\n", value_to_str(scratch, targets.pattern).ptr);
        write_hosts(out, targets.hosts, 4);
    }
    if ((listing.tasks || listing.tags) && !list_steps(&lister, play->sections, err))
        return false;
    if (listing.tasks)
        buf_format(out, "    tasks:\n%s", buf_str(&lister.tasks).ptr);
    strlist_sort(lister.tags);
    if (listing.tags)
        buf_format(out, "      TASK TAGS: [%s]\n", str_join(scratch, lister.tags, S(", ")).ptr);
    return true;
}

static bool list_bare_hosts(Run *run, const Play *play, Buf *out, Error *err) {
    SCRATCH(scratch);
    PlayTargets targets;
    if (!play_targets(run, play, scratch, &targets, err))
        return false;
    write_hosts(out, targets.hosts, 2);
    return true;
}

bool playbook_list(Run *run, const Playbook *playbook, Listing listing, Buf *out, Error *err) {
    if (!playbook->path)
        return list_bare_hosts(run, playbook->plays.items[0], out, err);
    buf_format(out, "\nplaybook: %s\n", playbook->path);
    bool wanted = listing.hosts || listing.tasks || listing.tags;
    for (size_t i = 0; wanted && i < playbook->plays.count; i++)
        if (!list_play(run, playbook->plays.items[i], i + 1, listing, out, err))
            return false;
    return true;
}
