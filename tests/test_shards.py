"""`muster play --shard`: who runs where, and what is refused."""

import textwrap

import pytest

HOSTS = [f"h{number:02}" for number in range(20)]
REFUSAL = "cannot be split into shards: "
MARK = "- {shell: 'echo >>ran-{{ inventory_hostname }}'}"


@pytest.fixture
def play(project):
    lines = [f"{host} port={8000 + number}" for number, host in enumerate(HOSTS)]
    lines[0] += " weight=5"
    settings = "[all:vars]\nansible_connection=local\nurl='{{ inventory_hostname }}:{{ port }}'"
    project.write("hosts", "\n".join(["[web]", *lines, settings]))

    def play(tasks, *flags, head="hosts: web", shard="1/3", code=0, **options):
        body = textwrap.indent(textwrap.dedent(tasks).strip(), "  ")
        project.write("site.yml", f"- {head}\n  gather_facts: false\n  tasks:\n{body}\n")
        flags = ["-i", "hosts", f"--shard={shard}", *flags]
        return project.run("play", "site.yml", *flags, code=code, **options).text

    return play


def marks(project):
    return {path.name[4:]: path.read_text() for path in project.folder.glob("ran-*")}


def test_each_host_is_in_one_shard_and_the_inventory_stays_whole(play, project):
    tasks = """
        - set_fact: {mine: "{{ port + 1 }}"}
        - assert:
            that:
            - groups.web | length == 20 and ansible_play_hosts_all == groups.web
            - groups.web | map('extract', hostvars, 'url') | last == 'h19:8019'
            - groups.web | map('extract', hostvars) | map(attribute='port') | sum == 160190
            - hostvars.h00.weight == 5 and hostvars.h01.weight | default(1) == 1
            - hostvars['h02'].ansible_host | default('none') == 'none'
            - hostvars[inventory_hostname].mine == port + 1
          run_once: false
        """
    sizes = []
    for number in (1, 2, 3):
        play(textwrap.dedent(tasks) + MARK, shard=f"{number}/3")
        sizes.append(len(marks(project)))
    assert marks(project) == dict.fromkeys(HOSTS, "\n") and 0 < sizes[0] < sizes[1] < 20


def test_all_that_needs_every_host_is_refused_by_line_before_anything_runs(play, project):
    project.write("peers.j2", "\n{{ hostvars[groups.web[0]].ansible_default_ipv4.address }}")
    project.write("included.yml", "- {ping: , throttle: 1}")
    cases = {
        "- {ping: , run_once: true}": "run_once",
        "- {block: [ping: ], any_errors_fatal: '{{ x }}'}": "any_errors_fatal",
        "- {setup: , delegate_to: h00, delegate_facts: true}": "delegate_facts",
        "- add_host: {name: x}": "add_host",
        "- ansible.builtin.group_by: {key: x}": "group_by",
        "- set_stats: {data: {a: 1}}": "set_stats",
        "- meta: end_play": "end_play",
        "- debug: {var: ansible_play_hosts}": "ansible_play_hosts",
    }
    reads = {
        "hostvars.h00.result.rc": "result",
        "hostvars[item]['ansible_facts'].os": "ansible_facts",
        "hostvars[item]['ansible_' + interface]": "ansible_",
        "hostvars[item].get('port')": "port",
        "groups.web | map('extract', hostvars, ['ansible_eth0', 'mtu'])": "ansible_eth0",
    }
    reading = {
        f'- debug: {{var: "{text}"}}': f"hostvars reads '{name}'" for text, name in reads.items()
    }
    for group in (cases, reading):
        setting = ["- {set_fact: {port: 1}, register: result}", MARK]
        output = play("\n".join([*group, *setting]), code=4)
        for line, name in enumerate(group.values(), 4):
            assert f"site.yml:{line}: {name}" in output
    output = play(
        f"{MARK}\n- template: {{src: peers.j2, dest: x}}\n- include_tasks: included.yml", code=4
    )
    assert "peers.j2:2: hostvars reads 'ansible_default_ipv4'" in output
    assert "included.yml:1: throttle" in output
    for keyword in ("serial", "max_fail_percentage"):
        assert f"site.yml:2: {keyword}" in play(MARK, head=f"hosts: web\n  {keyword}: 10", code=4)
    assert "site.yml:1: a play on localhost" in play(MARK, head="hosts: localhost", code=4)
    assert REFUSAL + "the setting SERIAL" in play(MARK, "--serial=2", code=4)
    assert "from 1/8 to 8/8" in play(MARK, shard="0/3", code=5)
    assert not marks(project)


@pytest.mark.parametrize(
    "included, fault",
    [
        ("- {ping: , run_once: true}", "late.yml:1: run_once"),
        ("- debug: {msg: '{{ play_hosts | default([]) }}'}", "play_hosts"),
        ("- debug: {var: \"groups.web | map('extract', hostvars, 'fact')\"}", "reads 'fact' of h"),
        ("- {debug: {msg: '{{ hostvars | to_json }}'}, ignore_errors: true}", "hostvars reads"),
        ("- debug: {var: \"groups.web | map('extract', hostvars, 'port')\"}", "reads 'port' of h"),
    ],
)
def test_what_shows_only_in_the_run_ends_it(play, project, included, fault):
    project.write("late.yml", included)
    output = play("- include_tasks: '{{ file }}'\n" + MARK, "-e", "file=late.yml", code=None)
    assert REFUSAL in output and fault in output and not marks(project)


def test_a_task_cannot_hide_a_variable_that_other_shards_read(play, project):
    project.write("more.yml", "port: 1")
    output = play("- include_vars: more.yml\n- debug: {var: hostvars.h00.port}", code=1)
    assert "site.yml:4: it sets 'port'" in output
    play("- include_vars: more.yml")


def test_a_plan_with_shards_or_a_job_is_for_the_operator(plans):
    step = {"name": "a", "executor": "playbook", "spec": {"playbook": "site.yml", "shards": 2}}
    plans.write([step | {"job": {"image": "a", "workspace": {"size": "1Gi"}, "imag": 1}}])
    output = plans.apply(code=2).text
    for words in ("shards is for `muster op", "job is for `muster op", "one workspace", "'imag'"):
        assert words in output
