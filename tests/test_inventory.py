"""Inventory sources, variables and patterns, through `muster inventory`."""

import json
import tomllib

import pytest

from harness import ANSIBLE_BIN

only_muster = pytest.mark.skipif(bool(ANSIBLE_BIN), reason="muster says more than Ansible")


def listing(project, *arguments, **options):
    return json.loads(project.run("inventory", "--list", *arguments, **options).out)


def hostvars(project, *arguments, **options):
    return listing(project, *arguments, **options)["_meta"]["hostvars"]


def test_ini_values_are_python_literals(project):
    project.write(
        "hosts",
        r"""
        a i=1 s="x y" q='"1"' l=[1,2] d="{'k': (1,)}" t=True u=true h=0x10 z=010 f=1.10 e= # note
        [all:vars]
        none = None
        number = 5 # note
        text = five # note
        joined = "a" 'b\n'
        address = 127.0.0.1
        """,
    )
    assert hostvars(project, "-i", "hosts")["a"] == {
        **{"i": 1, "s": "x y", "q": "1", "l": [1, 2], "d": {"k": [1]}, "t": True, "u": "true"},
        **{"h": 16, "z": "010", "f": 1.1, "e": "", "none": None, "number": 5},
        **{"text": "five # note", "joined": "ab\n", "address": "127.0.0.1"},
    }


def test_ranges_ports_and_children(project):
    project.write(
        "hosts",
        """
        [top:children]
        late
        web
        [web]
        w[08:10].[a:b]:2222
        s[1:5:2]
        [::1]:2200
        [late]
        """,
    )
    found = listing(project, "-i", "hosts")
    assert found["top"] == {"children": ["web", "late"]}
    assert found["web"]["hosts"] == "w08.a w08.b w09.a w09.b w10.a w10.b s1 s3 s5 ::1".split()
    assert found["_meta"]["hostvars"]["w10.b"] == {"ansible_port": 2222}
    assert found["_meta"]["hostvars"]["::1"] == {"ansible_port": 2200}


SAME_INVENTORY = {
    "hosts.ini": "solo\n[web]\nw[1:2] n=1\n[web:vars]\nv=x\n[site:children]\nweb\n",
    "hosts.yml": """
        ungrouped: {hosts: solo}
        site:
          children:
            web: {hosts: {"w[1:2]": {n: 1}}, vars: {v: x}}
        """,
    "hosts.toml": """
        [ungrouped.hosts]
        solo = {}
        [web]
        hosts."w[1:2]".n = 1
        vars = {v = 'x'}
        [site]
        children = ["web"]
        """,
    "hosts.sh": """\
        #!/bin/sh
        case "$*" in
        --list) echo '{"ungrouped": ["solo"], "site": {"children": ["web"]},
                       "web": {"hosts": ["w1", "w2"], "vars": {"v": "x"}}}' ;;
        "--host w"?) echo '{"n": 1}' ;;
        *) echo '{}' ;;
        esac
        """,
}


@pytest.mark.parametrize("name", SAME_INVENTORY)
def test_formats_agree(project, name):
    project.write(name, SAME_INVENTORY[name], mode=0o755 if name.endswith(".sh") else 0o644)
    variables = {"n": 1, "v": "x"}
    assert listing(project, "-i", name) == {
        "_meta": {"hostvars": {"w1": variables, "w2": variables}, "profile": "inventory_legacy"},
        "all": {"children": ["ungrouped", "site"]},
        "site": {"children": ["web"]},
        "ungrouped": {"hosts": ["solo"]},
        "web": {"hosts": ["w1", "w2"]},
    }


