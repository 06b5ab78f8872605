"""Precedence, roles, includes and what hosts may say."""

import json

import pytest

# Lowest first. Each case defines `x` at one level and all those below it.
LEVELS = (
    "defaults inventory_group group_vars inventory_host host_vars play vars_file role_vars "
    "block task include_vars set_fact role_param include_param extra"
).split()


def test_every_level_of_precedence(project):
    def at(level):
        return json.dumps({f"up_to_{top}": level for top in LEVELS[LEVELS.index(level) :]})

    inventory = f"all: {{vars: {at('inventory_group')}, hosts: {{h: {at('inventory_host')}}}}}"
    project.write("hosts.yml", inventory)
    for path, level in {
        "group_vars/all.yml": "group_vars",
        "host_vars/h.yml": "host_vars",
        "file.yml": "vars_file",
        "included.yml": "include_vars",
        "roles/r/defaults/main.yml": "defaults",
        "roles/r/vars/main.yml": "role_vars",
    }.items():
        project.write(path, at(level))
    project.write(
        "roles/r/tasks/main.yml",
        f"""
        - include_vars: included.yml
        - set_fact: {at("set_fact")}
        - {{include_tasks: show.yml, vars: {at("include_param")}}}
        """,
    )
    shown = " ".join(f"{{{{ up_to_{level} }}}}" for level in LEVELS)
    project.write(
        "roles/r/tasks/show.yml",
        f'- {{vars: {at("block")}, block: [{{debug: {{msg: "{shown}"}}, vars: {at("task")}}}]}}',
    )
    run = project.play(
        f"""
        - hosts: h
          gather_facts: false
          vars: {at("play")}
          vars_files: [file.yml]
          roles: [{{role: r, {at("role_param")[1:]}]
        """,
        "-ihosts.yml",
        "-e",
        at("extra"),
    )
    assert run.messages == [" ".join(LEVELS)]


def role(project, name, tasks, **parts):
    for part, text in {"tasks": tasks, **parts}.items():
        project.write(f"roles/{name}/{part}/main.yml", text)


def test_dependencies_run_once_for_each_set_of_parameters(project):
    role(project, "base", '- debug: {msg: "base {{ n }}"}', defaults="n: 0")
    role(project, "one", "- debug: {msg: one}", meta="dependencies: [base]")
    role(project, "two", "- debug: {msg: two}", meta="dependencies: [base, {role: base, n: 2}]")
    run = project.play("- {hosts: localhost, gather_facts: false, roles: [one, two, one]}")
    assert run.messages == ["base 0", "one", "base 2", "two"]


def test_a_handler_sees_its_own_role(project):
    for name in ("one", "two"):
        role(
            project,
            name,
            f"- {{assert: {{that: true, quiet: true}}, changed_when: true, notify: '{name} : h'}}",
            handlers='- {name: h, debug: {msg: "{{ role_name }} {{ own }}"}}',
            vars=f"own: {name}",
        )
    run = project.play("- {hosts: localhost, gather_facts: false, roles: [one, two]}")
    assert run.messages == ["one one", "two two"]


def test_only_a_public_include_shows_its_variables(project):
    role(project, "r", "- meta: end_role\n- fail:", defaults="seen: true")
    run = project.tasks(
        """
        - include_role: {name: r}
        - debug: {msg: "{{ seen | default('hidden') }}!"}
        - include_role: {name: r, public: true}
        - debug: {msg: "{{ seen }}!"}
        """
    )
    assert run.messages == ["hidden!", "True!"]


def test_an_import_passes_keywords_on_and_an_include_only_applies_them(project):
    project.write("two.yml", '- set_fact: {done: true}\n- debug: {msg: "{{ how }}"}')
    tasks = """
        - {import_tasks: two.yml, when: done is undefined, vars: {how: imported}, tags: t}
        - {include_tasks: two.yml, vars: {how: included}, tags: t}
        - {include_tasks: {file: two.yml, apply: {tags: t}}, vars: {how: applied}, tags: t}
        """
    assert project.tasks(tasks).messages == ["included", "applied"]
    assert project.tasks(tasks, "-t", "t").messages == ["applied"]


def test_each_host_keeps_the_order_of_its_own_includes(project):
    project.write("say.yml", '- debug: {msg: "{{ inventory_hostname }}{{ item }}"}')
    run = project.play(
        """
        - hosts: all
          gather_facts: false
          tasks:
            - include_tasks: say.yml
              loop: "{{ [2] if inventory_hostname == 'a' else [1, 2] }}"
        """,
        "-ia,b,",
    )
    assert run.messages == ["a2", "b1", "b2"]


def test_roles_and_playbooks_in_a_collection(project):
    home = "collections/ansible_collections/acme/tools"
    project.write(f"{home}/roles/outer/tasks/main.yml", "- include_role: {name: inner}")
    project.write(f"{home}/roles/inner/tasks/main.yml", '- debug: {msg: "{{ ansible_role_name }}"}')
    project.write(f"{home}/playbooks/go.yml", "- {hosts: localhost, roles: [outer]}")
    env = {"ANSIBLE_COLLECTIONS_PATH": "collections", "ANSIBLE_GATHERING": "explicit"}
    assert project.run("play", "acme.tools.go", env=env).messages == ["acme.tools.inner"]


