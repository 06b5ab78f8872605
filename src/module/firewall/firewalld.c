#include "base/argv.h"
#include "base/file.h"
#include "module/facts/facts.h"
#include "module/module.h"

enum { STATE_ENABLED, STATE_PRESENT, STATE_DISABLED, STATE_ABSENT };
/* Each has its own way to call the tools. */
typedef enum { STORE_RUNTIME, STORE_PERMANENT, STORE_OFFLINE } Store;
/* The status by which a query answers "no". */
enum { STATUS_NO = 1 };

static const char *const states[] = {"enabled", "present", "disabled", "absent", NULL};
static const char *const targets[] = {"default", "ACCEPT", "DROP", "%%REJECT%%", NULL};

typedef struct {
    int state, target;
    const char *zone, *service, *port, *protocol, *source, *interface, *rich_rule, *icmp_block;
    const Value *port_forward;
    Maybe masquerade, forward, icmp_block_inversion;
    int64_t timeout;
    bool permanent, immediate, offline;
} Firewalld;

/* One thing that a zone has or lacks. */
typedef struct {
    const char *kind;  /* as in --add-KIND */
    const char *value; /* NULL for a switch */
    bool wanted;
} Item;

typedef struct {
    Task *task;
    const Firewalld *args;
    Store store;
    const char *zone;
} Firewall;

static const char *option(const Firewall *firewall, const char *name, const char *value) {
    return str_format(firewall->task->arena, "--%s%s%s", name, value ? "=" : "", value ? value : "")
        .ptr;
}

static Argv command(const Firewall *firewall, bool in_zone, const char *name, const char *value) {
    Argv argv =
        argv_new(firewall->task->arena,
                 firewall->store == STORE_OFFLINE ? "firewall-offline-cmd" : "firewall-cmd");
    argv_add_if(&argv, firewall->store == STORE_PERMANENT, "--permanent");
    argv_add_if(&argv, in_zone, option(firewall, "zone", firewall->zone));
    argv_add(&argv, option(firewall, name, value));
    return argv;
}

static bool ask(const Firewall *firewall, bool in_zone, const char *question, Str *answer,
                Error *err) {
    Outcome outcome;
    if (!task_run(firewall->task,
                  &(Program){.argv = command(firewall, in_zone, question, NULL).items}, &outcome,
                  err))
        return false;
    *answer = str_copy(firewall->task->arena, str_trim(outcome.out));
    return true;
}

static bool change(const Firewall *firewall, Argv argv, Error *err) {
    task_diff_prepared(firewall->task, argv_join(&argv));
    return task_change_by(firewall->task, &(Program){.argv = argv.items}, err);
}

/* The line that firewalld writes into a zone's file for the commonest items; absent for others. */
static Str stored_line(Arena *arena, Item item) {
    Str kind = str_from(item.kind), port, protocol;
    if (str_is_one_of(kind, WORDS("service", "interface")))
        return str_format(arena, "\n  <%s name=\"%s\"/>\n", item.kind, item.value);
    if (str_is(kind, "source"))
        return str_format(arena, "\n  <source address=\"%s\"/>\n", item.value);
    if (str_is(kind, "port") && str_cut(str_from(item.value), S("/"), &port, &protocol))
        return str_format(arena, "\n  <port port=\"%.*s\" protocol=\"%s\"/>\n", STR_ARG(port),
                          protocol.ptr);
    return (Str){0};
}

/* True only if the zone's file plainly has the wanted item. Each of firewalld's tools takes over
 * 100 ms to start, so they are asked only when this cannot tell. */
