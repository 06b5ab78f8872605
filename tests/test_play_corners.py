"""Where two features of a play meet."""

import pytest

from harness import ANSIBLE_BIN
from test_play_flow import HOSTS, play, say


@pytest.mark.parametrize("flags, code", [([], 0), (["-t", "work"], 2), (["--skip-tags", "fix"], 2)])
def test_a_rescue_that_tags_leave_empty_rescues_nothing(project, flags, code):
    tasks = """
- block: [{fail: , tags: work}]
  rescue: [{block: [{debug: , tags: fix}]}]
- {debug: {msg: after}, tags: work}
"""
    run = play(project, tasks, "-l", "a", *flags, code=code)
    assert ("after" in run.messages) == (code == 0)


def test_every_free_host_waits_for_the_task_to_start_at(project):
    tasks = f"- {say('before')}\n- {{name: go, {say('go')}}}"
    run = play(project, tasks, "--start-at-task", "go", head="  strategy: free")
    assert sorted(run.messages) == ["go a", "go b", "go c"]


def test_only_the_host_that_ran_once_is_rescued(project):
    tasks = f"""
- block: [{{fail: , run_once: true}}]
  rescue: [{say("rescue")}]
  always: [{say("always")}]
- {say("end")}
"""
    run = play(project, tasks, code=2)
    assert run.messages == ["rescue a", "always a", "always b", "always c", "end a"]


def test_ending_a_play_does_not_fail_a_host_that_awaits_rescue(project):
    tasks = """
- block: [{fail: , when: inventory_hostname == 'a'}, meta: end_play]
  rescue: [debug: {msg: rescue}]
"""
    assert play(project, tasks).messages == []


def test_clearing_errors_leaves_earlier_batches_failed(project):
    tasks = """
- {fail: , when: inventory_hostname == 'a'}
- {meta: clear_host_errors, when: inventory_hostname == 'c'}
"""
    play(project, tasks, head="  serial: 2", code=2)


def test_order_changes_only_the_list_of_the_batch(project):
    lists = "[ansible_play_hosts_all, ansible_play_hosts, ansible_play_batch]"
    tasks = f"- {{debug: {{msg: \"{{{{ {lists} | map('join') | join(' ') }}}}\"}}, run_once: true}}"
    assert play(project, tasks, head="  order: reverse_sorted").messages == ["abc abc cba"]


def test_the_condition_of_an_imported_playbook_spares_its_handlers(project):
    project.write(
        "inner.yml",
        """
        - hosts: a
          gather_facts: false
          tasks: [{set_fact: {done: true}, changed_when: true, notify: restart}]
          handlers: [{name: restart, debug: {msg: restarted}}]
        """,
    )
    run = project.play("- {import_playbook: inner.yml, when: done is undefined}", *HOSTS)
    assert run.messages == ["restarted"]


def test_a_public_include_shows_its_variables_to_every_host(project):
    project.write("roles/web/vars/main.yml", "shown: seen")
    tasks = """
- {include_role: {name: web, public: true}, when: inventory_hostname == 'a'}
- debug: {msg: "{{ shown }}"}
"""
    assert play(project, tasks).messages == ["seen"] * 3


def test_an_entry_point_in_a_subfolder_imports_from_the_tasks_folder(project):
    project.write("roles/web/tasks/sub/entry.yml", "- import_tasks: part.yml")
    project.write("roles/web/tasks/sub/part.yml", "- debug: {msg: beside}")
    project.write("roles/web/tasks/part.yml", "- debug: {msg: top}")
    assert project.tasks("- import_role: {name: web, tasks_from: sub/entry}").messages == ["top"]
    project.write("roles/web2/tasks/main.yml", "- debug: {msg: outside}")
    outside = project.tasks("- import_role: {name: web, tasks_from: ../../web2/tasks/main}", code=4)
    assert "not inside the expected role path" in outside.err


def test_null_is_a_raw_argument(project):
    project.tasks(
        """
        - validate_argument_spec:
            argument_spec: {anything: {type: raw, required: true}}
            provided_arguments: {anything: null}
        """
    )