def test_each_level_overrides_those_below(project):
    levels = ["all", "parent", "child", "urgent", "inv/group_vars/all", "group_vars/all"]
    levels += ["inv/group_vars/parent", "inv/group_vars/child/b", "group_vars/parent", "host"]
    levels += ["inv/host_vars/h", "host_vars/h"]
    at = {level: {f"v{i}": level for i in range(n, len(levels))} for n, level in enumerate(levels)}
    for level in levels:
        if "/" in level:
            project.write(f"{level}.yml", json.dumps(at[level]))
    children = {
        "child": {"hosts": {"h": at["host"]}, "vars": at["child"]},
        "a_first": {"hosts": "h", "vars": at["urgent"] | {"ansible_group_priority": 2}},
    }
    tree = {"all": {"vars": at["all"]}, "parent": {"vars": at["parent"], "children": children}}
    project.write("inv/hosts.yml", json.dumps(tree))
    assert hostvars(project, "-i", "inv")["h"] == {f"v{n}": name for n, name in enumerate(levels)}


def test_hash_behaviour_merge(project):
    project.write("hosts", "[g]\nh d=\"{'a': 1}\"\n")
    project.write("group_vars/all", "d: {a: 0, b: 2}")
    merged = hostvars(project, "-i", "hosts", env={"ANSIBLE_HASH_BEHAVIOUR": "merge"})
    assert merged["h"] == {"d": {"a": 1, "b": 2}}


def test_variable_files_of_hosts_outside_the_limit_are_not_read(project):
    project.write("hosts", "[open]\na x=1\n[shut]\nb\n")
    project.write("group_vars/shut.yml", "$ANSIBLE_VAULT;1.1;AES256\n00\n")
    assert hostvars(project, "-i", "hosts", "-l", "open") == {"a": {"x": 1}}
    assert project.run("inventory", "--list", "-i", "hosts", code=None).code != 0


def test_folder_skips_ignored_names(project):
    for name in ["b", "sub/a.ini", ".hidden", "c.bak", "d~", "notes.md", "skipped_one"]:
        project.write(f"inv/{name}", f"from_{name.replace('/', '_').strip('~')}\n")
    found = listing(project, "-i", "inv", env={"ANSIBLE_INVENTORY_IGNORE_REGEX": "^skip"})
    assert found["ungrouped"]["hosts"] == ["from_b", "from_sub_a.ini"]


def test_host_lists(project):
    assert hostvars(project, "-i", "a:2222, b") == {"a": {"ansible_port": 2222}}
    ranges = listing(
        project, "-i", "h[1:2],", env={"ANSIBLE_INVENTORY_ENABLED": "advanced_host_list"}
    )
    assert ranges["ungrouped"]["hosts"] == ["h1", "h2"]


def test_constructed(project):
    project.write("inv/1", "a os=deb-12 tags=\"{'k': 'v', 'e': ''}\" n=1\nb os= n=2\n")
    project.write("group_vars/all.yml", "missing: beside the playbook")
    project.write(
        "inv/2.yml",
        """
        plugin: ansible.builtin.constructed
        compose: {double: n * 2, skipped: missing}
        groups: {big: double > 2}
        keyed_groups:
          - {key: os, prefix: os, default_value: none, parent_group: systems}
          - {key: tags, trailing_separator: false}
          - {key: "group_names | intersect(['big'])", prefix: unseen}
        """,
    )
    found = listing(project, "-i", "inv")
    assert found["all"]["children"] == ["ungrouped", "systems", "_k_v", "_e", "big"]
    assert found["systems"] == {"children": ["os_deb_12", "os_none"]}
    assert found["big"] == {"hosts": ["b"]}
    assert hostvars(project, "-i", "inv", "--export")["b"] == {"double": 4, "n": 2, "os": ""}


def test_generator(project):
    project.write(
        "hosts.yml",
        """
        plugin: generator
        layers: {app: [x, y], stage: [dev, prod]}
        hosts:
          name: "{{ app }}_{{ stage }}"
          parents: [{name: "{{ stage }}", vars: {level: "{{ stage }}"}, parents: [{name: top}]}]
        """,
    )
    found = listing(project, "-i", "hosts.yml")
    assert found["prod"] == {"hosts": ["x_prod", "y_prod"]}
    assert found["top"] == {"children": ["dev", "prod"]}


