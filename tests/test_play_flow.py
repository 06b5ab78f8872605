"""The order in which hosts go through blocks, handlers, batches and strategies."""

import json
import re

import pytest

HOSTS = ["-i", "a,b,c,", "-c", "local"]


def say(text):
    return f'debug: {{msg: "{text} {{{{ inventory_hostname }}}}"}}'


def play(project, tasks, *arguments, head="", **options):
    body = "\n".join(f"    {line}" for line in tasks.strip("\n").splitlines())
    text = f"- hosts: all\n  gather_facts: false\n{head}\n  tasks:\n{body}\n"
    return project.play(text, *HOSTS, "-f", "1", *arguments, **options)


def test_rescue_and_always_take_only_the_hosts_that_need_them(project):
    run = play(
        project,
        f"""
- block:
    - {{name: break, fail: {{msg: broken}}, when: inventory_hostname != 'a'}}
    - {say("block")}
  rescue:
    - debug: {{msg: "{{{{ ansible_failed_task.name }}}}: {{{{ ansible_failed_result.msg }}}}"}}
    - {{fail: , when: inventory_hostname == 'c'}}
  always:
    - {say("always")}
- debug: {{msg: "{{{{ ansible_play_hosts | join }}}}"}}
""",
        code=2,
    )
    assert run.messages == ["block a", *["break: broken"] * 2, *[f"always {h}" for h in "abc"]] + [
        "ab",
        "ab",
    ]
    assert (run.recap("b")["rescued"], run.recap("b")["failed"]) == (1, 0)
    assert (run.recap("c")["rescued"], run.recap("c")["failed"]) == (1, 1)


def test_linear_keeps_hosts_in_step(project):
    project.play(
        """
        - hosts: all
          gather_facts: false
          tasks:
            - shell: "{{ 'sleep 0.3;' if inventory_hostname == 'a' else '' }} echo one >> log"
            - shell: echo two >> log
        """,
        *HOSTS,
    )
    assert (project.folder / "log").read_text().split() == ["one"] * 3 + ["two"] * 3


@pytest.mark.parametrize("strategy", ["free", "host_pinned"])
def test_free_hosts_do_not_wait_for_each_other(project, strategy):
    # Under the linear strategy, a would wait for ever for b's second task.
    project.play(
        f"""
        - hosts: a,b
          gather_facts: false
          strategy: {strategy}
          tasks:
            - shell: for i in $(seq 400); do test -e flag && exit; sleep 0.05; done; false
              when: inventory_hostname == 'a'
            - command: touch flag
        """,
        *HOSTS,
    )


@pytest.mark.parametrize("strategy", ["linear", "free"])
def test_throttle_limits_hosts_in_a_task(project, strategy):
    project.play(
        f"""
        - hosts: all
          gather_facts: false
          strategy: {strategy}
          tasks: [{{shell: mkdir lock && sleep 0.1 && rmdir lock, throttle: 1}}]
        """,
        *HOSTS,
    )


@pytest.mark.parametrize(
    "serial, batches", [("2", "ab ab c"), ("[1, 5]", "a bc bc"), ("'34%'", "a b c")]
)
def test_serial(project, serial, batches):
    tasks = '- debug: {msg: "{{ ansible_play_batch | join }}"}'
    assert play(project, tasks, head=f"  serial: {serial}").messages == batches.split()


@pytest.mark.parametrize(
    "head, survivors",
    [
        ("", "a c"),
        ("  any_errors_fatal: true", ""),
        ("  max_fail_percentage: 33", ""),
        ("  max_fail_percentage: 34", "a c"),
        ("  serial: 1", "a"),
        ("  order: reverse_sorted", "c a"),
    ],
)
def test_who_goes_on_after_one_host_fails(project, head, survivors):
    tasks = """
- {fail: , when: inventory_hostname == 'b'}
- debug: {msg: "{{ inventory_hostname }}"}
"""
    assert play(project, tasks, head=head, code=2).messages == survivors.split()


def test_run_once_shares_its_result_and_its_failure(project):
    tasks = """
- {set_fact: {who: "{{ inventory_hostname }}"}, run_once: true}
- debug: {msg: "{{ who }}"}
- {fail: , run_once: true}
- debug: {msg: unreached}
"""
    assert play(project, tasks, code=2).messages == ["a", "a", "a"]