def test_argument_specs(project):
    role(project, "r", "- debug: {msg: ran}")
    project.write(
        "roles/r/meta/argument_specs.yml",
        """
        argument_specs:
          main:
            options:
              port: {type: int, required: true}
              tls: {type: dict, options: {mode: {choices: [strict, lax]}}}
        """,
    )
    playbook = "- {hosts: localhost, gather_facts: false, roles: [r]}"
    assert project.play(playbook, "-e", "port=1").messages == ["ran"]
    run = project.play(playbook, "-e", '{"tls": {"mode": "off"}}', code=2)
    assert "missing required arguments: port" in run.out
    assert "value of mode must be one of: strict, lax, got: off found in tls" in run.out


def test_ways_to_write_arguments(project):
    run = project.tasks(
        """
        - module_defaults: {debug: {msg: default}}
          vars: {whole: {msg: templated}, module: debug}
          block:
            - debug: msg="key value"
            - action: debug msg=action
            - action: {module: debug, msg: mapping}
            - action: "{{ module }} msg=chosen"
            - {debug: , args: {msg: args}}
            - debug: "{{ whole }}"
            - debug:
            - debug: {msg: "{{ omit }}"}
            - {debug: {msg: "{{ omit }}"}, args: {msg: args}}
        """
    )
    given = "key value,action,mapping,chosen,args,templated,default".split(",")
    assert run.messages == given + ["Hello world!"] * 2


def test_environment_adds_up(project):
    run = project.tasks(
        """
        - environment: {A: outer, B: outer}
          block: [{shell: echo $A $B, environment: {B: "{{ 1 + 1 }}"}, register: echoed}]
        - debug: {msg: "{{ echoed.stdout }}"}
        """
    )
    assert run.messages == ["outer 2"]


def test_what_a_host_says_stays_text(project):
    project.write("facts/evil.fact", '{"x": "{{ 6 * 7 }}"}')
    run = project.tasks(
        """
        - {command: cat facts/evil.fact, register: read}
        - setup: {fact_path: "{{ playbook_dir }}/facts", gather_subset: "!all"}
        - set_fact: {copied: "{{ (read.stdout | from_json).x }}"}
        - {add_host: {name: new, carried: "{{ copied }}"}}
        - debug: {msg: "{{ copied }} {{ ansible_local.evil.x }} {{ hostvars.new.carried }}"}
        - {debug: , when: "{{ copied }}", ignore_errors: true}
        """
    )
    assert run.messages == [" ".join(["{{ 6 * 7 }}"] * 3)]
    assert run.recap()["ignored"] == 1


def test_fact_cache_outlives_the_run_and_cannot_redirect_a_host(project):
    env = {"ANSIBLE_CACHE_PLUGIN": "jsonfile", "ANSIBLE_CACHE_PLUGIN_CONNECTION": "cache"}
    project.tasks("- set_fact: {kept: 1, ansible_user: other, cacheable: true}", env=env)
    show = """- debug: {msg: "{{ kept | default('gone') }} {{ ansible_user | default('none') }}"}"""
    assert project.tasks(show, env=env).messages == ["1 none"]
    assert project.tasks(show, "--flush-cache", env=env).messages == ["gone none"]


def test_groups_made_in_a_run(project):
    run = project.play(
        """
        - hosts: localhost
          gather_facts: false
          tasks: [{add_host: {name: "n{{ item }}:2222", groups: new}, loop: [1, 2]}]
        - hosts: new
          gather_facts: false
          tasks: [group_by: {key: "is {{ inventory_hostname }}", parents: sorted}]
        - hosts: is-n2
          gather_facts: false
          tasks: [debug: {msg: "{{ group_names | join(' ') }} {{ ansible_port }}"}]
        """
    )
    assert run.messages == ["is-n2 new sorted 2222"]


def test_include_vars_from_a_folder(project):
    project.write("vars/all/a.yml", "{x: a, y: a}")
    project.write("vars/all/sub/b.yml", "{x: b}")
    project.write("vars/all/skipped.yml", "{y: skipped}")
    run = project.tasks(
        """
        - include_vars: {dir: vars/all, ignore_files: [skipped.yml], name: read}
        - debug: {msg: "{{ read.x }}{{ read.y }}"}
        """
    )
    assert run.messages == ["ba"]


@pytest.mark.parametrize("behaviour, keys", [("replace", "b"), ("merge", "ab")])
def test_hash_behaviour(project, behaviour, keys):
    tasks = '- {vars: {d: {a: 1}}, block: [{debug: {msg: "{{ d | join }}"}, vars: {d: {b: 2}}}]}'
    assert project.tasks(tasks, env={"ANSIBLE_HASH_BEHAVIOUR": behaviour}).messages == [keys]


def test_all_variables_as_a_result_include_hostvars(project):
    project.tasks(
        """
        - set_fact: {everything: "{{ vars }}"}
        - assert: {that: everything.hostvars is mapping}
        """
    )
