"""Answers that come ahead change nothing but the number of round trips."""

import os
import re
import runpy

import pytest

from harness import BUILD, ROOT

GENERATOR = runpy.run_path(str(ROOT / "tests/differential/look_ahead.py"))


def sent(run):
    """The modules for which a request went to the host."""
    calls = re.findall(r"^<\S+> EXEC (\S+)\n(<\S+> ANSWERED AHEAD)?", run.out, re.M)
    return [module for module, was_answered in calls if not was_answered]


@pytest.mark.slow
def test_generated_playbooks_give_the_same_with_and_without(monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "intercept_tls_get_addr=0")
    differing, answers = GENERATOR["compare"](str(BUILD / "muster"), range(30))
    assert not differing
    assert answers > 300


def test_tasks_loops_and_includes_with_nothing_to_change_share_one_request(project):
    project.write("more.yml", "- lineinfile: {path: '{{ name }}', line: '{{ item }}'}")
    tasks = """
        - set_fact: {name: list}
        - file: {path: "{{ item }}", state: directory}
          loop: [a, b, c]
        - set_fact: {name: "{{ name }}.txt"}
        - copy: {dest: "{{ name }}", content: "{{ lookup('file', 'more.yml') }}", force: false}
        - include_tasks: more.yml
          loop: [x, y]
        - stat: {path: a}
          register: found
        - assert: {that: found.stat.isdir}
        - command: {cmd: "false", creates: a}
        """
    assert project.tasks(tasks).recap()["changed"] == 4
    assert sent(project.tasks(tasks, "-vvvv")) == ["file"]
    assert len(sent(project.tasks(tasks, "-vvvv", env={"MUSTER_LOOK_AHEAD": "no"}))) == 8


def test_an_included_role_is_looked_into_but_brings_nothing_early(project):
    project.write("roles/inner/tasks/main.yml", "- stat: {path: '{{ wanted }}'}")
    project.write("roles/inner/defaults/main.yml", "wanted: a")
    project.write("roles/inner/handlers/main.yml", "- {name: late, debug: {}}")
    include = "- include_role: {name: inner, public: true}"
    run = project.tasks(f"- ping:\n- debug: {{msg: '{{{{ wanted | d(0) }}}}'}}\n{include}", "-vvvv")
    assert sent(run) == ["ping"] and '"msg": 0' in run.out
    run = project.tasks(f"- {{ping: , changed_when: true, notify: late}}\n{include}", code=1)
    assert "handler 'late' was not found" in run.err
    project.write("roles/inner/filter_plugins/none.py", "")
    assert sent(project.tasks(f"- ping:\n{include}", "-vvvv")) == ["ping", "stat"]


def test_a_long_loop_takes_few_requests(project):
    run = project.tasks(
        "- {file: {path: 'no{{ item }}', state: absent}, loop: '{{ range(1500) }}'}", "-vvvv"
    )
    assert run.out.count(" EXEC file") == 1500
    assert len(sent(run)) < 30


def test_a_check_run_takes_one_request_though_all_would_change(project):
    run = project.tasks(
        "- {file: {path: '{{ item }}', state: directory}, loop: [a, b, c]}", "-vvvv", "--check"
    )
    assert (sent(run), run.out.count("changed: [localhost] => (item=")) == (["file"], 3)


def test_nothing_is_changed_or_evaluated_for_a_task_that_is_never_reached(project):
    os.mkfifo(project.folder / "pipe")
    for task in (
        "file: {path: made, state: touch}",
        "copy: {dest: made, content: x}",
        "shell: {cmd: touch made, creates: made}",
        """stat: {path: "{{ lookup('pipe', 'touch made') }}"}""",
        """stat: {path: "{{ lookup('password', 'made') }}"}""",
        """stat: {path: "{{ lookup('file', 'pipe') }}"}""",
        "slurp: {src: pipe}",
        "include_vars: pipe",
    ):
        project.tasks(f"- ping:\n- fail:\n- {task}", code=2)
        assert not (project.folder / "made").exists(), task


def test_finding_files_and_setting_facts_void_nothing(project):
    tasks = """
        - find: {paths: .}
        - getent: {database: passwd, key: root}
        - stat: {path: a}
        """
    assert sent(project.tasks(tasks, "-vvvv")) == ["find"]
    cached = {"ANSIBLE_CACHE_PLUGIN": "jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION": "a"}
    assert sent(project.tasks(tasks, "-vvvv", env=cached)) == ["find", "stat"]


def test_a_secret_task_or_one_for_another_host_is_not_sent_ahead(project):
    tasks = "- ping:\n- {stat: {path: a}, no_log: true}"
    assert sent(project.tasks(tasks, "-vvvv")) == ["ping", "stat"]
    project.write(
        "once.yml",
        """
        - hosts: all
          gather_facts: false
          tasks:
            - ping:
            - {fail: {}, when: inventory_hostname == 'a'}
            - {stat: {path: a}, run_once: true}
        """,
    )
    run = project.run("play", "once.yml", "-ia,b", "-clocal", "-f1", "-vvvv", code=2)
    assert sent(run) == ["ping", "ping", "stat"]


def test_a_change_that_is_not_reported_voids_the_answers(project):
    run = project.tasks(
        """
        - {stat: {path: made}, register: before}
        - {copy: {dest: made, content: x}, changed_when: false, when: not before.stat.exists}
        - {stat: {path: made}, register: between}
        - debug: {msg: "{{ lookup('pipe', 'rm made') }}"}
        - {stat: {path: made}, register: after}
        - debug: {msg: "{{ between.stat.exists }} {{ after.stat.exists }}"}
        """
    )
    assert run.messages[-1] == "True False"


@pytest.mark.parametrize(
    "use",
    ["include_role: {name: acme.tools.greet}", "stat: {path: \"{{ 'A' | acme.tools.low }}\"}"],
)
def test_a_collection_that_a_task_installs_is_not_remembered_as_missing(project, use):
    tools = "stock/collections/ansible_collections/acme/tools"
    project.write(f"{tools}/roles/greet/tasks/main.yml", "- debug: {msg: hi}")
    project.write(
        f"{tools}/plugins/filter/low.py",
        "class FilterModule:\n    def filters(self): return {'low': str.lower}",
    )
    tasks = f"""
        - ping:
        - command: {{cmd: cp -r stock installed, creates: installed}}
        - {use}
        """
    installed = {"ANSIBLE_COLLECTIONS_PATH": "installed/collections"}
    assert project.tasks(tasks, env=installed).recap()["ok"] >= 3


def test_a_warning_of_a_coming_file_is_shown_once_and_in_its_place(project):
    project.write("twice.yml", "- ping:\n  name: one\n  name: two\n")
    assert (
        "duplicate" not in project.tasks("- ping:\n- fail:\n- include_tasks: twice.yml", code=2).err
    )
    assert project.tasks("- ping:\n- include_tasks: twice.yml").err.count("duplicate") == 1
