"""Each rule of `muster lint`, on tasks that break it and on tasks that do not."""

import json

import pytest

from harness import ROOT

PLAY = """\
- hosts: all
  vars: {text: abc, flag: true, later: ""}
  handlers:
    - {name: restart, debug: null, listen: [web]}
    - {name: "reload {{ unit }} now", debug: null}
  tasks:
    - {command: id, register: done, changed_when: false}
    - {set_fact: {later: true}}
    - {fetch: {src: /etc/motd, dest: fetched.txt, flat: true}}
"""
FILES = {
    "templates/good.j2": "{% include 'part.j2' %}{% include 'no.j2' ignore missing %}",
    "templates/part.j2": "{% if 'odd' is filter %}{{ 1 | odd }}{% endif %}",
    "templates/other.j2": "[[ a ]] {{ not jinja at all",
    "templates/go.tmpl": "{{ .name | upper }}",
    "files/run.sh": "true",
    "vars/good.yml": "a: '{{ b }}'",
    "fixed.yml": "- debug:",
    "library/mine.sh": "#!/bin/sh\n# WANT_JSON\necho {}",
    "filter_plugins/own.py": "class FilterModule:\n    def filters(self):\n"
    "        return {'shout': str.upper, **dict(whisper=str.lower)}",
    "test_plugins/own.py": "tests = {'loud': str.isupper}",
    "lookup_plugins/vault_door.py": "",
    "collections/ansible_collections/acme/tools/plugins/modules/hammer.py": "#!/bin/sh",
    "modules.d/greet/module.yml": "{version: 1, script: run, args: {name: {required: true}}}",
    "modules.d/greet/run": "#!/bin/sh",
    "action_plugins/direct.py": "self._connection.exec_command('id')",
}


def when(*conditions):
    return [json.dumps({"debug": None, "when": condition}) for condition in conditions]


def says(*templates):
    return [json.dumps({"debug": {"msg": template}}) for template in templates]