static bool is_plainly_stored(Arena *arena, const char *zone, Item item) {
    Str line = stored_line(arena, item);
    if (!line.ptr || !item.wanted || !zone || strchr(zone, '/'))
        return false;
    const char *path = str_format(arena, "/etc/firewalld/zones/%s.xml", zone).ptr;
    if (!file_exists(path))
        path = str_format(arena, "/usr/lib/firewalld/zones/%s.xml", zone).ptr;
    Str text = file_read_optional(arena, path);
    /* What follows the start of a comment or a rich rule may be part of it. */
    text = str_slice(text, 0, MIN(str_find(text, S("<!--")), str_find(text, S("<rule"))));
    return str_contains(text, line);
}

/* NULL if the configuration does not say. */
static const char *named_zone(Arena *arena, const Firewalld *args) {
    if (arg_is_given(args->zone))
        return args->zone;
    Str zone = assignment_read(arena, "/etc/firewalld/firewalld.conf", "DefaultZone");
    return zone.len ? str_to_c(arena, zone) : NULL;
}

/* Without a zone, it is about the default one. */
static bool query_item(const Firewall *firewall, Item item, Outcome *answer, Error *err) {
    const char *question = str_format(firewall->task->arena, "query-%s", item.kind).ptr;
    Argv argv = command(firewall, arg_is_given(firewall->zone), question, item.value);
    return task_try(firewall->task, (Program){.argv = argv.items}, answer, err);
}

/* One question settles the usual case: the daemon runs, and has nothing to change. */
static bool holds_at_runtime(Task *task, const Firewalld *args, Item item) {
    Outcome answer;
    return query_item(&(Firewall){task, args, STORE_RUNTIME, args->zone}, item, &answer,
                      &(Error){.arena = task->arena}) &&
           str_is(str_trim(answer.out), item.wanted ? "yes" : "no");
}

static bool ensure_item(const Firewall *firewall, Item item, Error *err) {
    Arena *arena = firewall->task->arena;
    Str kind = str_from(item.kind);
    Outcome answer;
    if (!query_item(firewall, item, &answer, err))
        return false;
    if (answer.status != 0 && answer.status != STATUS_NO)
        return fail(err, "%.*s", STR_ARG(outcome_complaint(&answer)));
    if ((answer.status == 0) == item.wanted)
        return true;
    const char *verb = !item.wanted ? "remove" : str_is(kind, "interface") ? "change" : "add";
    /* Offline, the plain name is an older option that knows no zones. */
    bool renamed = firewall->store == STORE_OFFLINE && !item.wanted && str_is(kind, "service");
    Argv argv = command(
        firewall, true,
        str_format(arena, "%s-%s%s", verb, item.kind, renamed ? "-from-zone" : "").ptr, item.value);
    if (firewall->args->timeout && item.wanted && firewall->store == STORE_RUNTIME &&
        !str_is_one_of(kind, WORDS("interface", "source", "icmp-block-inversion")))
        argv_add(&argv,
                 str_format(arena, "--timeout=%lld", (long long)firewall->args->timeout).ptr);
    return change(firewall, argv, err);
}

static bool ensure_target(const Firewall *firewall, Error *err) {
    const Firewalld *args = firewall->args;
    const char *wanted = args->state < STATE_DISABLED ? targets[args->target] : "default";
    Str now;
    if (!ask(firewall, true, "get-target", &now, err))
        return false;
    if (str_is(now, "REJECT"))
        now = S("%%REJECT%%");
    return str_is(now, wanted) ||
           change(firewall, command(firewall, true, "set-target", wanted), err);
}

static bool ensure_zone(const Firewall *firewall, Error *err) {
    bool wanted = firewall->args->state < STATE_DISABLED;
    Str zones;
    if (!ask(firewall, false, "get-zones", &zones, err))
        return false;
    return strlist_has(str_split(firewall->task->arena, zones, S(" ")), str_from(firewall->zone)) ==
               wanted ||
           change(firewall,
                  command(firewall, false, wanted ? "new-zone" : "delete-zone", firewall->zone),
                  err);
}

