#include "base/argv.h"
#include "module/module.h"
#include "module/presence.h"
#include "value/convert.h"

enum { ACTION_APPEND, ACTION_INSERT };
enum { VERSION_4, VERSION_6, VERSION_BOTH };
enum { SYN_IGNORE, SYN_MATCH, SYN_NEGATE };
/* Lower statuses can just mean that a rule or a chain is not there. */
enum { STATUS_CANNOT_WORK = 3 };

static const char *const versions[] = {"ipv4", "ipv6", "both", NULL};
static const char *const tables[] = {"filter", "nat", "mangle", "raw", "security", NULL};
static const char *const policies[] = {"ACCEPT", "DROP", "QUEUE", "RETURN", NULL};
static const char *const set_flags[] = {"src",     "dst",     "src,dst", "dst,src",
                                        "src,src", "dst,dst", NULL};

typedef struct {
    int state, action, ip_version, table, policy, syn, match_set_flags;
    const char *chain, *rule_num, *wait, *protocol, *source, *destination, *jump, *goto_, *gateway;
    const char *log_prefix, *log_level, *to_destination, *to_source, *to_ports, *in_interface,
        *out_interface;
    const char *fragment, *set_counters, *source_port, *destination_port, *set_dscp_mark,
        *set_dscp_mark_class;
    const char *src_range, *dst_range, *match_set, *limit, *limit_burst, *uid_owner, *gid_owner;
    const char *reject_with, *icmp_type, *comment;
    StrList match, ctstate, destination_ports;
    const Value *tcp_flags;
    bool flush, chain_management, numeric;
} Iptables;

/* The tool for one version of IP. */
typedef struct {
    Task *task;
    const Iptables *args;
    bool is_ipv6;
    Argv rule;
} Tool;

/* A value that starts with "!" is negated. */
static void add_test(Argv *rule, const char *option, const char *value) {
    if (!arg_is_given(value))
        return;
    argv_add_if(rule, *value == '!', "!");
    argv_add(rule, option, *value == '!' ? value + 1 + strspn(value + 1, " ") : value);
}

/* Loads an extension that the rule needs, unless `match` names it. */
static void add_extension(Tool *tool, bool needed, const char *name) {
    if (needed && !strlist_has(tool->args->match, str_from(name)))
        argv_add(&tool->rule, "-m", name);
}

static const char *with_commas(Arena *arena, StrList words) {
    return words.count ? str_join(arena, words, S(",")).ptr : NULL;
}

static bool add_tcp_flags(Tool *tool, Error *err) {
    typedef struct {
        StrList flags, flags_set;
    } TcpFlags;
    Arena *arena = tool->task->arena;
    TcpFlags tcp = {0};
    if (!map_count(tool->args->tcp_flags))
        return true;
    if (!args_parse(arena, "tcp_flags",
                    ARGS(ARG_STRINGS(TcpFlags, flags, .required = true),
                         ARG_STRINGS(TcpFlags, flags_set, .required = true)),
                    tool->args->tcp_flags, &tcp, NULL, err))
        return false;
    argv_add(&tool->rule, "--tcp-flags", str_join(arena, tcp.flags, S(",")).ptr,
             str_join(arena, tcp.flags_set, S(",")).ptr);
    return true;
}

static bool add_target(Tool *tool, Error *err) {
    const Iptables *args = tool->args;
    Argv *rule = &tool->rule;
    bool logs = args->log_prefix || args->log_level;
    const char *jump = arg_is_given(args->jump)                           ? args->jump
                       : logs                                             ? "LOG"
                       : args->set_dscp_mark || args->set_dscp_mark_class ? "DSCP"
                       : args->reject_with                                ? "REJECT"
                                                                          : NULL;
    if (logs && !str_is(str_from(jump), "LOG"))
        return fail(err, "Logging options can only be used with the LOG jump target.");
    if (str_equal_folded(str_from(jump), S("TEE")) != (args->gateway != NULL))
        return fail(err, "gateway and the jump TEE are required together");
    argv_add_option(rule, "-j", jump);
    argv_add_option(rule, "-g", args->goto_);
    argv_add_option(rule, "--gateway", args->gateway);
    argv_add_option(rule, "--log-prefix", args->log_prefix);
    argv_add_option(rule, "--log-level", args->log_level);
    argv_add_option(rule, "--to-destination", args->to_destination);
    argv_add_option(rule, "--to-source", args->to_source);
    argv_add_option(rule, "--to-ports", args->to_ports);
    argv_add_option(rule, "--set-dscp", args->set_dscp_mark);
    argv_add_option(rule, "--set-dscp-class", args->set_dscp_mark_class);
    argv_add_option(rule, "--reject-with", args->reject_with);
    return true;
}