def test_no_log_hides_warnings_and_the_name_of_a_missing_include(project):
    run = project.tasks(
        """
        - {debug: {msg: "{{ lookup('file', secret, errors='warn') }}"}, no_log: true}
        - {debug: {msg: "{{ lookup('file', 'plain', errors='warn') }}"}}
        - {include_tasks: "{{ secret }}.yml", no_log: true}
        """,
        "-e",
        "secret=hunter2",
        code=2,
    )
    assert "hunter2" not in run.text
    assert "no_log hides a warning" in run.err and "'plain'" in run.err


def test_a_play_can_set_what_the_inventory_says_of_a_host_and_a_fact_cannot(project):
    project.write("cache/localhost", '{"group_names": ["admins"], "inventory_hostname": "other"}')
    run = project.tasks(
        """
        - debug: {msg: "{{ inventory_hostname }} {{ 'admins' in group_names }}"}
        - set_fact: {ansible_facts: "{{ ansible_facts | combine({'added': 'yes'}) }}"}
        - debug: {msg: "{{ inventory_hostname }} {{ ansible_facts.added }}"}
          vars: {inventory_hostname: mine}
        """,
        env={"ANSIBLE_CACHE_PLUGIN": "jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION": "cache"},
    )
    assert run.messages == ["localhost False", "mine yes"]


def test_facts_delegated_to_the_host_that_runs_once_stay_there(project):
    tasks = """
- set_fact: {mine: "{{ item }}"}
  delegate_to: "{{ item }}"
  delegate_facts: true
  loop: [a, b]
  run_once: true
  register: done
- debug: {msg: "{{ mine | default('none') }} {{ done.results | length }}"}
"""
    assert play(project, tasks).messages == ["a 2", "b 2", "none 2"]


def test_a_role_runs_once_for_each_name_that_it_is_given(project):
    project.write("roles/r/tasks/main.yml", "- debug: {msg: ran}")
    run = play(project, "[]", "-l", "a", head="  roles: [r, roles/r, r, roles/r]")
    assert run.messages == ["ran", "ran"]


@pytest.mark.parametrize(
    "flags, tags",
    [([], "never, rare, usual"), (["-t", "all"], "usual"), (["--skip-tags", "x"], "usual")],
)
def test_the_list_of_tags_has_those_that_must_be_asked_for(project, flags, tags):
    tasks = "- {debug: , tags: usual}\n- {debug: , tags: [never, rare]}"
    assert f"TASK TAGS: [{tags}]" in play(project, tasks, "--list-tags", *flags).out


def test_connection_variables_that_a_host_lacks_are_its_delegate_s(project):
    project.write("host_vars/b.yml", "{ansible_host: 127.0.0.2, ansible_user: own}")
    project.write("host_vars/c.yml", "{ansible_host: 127.0.0.3, ansible_user: its}")
    tasks = """
- {debug: {msg: "{{ ansible_host }} {{ ansible_user }}"}, delegate_to: c}
- {debug: {msg: "{{ ansible_host }}"}, delegate_to: 127.0.0.4}
"""
    run = play(project, tasks, "-l", "a,b")
    assert run.messages == ["127.0.0.3 its", "127.0.0.2 own", "127.0.0.4", "127.0.0.2"]
    if not ANSIBLE_BIN:  # there it is undefined
        project.write(
            "host_vars/c.yml", "{ansible_host: '{{ ip }}', ip: 127.0.0.5, ansible_user: x}"
        )
        assert play(project, tasks, "-l", "a").messages[0] == "127.0.0.5 x"


@pytest.mark.parametrize(
    "value, host", [("null", "a"), ("''", "a"), ("'{{ omit }}'", "a"), ("'{{ none }}'", None)]
)
def test_a_task_can_undo_its_block_s_delegate(project, value, host):
    task = "{debug: {msg: '{{ ansible_host }}'}, delegate_to: %s}" % value
    run = play(project, f"- {{block: [{task}], delegate_to: b}}", "-l", "a", code=0 if host else 2)
    assert run.messages == [host] if host else "Empty hostname" in run.text


def test_null_undoes_an_inherited_keyword(project):
    tasks = """
- ignore_errors: true
  run_once: true
  block:
    - {debug: {msg: each}, run_once: null}
    - {fail: , ignore_errors: "{{ none }}"}
"""
    assert play(project, tasks, code=2).messages.count("each") == 3