def test_handlers_run_once_in_their_own_order(project):
    head = """  handlers:
    - {name: first, debug: {msg: first}, changed_when: true, notify: third}
    - {name: second, debug: {msg: second}, listen: topic}
    - {name: third, debug: {msg: third}}
    - {name: unused, debug: {msg: unused}}"""
    tasks = """
- {assert: {that: true, quiet: true}, changed_when: true, notify: [topic, first, second]}
- {assert: {that: true, quiet: true}, notify: unused}
- meta: flush_handlers
- debug: {msg: after}
"""
    run = play(project, tasks, "-l", "a", head=head)
    assert run.messages == ["first", "second", "third", "after"]


def test_which_of_several_handlers_a_name_means(project):
    project.write(
        "roles/web/handlers/main.yml",
        """
        - {name: same, debug: {msg: shadowed}}
        - {name: own, debug: {msg: of the role}}
        - {name: twin, debug: {msg: shadowed twin}, listen: topic}
        """,
    )
    head = """  roles: [web]
  vars: {word: same}
  handlers:
    - {name: "{{ word }}", debug: {msg: templated}}
    - {name: same, debug: {msg: later}}
    - {name: twin, debug: {msg: twin}, listen: [topic, twin]}"""
    notify = "[same, 'web : own', topic, topic]"
    tasks = f"- {{assert: {{that: true, quiet: true}}, changed_when: true, notify: {notify}}}"
    run = play(project, tasks, "-l", "a", head=head)
    assert run.messages == ["of the role", "templated", "twin"]


@pytest.mark.parametrize("flags, messages", [([], []), (["--force-handlers"], ["handled"])])
def test_handlers_on_a_failed_host(project, flags, messages):
    head = "  handlers: [{name: h, debug: {msg: handled}}]"
    tasks = "- {assert: {that: true, quiet: true}, changed_when: true, notify: h}\n- fail:"
    assert play(project, tasks, "-l", "a", *flags, head=head, code=2).messages == messages


def test_missing_handler_ends_the_run(project):
    tasks = "- {debug: , changed_when: true, notify: restrat}"
    run = play(project, tasks, head="  handlers: [{name: restart, debug: }]", code=1)
    assert "The requested handler 'restrat' was not found" in run.err


@pytest.mark.parametrize(
    "meta, messages",
    [("end_host", "b c next"), ("end_batch", "c next"), ("end_play", "next")],
)
def test_ending_early(project, meta, messages):
    run = project.play(
        f"""
        - hosts: all
          gather_facts: false
          serial: 2
          tasks:
            - {{meta: {meta}, when: inventory_hostname == 'a'}}
            - debug: {{msg: "{{{{ inventory_hostname }}}}"}}
        - {{hosts: a, gather_facts: false, tasks: [debug: {{msg: next}}]}}
        """,
        *HOSTS,
        "-f1",
    )
    assert run.messages == messages.split()


def test_cleared_host_joins_the_next_play(project):
    run = project.play(
        """
        - hosts: a,b
          gather_facts: false
          tasks: [{fail: , when: inventory_hostname == 'a'}, meta: clear_host_errors]
        - {hosts: a, gather_facts: false, tasks: [debug: {msg: back}]}
        """,
        *HOSTS,
    )
    assert run.messages == ["back"]


TAGGED = """
- {debug: {msg: plain}}
- {debug: {msg: always}, tags: always}
- {debug: {msg: never}, tags: [never, rare]}
- {block: [{name: inner task, debug: {msg: inner}, tags: x}], tags: "y, z"}
"""


@pytest.mark.parametrize(
    "flags, messages",
    [
        ("", "plain always inner"),
        ("-t z", "always inner"),
        ("-t rare", "always never"),
        ("-t untagged", "plain always"),
        ("--skip-tags x,always", "plain"),
        ("--start-at-task inner*", "inner"),
    ],
)
def test_choosing_tasks(project, flags, messages):
    assert play(project, TAGGED, "-l", "a", *flags.split()).messages == messages.split()


def test_step_asks_before_each_task(project):
    run = play(project, TAGGED, "-l", "a", "--step", input="y\nn\nc\n")
    assert run.messages == ["plain", "inner"]