/* To iptables the order of the extensions is part of a rule, so it must be the one Ansible uses. */
static void add_extensions(Tool *tool) {
    const Iptables *args = tool->args;
    Argv *rule = &tool->rule;
    add_extension(tool, args->destination_ports.count, "multiport");
    add_test(rule, "--dports", with_commas(rule->arena, args->destination_ports));
    add_test(rule, "--source-port", args->source_port);
    add_test(rule, "--destination-port", args->destination_port);
    argv_add_if(rule, args->syn == SYN_NEGATE, "!");
    argv_add_if(rule, args->syn != SYN_IGNORE, "--syn");
    bool by_state =
        strlist_has(args->match, S("state")) && !strlist_has(args->match, S("conntrack"));
    add_extension(tool, args->ctstate.count && !by_state, "conntrack");
    add_test(rule, by_state ? "--state" : "--ctstate", with_commas(rule->arena, args->ctstate));
    add_extension(tool, arg_is_given(args->src_range) || arg_is_given(args->dst_range), "iprange");
    add_test(rule, "--src-range", args->src_range);
    add_test(rule, "--dst-range", args->dst_range);
    add_extension(tool, arg_is_given(args->match_set), "set");
    add_test(rule, "--match-set", args->match_set);
    if (arg_is_given(args->match_set))
        argv_add(rule, set_flags[args->match_set_flags]);
    add_extension(tool, arg_is_given(args->limit) || arg_is_given(args->limit_burst), "limit");
    add_test(rule, "--limit", args->limit);
    add_test(rule, "--limit-burst", args->limit_burst);
    add_extension(tool, arg_is_given(args->uid_owner), "owner");
    add_test(rule, "--uid-owner", args->uid_owner);
    add_extension(tool, arg_is_given(args->gid_owner), "owner");
    add_test(rule, "--gid-owner", args->gid_owner);
    add_test(rule, tool->is_ipv6 ? "--icmpv6-type" : "--icmp-type", args->icmp_type);
    add_extension(tool, arg_is_given(args->comment), "comment");
    if (arg_is_given(args->comment))
        argv_add(rule, "--comment", args->comment);
}

static bool build_rule(Tool *tool, Error *err) {
    const Iptables *args = tool->args;
    Argv *rule = &tool->rule;
    add_test(rule, "-p", args->protocol);
    add_test(rule, "-s", args->source);
    add_test(rule, "-d", args->destination);
    add_test(rule, "-i", args->in_interface);
    add_test(rule, "-o", args->out_interface);
    if (arg_is_given(args->fragment)) {
        bool wanted = *args->fragment != '!';
        if (wanted && !value_to_bool(value_c_string(rule->arena, args->fragment), &wanted))
            return fail(err, "fragment must be a boolean, or start with '!'");
        argv_add_if(rule, !wanted, "!");
        argv_add(rule, "-f");
    }
    for (size_t i = 0; i < args->match.count; i++)
        argv_add(rule, "-m", args->match.items[i].ptr);
    if (!add_tcp_flags(tool, err) || !add_target(tool, err))
        return false;
    add_extensions(tool);
    return true;
}

static Argv command(const Tool *tool, const char *operation) {
    Argv argv = argv_new(tool->task->arena, tool->is_ipv6 ? "ip6tables" : "iptables", "-t",
                         tables[tool->args->table], "-w");
    argv_add_if(&argv, arg_is_given(tool->args->wait), tool->args->wait);
    argv_add(&argv, operation, tool->args->chain);
    return argv;
}

static bool ask(const Tool *tool, Argv argv, Outcome *answer, Error *err) {
    return task_try(tool->task, (Program){.argv = argv.items}, answer, err) &&
           ((answer->status >= 0 && answer->status < STATUS_CANNOT_WORK) ||
            fail(err, "%.*s", STR_ARG(str_trim(answer->err))));
}

static bool change(const Tool *tool, Argv argv, Error *err) {
    task_diff_prepared(tool->task, argv_join(&argv));
    return task_change_by(tool->task, &(Program){.argv = argv.items}, err);
}