static bool read_port_forward(Arena *arena, const Value *list, const char **text, Error *err) {
    typedef struct {
        const char *port, *proto, *toport, *toaddr;
    } Forward;
    Forward forward = {0};
    if (!list)
        return true;
    if (list->count != 1 || !value_is(list->items[0], VALUE_MAP))
        return fail(err, "Only one port forward supported at a time");
    if (!args_parse(arena, "port_forward",
                    ARGS(ARG_STR(Forward, port, .required = true),
                         ARG_STR(Forward, proto, .required = true),
                         ARG_STR(Forward, toport, .required = true), ARG_STR(Forward, toaddr)),
                    list->items[0], &forward, NULL, err))
        return false;
    bool elsewhere = arg_is_given(forward.toaddr);
    *text = str_format(arena, "port=%s:proto=%s:toport=%s%s%s", forward.port, forward.proto,
                       forward.toport, elsewhere ? ":toaddr=" : "", elsewhere ? forward.toaddr : "")
                .ptr;
    return true;
}

/* The item's `kind` stays NULL if the task is about a zone or its target. */
static bool read_item(Arena *arena, const Firewalld *args, Item *item, Error *err) {
    const char *port_forward = NULL;
    if (!read_port_forward(arena, args->port_forward, &port_forward, err))
        return false;
    const struct {
        const char *kind, *value;
        Maybe on;
    } all[] = {{"service", args->service},
               {"port", args->port},
               {"protocol", args->protocol},
               {"source", args->source},
               {"interface", args->interface},
               {"rich-rule", args->rich_rule},
               {"icmp-block", args->icmp_block},
               {"forward-port", port_forward},
               {"masquerade", .on = args->masquerade},
               {"forward", .on = args->forward},
               {"icmp-block-inversion", .on = args->icmp_block_inversion}};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        if (!all[i].value && all[i].on == MAYBE_UNSET)
            continue;
        if (item->kind || args->target != CHOICE_UNSET)
            return fail(err, "parameters are mutually exclusive: %s|%s",
                        item->kind ? item->kind : "target", all[i].kind);
        *item = (Item){all[i].kind, all[i].value,
                       (args->state == STATE_ENABLED) == (all[i].on != MAYBE_NO)};
    }
    if (args->port && !strchr(args->port, '/'))
        return fail(err, "improper port format (missing protocol?)");
    if (item->kind && (args->state == STATE_PRESENT || args->state == STATE_ABSENT))
        return fail(err, "absent and present state can only be used in zone level operations");
    return item->kind || args->zone || args->target != CHOICE_UNSET ||
           fail(err, "nothing is named to enable or disable");
}

static void describe(Task *task, const Firewalld *args, Item item, bool at_runtime, bool running) {
    Buf text = {.arena = task->arena};
    buf_add_c(&text, !args->permanent ? "Non-permanent operation"
                     : at_runtime     ? "Permanent and Non-Permanent(immediate) operation"
                                      : "Permanent operation");
    if (task_has_changed(task) && item.kind)
        buf_format(&text, ", Changed %s%s%s to %s", item.kind, item.value ? " " : "",
                   item.value ? item.value : "", states[args->state]);
    if (!running)
        buf_add_c(&text, ", (offline operation: only on-disk configs were altered)");
    task_set_text(task, "msg", buf_str(&text));
}