PATTERNS = {
    "web:db": "w1 w2 w3 d1",
    "web,&edge": "w1 w3",
    "all:!edge": "w2 d1 ::2",
    "!web": "d1 ::2",
    "w*": "w1 w2 w3",
    "~[wd]1$": "w1 d1",
    "web[0]": "w1",
    "web[-1]": "w3",
    "web[1:]": "w2 w3",
    "web[0:1] d1": "w1 w2 d1",
    "web[:1],d1": "d1",
    ",,": "w1 w2 w3 d1 ::2",
    "::2": "::2",
    "@chosen": "w2 d1",
}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_patterns(project, pattern):
    project.write("hosts", "[web]\nw[1:3]\n[db]\nd1\n[edge]\nw3\nw1\n[six]\n::2\n[all:vars]\nv=1\n")
    project.write("chosen", "w2\r\n\r\n db \r\n")
    assert set(hostvars(project, "-i", "hosts", "-l", pattern)) == set(PATTERNS[pattern].split())


def test_pattern_mismatch(project):
    arguments = ["inventory", "--list", "-i", "a,", "-l", "nope"]
    assert "Could not match supplied host pattern, ignoring: nope" in project.run(*arguments).err
    project.run(*arguments, env={"ANSIBLE_HOST_PATTERN_MISMATCH": "error"}, code=1)
    assert project.run(*arguments, env={"ANSIBLE_HOST_PATTERN_MISMATCH": "ignore"}).err == ""


def test_implicit_localhost(project):
    project.write("group_vars/all.yml", "shared: 1")
    found = json.loads(project.run("inventory", "--host", "localhost", "-i", "a,").out)
    assert (found["ansible_connection"], found["shared"]) == ("local", 1)
    assert listing(project, "-i", "a,")["ungrouped"] == {"hosts": ["a"]}


def test_group_names_can_be_made_valid(project):
    project.write("hosts", "[1a-b]\nh\n")
    assert "but not replaced" in project.run("inventory", "--list", "-i", "hosts").err
    found = listing(
        project, "-i", "hosts", env={"ANSIBLE_TRANSFORM_INVALID_GROUP_CHARS": "silently"}
    )
    assert found["_a_b"] == {"hosts": ["h"]}


def test_graph_yaml_and_export(project):
    project.write("hosts", "[web]\nw n=1\n[web:vars]\nv=[1]\n[site:children]\nweb\n")
    assert project.run(
        "inventory", "-i", "hosts", "--graph", "site", "--vars"
    ).out.splitlines() == [
        "@site:",
        "  |--@web:",
        "  |  |--w",
        "  |  |  |--{n = 1}",
        "  |  |  |--{v = [1]}",
        "  |  |--{v = [1]}",
    ]
    project.run("inventory", "-i", "hosts", "--list", "--yaml", "--export", "--output", "out.yml")
    exported = listing(project, "-i", "out.yml", "--export")
    assert exported == listing(project, "-i", "hosts", "--export")
    assert exported["web"] == {"hosts": ["w"], "vars": {"v": [1]}}


def test_output_keeps_a_hard_link(project):
    (project.folder / "link").hardlink_to(project.write("out", "old"))
    project.run("inventory", "-i", "web1,", "--list", "--output", "out")
    assert "web1" in (project.folder / "link").read_text()


def test_unsafe_text_stays_marked(project):
    project.write("hosts.yml", "all: {hosts: {h: {a: !unsafe '{{ x }}', b: '{{ y }}'}}}")
    assert hostvars(project, "-i", "hosts.yml")["h"] == {
        "a": {"__ansible_unsafe": "{{ x }}"},
        "b": "{{ y }}",
    }


def test_extra_vars(project):
    project.write("more.yml", "c: [3]\na: 0")
    extra = ["-e", "@more.yml", "-e", "a=1 s='x y'", "-e", '{"b": 2}']
    assert hostvars(project, "-i", "h,", *extra)["h"] == {"a": "1", "b": 2, "c": [3], "s": "x y"}
    project.run("inventory", "--list", "-i", "h,", "-e", "[1]", code=5)