static bool ensure_policy(const Tool *tool, Error *err) {
    const char *policy = policies[tool->args->policy];
    Outcome listing;
    Str first = {0};
    if (!ask(tool, command(tool, "-S"), &listing, err))
        return false;
    if (!str_next_line(&listing.out, &first) || !str_starts_with(first, S("-P ")))
        return fail(err, "Can't detect current policy");
    Argv argv = command(tool, "-P");
    argv_add(&argv, policy);
    return str_ends_with(first, str_from(policy)) || change(tool, argv, err);
}

static bool ensure_chain(const Tool *tool, Error *err) {
    Outcome listing;
    bool wanted = tool->args->state == STATE_PRESENT;
    if (!ask(tool, command(tool, "-S"), &listing, err))
        return false;
    if ((listing.status == 0) == wanted)
        return true;
    if (tool->args->chain_management)
        return change(tool, command(tool, wanted ? "-N" : "-X"), err);
    task_warn(tool->task, "The chain %s is left as it is, because chain_management is off.",
              tool->args->chain);
    return true;
}

static bool ensure_rule(const Tool *tool, Error *err) {
    const Iptables *args = tool->args;
    bool wanted = args->state == STATE_PRESENT, inserts = args->action == ACTION_INSERT;
    Outcome check;
    Argv argv = command(tool, "-C");
    argv_add_words(&argv, tool->rule.items);
    if (!ask(tool, argv, &check, err))
        return false;
    if ((check.status == 0) == wanted)
        return true;
    if (wanted && args->chain_management && !ensure_chain(tool, err))
        return false;
    argv = command(tool, !wanted ? "-D" : inserts ? "-I" : "-A");
    argv_add_if(&argv, wanted && inserts && arg_is_given(args->rule_num), args->rule_num);
    argv_add_words(&argv, tool->rule.items);
    if (wanted && arg_is_given(args->set_counters))
        argv_add(&argv, "-c",
                 str_replace(argv.arena, str_from(args->set_counters), S(" "), S(",")).ptr);
    return change(tool, argv, err);
}

static bool apply_version(Task *task, const Iptables *args, bool is_ipv6, Error *err) {
    Tool tool = {task, args, is_ipv6, argv_new(task->arena, NULL)};
    if (!build_rule(&tool, err))
        return false;
    task_set_text(task, "rule", argv_join(&tool.rule));
    if (args->flush)
        return change(&tool, command(&tool, "-F"), err);
    if (args->policy != CHOICE_UNSET)
        return ensure_policy(&tool, err);
    return tool.rule.count ? ensure_rule(&tool, err) : ensure_chain(&tool, err);
}

static bool iptables_apply(Task *task, const void *given, Error *err) {
    const Iptables *args = given;
    if (!args->flush && !args->chain)
        return fail(err, "Either chain or flush parameter must be specified.");
    /* iptables would read each of these as an option. */
    const char *operands[] = {args->chain, args->wait, args->rule_num};
    for (size_t i = 0; i < COUNT_OF(operands); i++)
        if (operands[i] && *operands[i] == '-')
            return fail(err, "chain, wait and rule_num cannot start with '-'");
    task_set_string(task, "ip_version", versions[args->ip_version]);
    task_set_string(task, "table", tables[args->table]);
    task_set_string(task, "chain", args->chain);
    task_set_string(task, "state", presence_name(args->state));
    task_set_bool(task, "flush", args->flush);
    task_set_bool(task, "chain_management", args->chain_management);
    return (args->ip_version == VERSION_6 || apply_version(task, args, false, err)) &&
           (args->ip_version == VERSION_4 || apply_version(task, args, true, err));
}