def test_listing_runs_nothing(project):
    run = play(project, TAGGED, "--list-tasks", "--list-tags", "--list-hosts", "-l", "a")
    assert run.out.split("\n", 3)[3] == (
        "  play #1 (all): all\tTAGS: []\n    pattern: ['all']\n    hosts (1):\n      a\n"
        "    tasks:\n      debug\tTAGS: []\n      debug\tTAGS: [always]\n"
        "      debug\tTAGS: [never, rare]\n"
        "      inner task\tTAGS: [x, y, z]\n      TASK TAGS: [always, never, rare, x, y, z]\n"
    )


def test_retries(project):
    run = project.tasks(
        """
        - shell: echo x >> tries; wc -l < tries
          register: counted
          until: counted.stdout | int == 3
          delay: 0
        - {command: "false", retries: 2, delay: 0, register: hopeless, ignore_errors: true}
        - {command: "false", until: false, retries: 1, delay: 0, failed_when: false}
        - debug: {msg: "{{ counted.attempts }} {{ hopeless.attempts }} {{ hopeless.failed }}"}
        """
    )
    assert run.messages == ["3 2 True"]


def test_async_and_timeout(project):
    run = project.tasks(
        """
        - {command: echo job, async: 30, poll: 1, register: job}
        - {command: sleep 30, timeout: 1, register: slow, ignore_errors: true}
        - debug: {msg: "{{ job.stdout }} {{ slow.timedout.period }}"}
        """
    )
    assert run.messages == ["job 1"]


def test_loop_control(project):
    run = project.tasks(
        """
        - set_fact: {seen: "{{ seen | default([]) + [n ~ name ~ ansible_loop.revindex] }}"}
          loop: [x, y, z]
          loop_control:
            {loop_var: name, index_var: n, extended: true, break_when: seen | length == 2}
          register: looped
        - {debug: , loop: "{{ missing }}", when: missing is defined}
        - {debug: , loop: [], register: empty}
        - debug: {msg: "{{ seen | join(' ') }} {{ looped.results | length }} {{ empty.skipped }}"}
        """
    )
    assert run.messages == ["0x3 1y2 2 True"]


def test_a_loop_goes_on_after_a_failed_item(project):
    run = project.tasks("- {shell: 'touch {{ item }}; test {{ item }} = b', loop: [a, b]}", code=2)
    assert (project.folder / "b").exists() and run.recap()["failed"] == 1


def test_delegation(project):
    project.write("hosts", "a colour=red\nb colour=blue ansible_connection=local\n")
    run = project.play(
        """
        - hosts: a
          gather_facts: false
          tasks:
            - {command: "echo {{ colour }}", delegate_to: b, register: echoed}
            - {set_fact: {given: 1}, delegate_to: b, delegate_facts: true}
            - local_action: command true
            - debug: {msg: "{{ echoed.stdout }} {{ hostvars.b.given }} {{ given is defined }}"}
        """,
        "-ihosts",
    )
    assert run.messages == ["red 1 False"]
    assert re.search(r"changed: \[a -> b\]", run.out)


@pytest.mark.parametrize(
    "flags", [[], ["-vvv", "--diff"], ["--output", "json"], ["--output=jsonl"]]
)
def test_no_log_hides_everything(project, flags):
    run = project.tasks(
        """
        - no_log: true
          ignore_errors: true
          block:
            - {command: echo hunter2}
            - {shell: "echo {{ item }} >&2; false", loop: [hunter2], retries: 1, delay: 0}
            - {copy: {content: hunter2, dest: out}}
            - {debug: {msg: "{{ hunter2 }}"}}
            - {debug: , loop: [hunter2], when: item != "hunter2"}
            - {assert: {that: "'hunter2' == 1"}}
        """,
        *flags,
        "--junit",
        "report.xml",
    )
    assert "hunter2" not in run.text + (project.folder / "report.xml").read_text()
    assert (project.folder / "out").read_text() == "hunter2"


def test_adhoc(project):
    run = project.run("adhoc", "a", *HOSTS, "-m", "debug", "-a", json.dumps({"msg": "{{ 1 + 1 }}"}))
    assert run.out == 'a | SUCCESS => {\n    "msg": 2\n}\n'
    assert "a | FAILED | rc=1" in project.run("adhoc", "a", *HOSTS, "-a", "false", code=2).out


def test_adhoc_without_hosts_fails_only_under_a_limit(project):
    run = project.run("adhoc", "none", *HOSTS, "-m", "ping")
    assert run.out == "" and "No hosts matched" in run.err
    project.run("adhoc", "a", *HOSTS, "-m", "ping", "-l", "b", code=1)