@only_muster
def test_toml_output_reads_back(project):
    project.write("hosts", "[web]\nw.1 n=1 d=\"{'k': ['a\\n', 1.5, {'x': True}]}\"\n")
    text = project.run("inventory", "-i", "hosts", "--list", "--toml").out
    variables = {"n": 1, "d": {"k": ["a\n", 1.5, {"x": True}]}}
    assert tomllib.loads(text) == {"web": {"hosts": {"w.1": variables}}}


BROKEN = [
    ("h.ini", "[a]\nh x\n", 2, "Expected key=value host variable assignment, got: x"),
    ("h.ini", "[a b]\n", 1, "Invalid section entry: '[a b]'"),
    ("h.ini", "[a:kids]\n", 1, "has unknown type: kids"),
    ("h.ini", "h\n[a:vars]\n", 2, "not valid for undefined group 'a'"),
    ("h.ini", "[a:children]\n\nb\n", 3, "includes undefined group 'b'"),
    ("h.ini", "[a:children]\nb\n[b:children]\nc\n[c:children]\na\n", 6, "a -> b -> c -> a"),
    ("h.ini", "h[1:999999999]\n", 1, "more than 1000000 hosts"),
    ("h.ini", "h[01:100]\n", 1, "equal-length"),
    ("h.ini", "h a='\n", 1, "No closing quotation"),
    ("h.yml", "a:\n  hosts: [h]\n", 2, 'Invalid "hosts" entry for "a" group'),
    ("h.yml", "a:\n  hosts:\n    1:\n", 3, "must be a string"),
    ("h.toml", "[a]\nx = 1\nx = 2\n", 3, "'x' is already defined, on line 2"),
    ("h.yml", "\nplugin: some.cloud.hosts\n", 2, "does not have the inventory plugin"),
]


@only_muster
@pytest.mark.parametrize("name, text, line, cause", BROKEN)
def test_errors_name_file_line_and_cause(project, name, text, line, cause):
    project.write(name, text)
    strict = {"ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED": "1"}
    run = project.run("inventory", "--list", "-i", name, env=strict, code=1)
    assert cause in run.err
    assert f"{name}:{line}" in run.err


def test_unparsed_sources(project):
    project.write("failing", "#!/bin/sh\necho no token >&2; exit 3 # '\n", mode=0o755)
    arguments = ["inventory", "--list", "-i", "failing"]
    run = project.run(*arguments)
    assert "no token" in run.err
    assert "No inventory was parsed, only implicit localhost is available" in run.err
    project.run(*arguments, env={"ANSIBLE_INVENTORY_UNPARSED_FAILED": "1"}, code=1)
    project.run(*arguments, "-i", "h,", env={"ANSIBLE_INVENTORY_UNPARSED_FAILED": "1"})


def test_localhost_keeps_its_facts_when_it_is_added(project):
    run = project.play(
        """
        - hosts: 127.0.0.1
          gather_facts: false
          tasks:
            - set_fact: {kept: "{{ inventory_hostname }}"}
            - add_host: {name: 127.0.0.1, groups: added, more: 2}
        - hosts: added
          gather_facts: false
          tasks:
            - meta: refresh_inventory
            - debug: {msg: "{{ kept }} {{ more }} {{ group_names }}"}
        """
    )
    assert run.messages == ["127.0.0.1 2 ['added']"]


def test_a_loop_of_add_host_sees_the_groups_as_they_were(project):
    run = project.tasks(
        """
        - add_host: {name: "h{{ item }}", groups: web}
          loop: [1, 2, 3]
          when: "'web' not in groups"
        - debug: {msg: "{{ groups.web | join }} {{ lookup('inventory_hostnames', 'web:!h2') }}"}
        """
    )
    assert run.messages == ["h1h2h3 h1,h3"]


def test_no_default_hides_that_another_hosts_variables_cannot_be_read(project):
    project.write("host_vars/other.yml", "broken: [")
    run = project.tasks(
        "- debug: {msg: '{{ hostvars.other.x | default(1) }}'}", "-i", "other,", code=None
    )
    assert run.code != 0
    assert "other.yml" in run.text