# For each rule, tasks that break it and no other, then tasks that break none.
CASES = {
    "pure-when": (
        when(
            "lookup('env', 'A') == 'b'",
            "q('env', 'A') | length > 0",
            ["flag", "query('env', 'A') == []"],
            "{{ lookup('env', 'A') == 'b' }}",
            "'{{ lookup(\"env\", \"A\") }}' == 'b'",
            "items.append(1) is none",
            "table['pop']('a') == 1",
            "10 | random > 5",
            "items | shuffle | first == 1",
            "items | map('random') | first == 1",
            "now().hour < 6",
            "'%H' | strftime == '03'",
            "ansible_date_time.hour == '03'",
            "ansible_facts['date_time'].hour == '03'",
        )
        + [
            "{block: [debug: null], when: now().hour < 6}",
            "{import_tasks: fixed.yml, when: now().hour < 6}",
            "{debug: null, failed_when: now().hour < 6}",
            "{debug: null, changed_when: now().hour < 6}",
            "{debug: null, until: now().hour < 6}",
        ],
        when(
            "lookup_result == 'lookup(now())'",
            "random == now_ish",
            "item.update == item.pop",
            "10 | random(seed=inventory_hostname) > 5",
            "'%H' | strftime(0) == '03'",
            "text.startswith('a')",
            "os_family == 'Debian'",
        )
        + says("{{ lookup('env', 'A') }} {{ now() }}"),
    ),
    "silent-shell": (
        [
            "shell: id",
            "command: id",
            "raw: id",
            "script: run.sh",
            "ansible.builtin.command: {argv: [id]}",
            "local_action: shell id",
            "{shell: id, register: out, failed_when: false, when: flag}",
            "shell: echo creates",
            "shell: id  # noqa: pure-when",
            "shell: id  # noqa: silent-shell-too",
        ],
        [
            "{shell: id, changed_when: false}",
            "shell: touch /a creates=/a",
            "raw: touch /a creates=/a",
            "command: {cmd: rm /a, removes: /a}",
            "{script: run.sh, args: {creates: '{{ a }}'}}",
            "{shell: id, args: '{{ options }}'}",
            "{shell: id, module_defaults: {ansible.builtin.shell: {creates: /a}}}",
            "shell: id  # noqa: silent-shell",
            "shell: id  # why not # noqa pure-when, silent-shell",
        ],
    ),
    "self-referencing-fact": (
        [
            "set_fact: {n: '{{ n + 1 }}'}",
            "set_fact: n={{ n | default(0) }}",
            "set_fact: {n: {deep: ['{{ n.deep }}']}}",
            "set_fact: {n: '{{ vars.n }}'}",
            "set_fact: {n: '{{ hostvars[inventory_hostname][\"n\"] }}'}",
            'set_fact: {n: \'{{ lookup("vars", "n") }}\'}',
            "set_fact: {n: '{% set n = n + 1 %}{{ n }}'}",
            "{set_fact: {n: '{{ next }}'}, vars: {next: '{{ n + 1 }}'}}",
        ],
        [
            "set_fact: {n: '{{ n_old }} {{ a.n }} {{ \"n\" }} n {{ dict(n=1) }}'}",
            "set_fact: {n: '{{ m }}', k: '{{ n }}'}",
            "set_fact: {n: '{{ hostvars[other].n }}'}",
            "set_fact: {n: '{% set n = [] %}{{ n }}'}",
            "set_fact: {n: '{% for n in all %}{{ n }}{% endfor %}'}",
            "{set_fact: {n: '{{ a }}'}, vars: {a: '{{ b }}', b: '{{ a }}'}, when: n is undefined}",
        ],
    ),
    "dynamic-include": (
        ["include_tasks: '{{ os }}.yml'", "ansible.builtin.include_tasks: {file: 'a/{{ b }}'}"],
        [
            "{include_tasks: fixed.yml, vars: {a: '{{ b }}'}, loop: '{{ c }}'}",
            "include_tasks: {file: fixed.yml, apply: {become: '{{ b }}'}}",
            "include_vars: '{{ os }}.yml'",
            "import_tasks: '{{ playbook_dir }}/fixed.yml'",
        ],
    ),
    "unknown-module": (
        ["cpoy: {}", "ansible.builtin.nothing: {}", "acme.tools.saw: {}"],
        ["mine: {any: 1}", "acme.tools.hammer: {}", "greet: {name: a}", "action: '{{ a }} b=c'"],
    ),
    "unsupported-plugin": (
        ["direct: {}", "{ping: null, connection: winrm}", "{ping: null, become_method: runas}"],
        [
            "{ping: null, connection: local, become_method: su}",
            "{ping: null, connection: '{{ c }}'}",
        ],
    ),
    "missing-collection": (
        ["no.such.module: {}", "{saw: {}, collections: [no.such]}"]
        + says("{{ 1 | no.such.filter }}", "{{ lookup('no.such.lookup') }}"),
        ["community.general.timezone: {name: UTC}"],
    ),
    "unknown-parameter": (
        [
            "file: {path: /a, mdoe: '0644'}",
            "file: {path: /a, mdoe: '{{ m | default(omit) }}'}",
            "file: path=/a colour={{ c }}",
            "{file: {path: /a}, args: {colour: red}}",
            "template: {src: good.j2, dest: /a, colour: red}",
            "package: {name: a, colour: red}",
            "greet: {name: a, colour: red}",
        ],
        [
            "file: {dest: /a, retired: '{{ r | default(omit) }}'}",
            "package: {name: a, update_cache: true, enablerepo: b, use: auto}",
            "package: {name: a, use: homebrew, path: /b}",
            "service: {daemon_reload: true}",
            "add_host: {name: a, anything: b}",
        ],
    ),
    "invalid-parameter": (
        [
            "file: {path: /a, state: there}",
            "file: {path: /a, recurse: perhaps}",
            "package: {name: a, state: there}",
            "copy: {src: run.sh, content: a, dest: /a}",
            "ping: just words",
        ],
        [
            "file: {path: /a, state: '{{ s }}', recurse: 'yes'}",
            "copy: {src: '{{ s | default(omit) }}', content: a, dest: /a}",
        ],
    ),
    "missing-parameter": (
        [
            "file: {state: absent}",
            "template: {src: good.j2}",
            "copy: {dest: /a}",
            "service: {state: started}",
            "pip: {state: present}",
            "{command: {chdir: /}, changed_when: false}",
            "greet: {}",
        ],
        [
            "file: '{{ options }}'",
            "{file: {state: absent}, args: '{{ options }}'}",
            "{file: {state: absent}, module_defaults: {file: {path: /a}}}",
        ],
    ),
    "unknown-filter": (
        says("{{ a | uper }}", "{{ a | nope if b else c }}", "{{ a | map('nope') }}")
        + when("a | changed")
        + ["{debug: null, vars: {a: ['{{ b | nope }}']}}", "debug: {var: a | nope}"],
        says(
            "{{ a | shout | whisper }}",
            "{{ a | ansible.builtin.upper }}",
            "{{ a | map(attribute='b') }}",
        )
        + ["debug: {msg: !unsafe '{{ a | nope }}'}"],
    ),
    "unknown-test": (
        when("a is defnied")
        + says("{{ a | select('nope') }}", "{{ a | rejectattr('b', 'nope') }}")
        + ["assert: {that: [a is nope]}"],
        when("a is loud") + says("{{ a | selectattr('nope') }}", "{{ a | select('==', 1) }}"),
    ),
    "unknown-lookup": (
        says("{{ lookup('nope') }}") + ["{debug: null, with_nope: [a]}"],
        says("{{ lookup('vault_door') }}", "{{ lookup(name) }}"),
    ),
    "template-syntax": (
        says("{{ a", "{% if a %}", "{{ a | replace }}", "{{ a | join(colour=1) }}")
        + when("a ==", "1 == 2,")
        + ["{name: '{{ }}', debug: null}"],
        says("{% raw %}{{ $a }}{% endraw %}", "{{ a | replace(*b) }}")
        + [
            "template: {src: other.j2, dest: /a, variable_start_string: '[[', "
            "variable_end_string: ']]'}",
            "template: {src: go.tmpl, dest: /a, engine: go}",
        ],
    ),
    "missing-handler": (
        ["{debug: null, notify: restrat}", "{block: [debug: null], notify: [web, reload]}"],
        ["{debug: null, notify: [restart, web, reload sshd now, '{{ any }}']}"],
    ),
    "missing-file": (
        [
            "template: {src: no.j2, dest: /a}",
            "template: {src: '{{ playbook_dir }}/no.j2', dest: /a}",
            "copy: src=no.txt dest=/a",
            "unarchive: {src: no.tar, dest: /a}",
            "script: no.sh {{ a }} creates=/a",
            "include_vars: no.yml",
            "include_tasks: no.yml",
            "import_tasks: no.yml",
        ]
        + says("{{ lookup('file', 'no.txt') }}"),
        [
            "template: {src: good.j2, dest: /a}",
            "template: {src: '{{ a }}.j2', dest: /a}",
            "copy: {src: no.txt, dest: /a, remote_src: true}",
            "copy: {src: fetched.txt, dest: /a}",
            "unarchive: {src: no.tar, dest: /a, copy: false}",
            "assemble: {src: no, dest: /a}",
            "include_vars: good.yml",
            "{include_vars: no.yml, ignore_errors: true}",
        ]
        + says("{{ lookup('file', 'no.txt', errors='ignore') }}"),
    ),
    "missing-role": (["import_role: {name: no_such}", "include_role: {name: no_such}"], []),
    "task-order": (
        ["{debug: null, after: nothing}", "{name: me, debug: null, before: me}"],
        ["{name: one, debug: null, after: two}", "{name: two, debug: null}"],
    ),
    "invalid-syntax": (
        [
            "{debug: null, wehn: flag}",
            "{debug: null, ping: null}",
            "just text",
            "{debug: null, become: perhaps}",
            "{debug: null, loop: items}",
            "meta: flush",
            "include: fixed.yml",
            "set_fact: {a-b: 1}",
        ],
        [
            "{debug: null, become: '{{ b }}', with_items: one}",
            "meta: flush_handlers",
            "{block: [{debug: null, become: null}], become: true}",
        ],
    ),
    "ansible-2.19": (
        when(
            "text",
            "inventory_hostname",
            "done.stdout",
            "groups['web']",
            "items | length",
            "a | default('')",
            "a is defined and 'a > 1'",
            "a is contains 'b' ~ 'c'",
            "a | regex_search('b')",
            "text.find('a')",
            "{{ a }} == 1",
            "1 + {{ a }} == 2",
            "",
            1,
            [{'a == "b': 'c"'}],
        )
        + says("{{ range(3) }}", "{{ [range(3)] }}")
        + [
            "assert: {that: [a | int]}",
            "debug: {var: 'a[{{ b }}]'}",
            "{debug: {msg: '{{ item.a }}'}, loop: [a: '{{ omit }}']}",
        ],
        when(
            "flag",
            "later",
            "unknown",
            "settings.stdout",
            "not text",
            "text and flag",
            "items | length > 0",
            "a | default(false)",
            "a | default('') | bool",
            "{{ flag }}",
            "'{{ text }}' == 'abc'",
            True,
        )
        + says("{{ range(3) | list }}", "{% for a in range(3) %}{% endfor %}")
        + ["{debug: {msg: '{{ item.a | default(omit) }}'}, loop: [a: '{{ omit }}']}"],
    ),
}


def findings_by_task(project, tasks, code):
    for name, text in FILES.items():
        project.write(name, text)
    project.write("site.yml", PLAY + "".join(f"    - {task}\n" for task in tasks))
    found = json.loads(project.run("lint", "site.yml", "--format", "json", code=code).out)
    assert all(item["reason"] and item["fix"] and item["file"] == "site.yml" for item in found)
    return [(tasks[item["line"] - PLAY.count("\n") - 1], item["rule"]) for item in found]


@pytest.mark.parametrize("rule", CASES)
def test_rule_fires(project, rule):
    tasks = CASES[rule][0]
    assert findings_by_task(project, tasks, 2) == [(task, rule) for task in tasks]


@pytest.mark.parametrize("rule", CASES)
def test_rule_stays_quiet(project, rule):
    assert findings_by_task(project, CASES[rule][1], None) == []


def test_every_rule_has_cases_and_is_documented(project):
    names = {line.split()[0] for line in project.run("lint", "--list-rules").out.splitlines()}
    assert names == {*CASES, "role-complexity", "unchecked-import", "unshardable"}
    page = (ROOT / "docs/guardrails.md").read_text()
    assert all(f"| `{name}` |" in page for name in names)