static const ArgSpec iptables_args[] = {
    ARG_PRESENCE(Iptables, "Whether the rule exists."),
    ARG_CHOICE(Iptables, ip_version, .choices = versions, .fallback = "ipv4",
               .help = "Which version of IP it is for."),
    ARG_CHOICE(Iptables, table, .choices = tables, .fallback = "filter",
               .help = "The chain's table."),
    ARG_STR(Iptables, chain, .help = "The rule's chain."),
    ARG_BOOL(Iptables, chain_management, .fallback = "no",
             .help = "Lets it create the chain, or delete it if no rule is given."),
    ARG_CHOICE(Iptables, action, .choices = WORDS("append", "insert"), .fallback = "append",
               .help = "Where a new rule goes."),
    ARG_STR(Iptables, rule_num, .help = "The position of an inserted rule."),
    ARG_BOOL(Iptables, flush, .fallback = "no", .help = "Empties the chain, or the whole table."),
    ARG_CHOICE(Iptables, policy, .choices = policies, .needs = WORDS("chain"),
               .help = "Sets a built-in chain's policy, in place of a rule."),
    ARG_STR(Iptables, wait,
            .help = "Seconds to wait for the tables' lock; by default without end."),
    ARG_BOOL(Iptables, numeric, .fallback = "no",
             .help = "Names are never looked up for a listing, whichever is given."),
    ARG_STR(Iptables, protocol, .help = "Matches this protocol."),
    ARG_STR(Iptables, source, .help = "Matches this sender or network."),
    ARG_STR(Iptables, destination, .help = "Matches this receiver or network."),
    ARG_STR(Iptables, src_range, .help = "Matches senders in FIRST-LAST."),
    ARG_STR(Iptables, dst_range, .help = "Matches receivers in FIRST-LAST."),
    ARG_STR(Iptables, source_port, .help = "Matches the sender's port, or FIRST:LAST."),
    ARG_STR(Iptables, destination_port, .help = "Matches the receiver's port, or FIRST:LAST."),
    ARG_STRINGS(Iptables, destination_ports, .help = "Matches any of these ports."),
    ARG_STR(Iptables, in_interface, .help = "Matches where a packet came in."),
    ARG_STR(Iptables, out_interface, .help = "Matches where it goes out."),
    ARG_STR(Iptables, fragment,
            .help = "`yes` matches fragments after the first, and `!` the others."),
    ARG_STRINGS(Iptables, match, .help = "Extensions to load."),
    ARG_MAP(Iptables, tcp_flags,
            .help = "Of its list `flags`, just those in `flags_set` must be set."),
    ARG_CHOICE(Iptables, syn, .choices = WORDS("ignore", "match", "negate"), .fallback = "ignore",
               .help = "Matches packets that open a TCP connection."),
    ARG_STRINGS(Iptables, ctstate, .help = "Matches these states of a connection."),
    ARG_STR(Iptables, icmp_type, .help = "Matches this type of ICMP message."),
    ARG_STR(Iptables, match_set, .needs = WORDS("match_set_flags"),
            .help = "Matches the members of an ipset."),
    ARG_CHOICE(Iptables, match_set_flags, .choices = set_flags, .needs = WORDS("match_set"),
               .help = "What is looked up in that set."),
    ARG_STR(Iptables, limit, .help = "Matches at most at this rate, such as `5/minute`."),
    ARG_STR(Iptables, limit_burst, .help = "How many may pass before the rate applies."),
    ARG_STR(Iptables, uid_owner, .help = "Matches what this user sends."),
    ARG_STR(Iptables, gid_owner, .help = "Matches what this group sends."),
    ARG_STR(Iptables, jump, .help = "The target or chain for what matches."),
    ARG_STR(Iptables, goto_, .help = "A chain to go on in, without coming back."),
    ARG_STR(Iptables, gateway, .help = "Where TEE sends its copies."),
    ARG_STR(Iptables, log_prefix, .help = "Logs with this text."),
    ARG_STR(Iptables, log_level, .help = "Logs at this level of syslog."),
    ARG_STR(Iptables, reject_with, .help = "Rejects with this answer."),
    ARG_STR(Iptables, to_destination, .help = "The new receiver, for DNAT."),
    ARG_STR(Iptables, to_source, .help = "The new sender, for SNAT."),
    ARG_STR(Iptables, to_ports, .help = "The new port, for REDIRECT and MASQUERADE."),
    ARG_STR(Iptables, set_dscp_mark, .excludes = WORDS("set_dscp_mark_class"),
            .help = "Sets the DSCP field to a number."),
    ARG_STR(Iptables, set_dscp_mark_class, .help = "Sets it to a class."),
    ARG_STR(Iptables, set_counters,
            .help = "The packets and bytes that a new rule starts counting at."),
    ARG_STR(Iptables, comment, .help = "A remark that is part of the rule."),
    {0},
};

MODULE(module_iptables) = {
    .name = "iptables",
    .summary = "Keeps one rule, chain or policy in the kernel's packet filter.",
    .notes =
        "Nothing is saved for the next boot. A value to match may start with `!` to negate it. "
        "`flush` always reports a change. The diff shows the commands.",
    .flags = MODULE_CHECK | MODULE_DIFF,
    .args = iptables_args,
    .args_size = sizeof(Iptables),
    .apply = iptables_apply,
};