static bool firewalld_apply(Task *task, const void *given, Error *err) {
    const Firewalld *args = given;
    Item item = {0};
    Outcome state;
    if (args->offline && !args->permanent)
        return fail(err, "offline cannot be enabled unless permanent changes are allowed");
    if (!read_item(task->arena, args, &item, err))
        return false;
    bool stored =
        args->permanent && is_plainly_stored(task->arena, named_zone(task->arena, args), item);
    if (stored && !args->immediate) {
        describe(task, args, item, false, true);
        return true;
    }
    if (item.kind && (stored || !args->permanent) && holds_at_runtime(task, args, item)) {
        describe(task, args, item, true, true);
        return true;
    }
    if (!task_try(task, (Program){.argv = WORDS("firewall-cmd", "--state")}, &state, err))
        return false;
    bool running = state.status == 0;
    bool at_runtime = (args->immediate || !args->permanent) && (running || !args->offline);
    if (at_runtime && !running)
        return fail(err, "firewall is not currently running, unable to perform immediate actions "
                         "without a running firewall daemon");
    if (at_runtime && !item.kind)
        return fail(err, "Zone operations must be permanent. Make sure you didn't set the "
                         "'permanent' flag to 'false' or the 'immediate' flag to 'true'.");
    Firewall firewall = {task, args, running ? STORE_RUNTIME : STORE_OFFLINE};
    Str zone = str_from(args->zone);
    if (!zone.len && !ask(&firewall, false, "get-default-zone", &zone, err))
        return false;
    firewall.zone = zone.ptr;
    if (at_runtime && !ensure_item(&firewall, item, err))
        return false;
    firewall.store = running ? STORE_PERMANENT : STORE_OFFLINE;
    if (args->permanent && !stored &&
        !(item.kind                      ? ensure_item(&firewall, item, err)
          : args->target != CHOICE_UNSET ? ensure_target(&firewall, err)
                                         : ensure_zone(&firewall, err)))
        return false;
    describe(task, args, item, at_runtime, running);
    return true;
}

static const ArgSpec firewalld_args[] = {
    ARG_CHOICE(
        Firewalld, state, .choices = states, .required = true,
        .help =
            "`present` and `absent` are for a zone or its target, the others for what it holds."),
    ARG_STR(Firewalld, zone, .help = "The zone; otherwise the default one."),
    ARG_BOOL(Firewalld, permanent, .fallback = "no",
             .help = "Changes the stored configuration, and not the running one."),
    ARG_BOOL(Firewalld, immediate, .fallback = "no",
             .help = "With `permanent`, changes the running one too."),
    ARG_BOOL(Firewalld, offline, .fallback = "no",
             .help = "Leaves out `immediate` if firewalld is not running."),
    ARG_INT(Firewalld, timeout, .help = "Seconds after which the running firewall drops it again."),
    ARG_STR(Firewalld, service, .help = "A service to let in."),
    ARG_STR(Firewalld, port, .help = "PORT/PROTOCOL or FIRST-LAST/PROTOCOL to let in."),
    ARG_STR(Firewalld, protocol, .help = "A protocol to let in."),
    ARG_STR(Firewalld, source, .help = "A network that belongs to the zone."),
    ARG_STR(Firewalld, interface, .help = "An interface that belongs to the zone."),
    ARG_STR(Firewalld, rich_rule, .help = "A rule in firewalld's rich language."),
    ARG_STR(Firewalld, icmp_block, .help = "A type of ICMP message to block."),
    ARG_MAYBE(Firewalld, icmp_block_inversion,
              .help = "Blocks all the other types in their place."),
    ARG_LIST(Firewalld, port_forward,
             .help = "One entry of `port`, `proto`, `toport` and perhaps `toaddr`."),
    ARG_MAYBE(Firewalld, masquerade, .help = "Traffic leaves with this host's address."),
    ARG_MAYBE(Firewalld, forward, .help = "Traffic may pass within the zone."),
    ARG_CHOICE(Firewalld, target, .choices = targets,
               .help = "What happens to traffic that nothing matches."),
    {0},
};

MODULE(module_firewalld) = {
    .name = "ansible.posix.firewalld",
    .summary = "Keeps a zone of firewalld, or one thing in it.",
    .notes = "It works through firewall-cmd, or firewall-offline-cmd while firewalld is stopped. "
             "The diff shows the commands.",
    .flags = MODULE_CHECK | MODULE_DIFF,
    .args = firewalld_args,
    .args_size = sizeof(Firewalld),
    .apply = firewalld_apply,
};
