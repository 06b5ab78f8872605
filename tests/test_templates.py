"""The Jinja engine: expressions, statements, files, conditions, trust and limits."""

import json

import pytest

import compare
import grammar
from harness import ANSIBLE_BIN, ROOT

only_muster = pytest.mark.skipif(bool(ANSIBLE_BIN), reason="Ansible differs here on purpose")


def evaluate(templates, variables=grammar.VARIABLES):
    if ANSIBLE_BIN:
        return compare.in_ansible(f"{ANSIBLE_BIN}/python", templates, variables)
    return compare.in_muster(templates, variables)


def matches(outcome, expected):
    if expected.startswith("fails: "):
        words = "" if ANSIBLE_BIN else expected.removeprefix("fails: ")
        return "error" in outcome and words in outcome["error"]
    return compare.agree(
        outcome, {"value": [] if expected == "omitted" else [json.loads(expected)]}
    )


@pytest.mark.parametrize(
    "path",
    [ROOT / "tests/template_cases.txt", *sorted(ROOT.glob("tests/filter_cases/*.txt"))],
    ids=lambda path: path.stem,
)
def test_recorded_cases(path):
    text = path.read_text()
    lines = [line.strip() for line in text.split("\n") if line and not line.startswith("## ")]
    templates = [line.replace("⏎", "\n") for line in lines[::2]]
    cases = zip(templates, evaluate(templates), lines[1::2], strict=True)
    assert [case for case in cases if not matches(*case[1:])] == []


@only_muster
def test_generated_templates_each_give_a_result_or_an_error():
    outcomes = evaluate(grammar.templates(seed=7, count=1500))
    assert 0 < sum("error" in outcome for outcome in outcomes) < 500


@only_muster
def test_forms_that_only_older_ansible_accepts():
    cases = {
        "{{ range(3) }}": "[0, 1, 2]",
        "{{ 1 if false }}": '""',
        "{{ (1 if false) | default(2) }}": "2",
        "{{ numbers.count(3) }}": "2",
        "{% macro m(l) %}{{ l.append(1) }}{% endmacro %}{% set l = [] %}{{ m(l) }}{{ l }}": "[1]",
        "{{ 2 ** 64 }}": "fails: does not fit in a 64-bit integer",
        "{{ sevn }}": "fails: 'sevn' is undefined; did you mean 'seven'?",
        "{{ word | uper }}": "fails: did you mean 'upper'?",
    }
    outcomes = zip(evaluate(list(cases)), cases.values())
    assert [pair for pair in outcomes if not matches(*pair)] == []


@only_muster
def test_runaway_templates_meet_a_limit():
    variables = {"a": "{{ b }}", "b": ["{{ c.d }}"], "c": {"d": "{{ a[0] }}"}, "e": "{{ e.g }}"}
    nest = "{% set n = namespace(v=1) %}{% for _ in range(999) %}{% set n.v = [n.v] %}{% endfor %}"
    cases = {
        "{{ e.f }}": "Recursive loop detected in template: e -> e",
        "{{ a }}": "Recursive loop detected in template: b -> c -> b",
        "{% macro m() %}{% set a = m() %}{{ m() }}{% endmacro %}{{ m() }}": "more than 1500 deep",
        "{{ " + "(" * 600 + "1" + ")" * 600 + " }}": "more than 500 deep",
        "{{ 1" + " + 1" * 100_000 + " }}": "more than 1500 deep",
        "{% if 1 %}" * 600 + "{% endif %}" * 600: "more than 500 deep",
        "{% set r = range(9999) %}{% for _ in r %}{% for _ in r %}{% endfor %}{% endfor %}": "steps",
        "{{ range(10 ** 12) }}": "more than 10000000 items",
        "{{ [1] * 10 ** 12 }}": "more than 10000000 items",
        "{{ 'ab' * 10 ** 12 }}": "256 MiB",
        "{{ '%999999999999d' % 1 }}": "256 MiB",
        "{% set s = 'a' * 999999 %}{% for _ in range(999) %}{{ s }}{% endfor %}": "256 MiB",
        "{% set l = [] %}{{ l.append(l) }}{{ l }}": "holds itself",
        nest: "more than 200 deep",
    }
    outcomes = zip(evaluate(list(cases), variables), cases.values())
    assert [pair for pair in outcomes if pair[1] not in pair[0].get("error", "")] == []


@only_muster
def test_work_grows_with_the_template_and_no_faster():
    chain = {f"v{n}": f"{{{{ v{n + 1} + w{n + 1} }}}}" for n in range(60)} | {"v60": 1, "w60": 1}
    chain |= {f"w{n}": f"{{{{ v{n} }}}}" for n in range(60)}
    append = "{% set l = [] %}{% for i in range(300000) %}{{ l.append(i) }}{% endfor %}"
    outcomes = evaluate(["{{ v0 }}", append + "{{ l | length }}"], chain)
    assert outcomes == [{"value": [2**60]}, {"value": [300_000]}]


def test_many_names_and_many_searches(project):
    sets = "".join(f"{{% set v{n} = {n} + i %}}" for n in range(20))
    loop = "{% for i in [1, 2] %}{{ v0 | d('-') }}" + sets + "{{ v19 }}{% endfor %}"
    assert evaluate([loop]) == [{"value": ["-20-21"]}]
    project.write("many.ini", "[low]\nh[1:100]\n[high]\nh[71:200]")
    both = "{% for h in groups.all if h in groups.low and h in groups.high %}x{% endfor %}"
    run = project.tasks(f'- debug: {{msg: "{both}"}}', "-i", "many.ini")
    assert run.messages == ["x" * 30]


def test_a_variable_is_read_once_in_a_template_and_changes_stay_there():
    variables = {
        "r": "{{ 9999999999 | random }}",
        "s": "{{ r }}",
        "l": [1],
        "n": "{{ l | length }}",
    }
    templates = ["{{ r == r }}", "{{ r == s }}", "{{ l.append(2) }}{{ [l, n] }}", "{{ l }}"]
    values = [outcome["value"][0] for outcome in evaluate(templates, variables)]
    assert values == [True, False, [[1, 2], 1], [1]]


def test_only_what_a_path_reaches_is_evaluated(tmp_path):
    touch = f"{{{{ lookup('pipe', 'touch {tmp_path}/touched') }}}}"
    variables = {"a": "{{ b }}", "b": {"x": 1, "y": "{{ a.x + 1 }}", "z": touch}}
    assert evaluate(["{{ a.y }}"], variables) == [{"value": [2]}]
    assert not (tmp_path / "touched").exists()


def test_a_condition_can_be_required_to_be_boolean(project):
    env = {"ANSIBLE_ALLOW_BROKEN_CONDITIONALS": "0"}
    run = project.tasks("- {debug: {}, when: '[1]'}", env=env, code=2)
    assert "Conditionals must have a boolean result" in run.text


def rendered(project, files, options=""):
    for name, text in files.items():
        project.write(f"templates/{name}", text.encode())
    project.tasks(
        f"- template: {{src: main.j2, dest: '{project.folder}/out', {options}}}",
        "-e",
        "name_=web",
    )
    return (project.folder / "out").read_bytes().decode()


def test_includes_and_imports(project):
    files = {
        "main.j2": "{% import 'lib.j2' as lib %}{% from 'lib.j2' import show as seen with context %}"
        "{% for n in [1] %}{% include 'sub/part.j2' %}{% endfor %}|{{ lib.show() }}|{{ seen() }}|"
        "{% include ['gone.j2', 'sub/part.j2'] without context %}|{{ lib.limit }}"
        "{% include 'gone.j2' ignore missing %}{{ lib.pushed([]) }}\n",
        "lib.j2": "{% set limit = 3 %}{% macro show() %}{{ name_ | default('-') }}{% endmacro %}"
        "{% macro pushed(l) %}{{ l.append('a\\tb') }}{{ l }}{% endmacro %}",
        "sub/part.j2": "{{ n | default('-') }}{{ name_ | default('-') }}\n",
    }
    assert rendered(project, files) == "1web|-|web|--|3['a\\tb']\n"


def test_inheritance(project):
    files = {
        "main.j2": "a{% extends 'middle.j2' %}dropped{% set title = 'T' %}"
        "{% block inner %}main {{ super() }} {{ super.super() }}{% endblock %}\n",
        "middle.j2": "{% extends 'base.j2' %}{% block inner %}middle{% endblock %}"
        "{% block must %}!{% endblock %}",
        "base.j2": "{{ title }}[{% block outer %}({% block inner %}base{% endblock %}){% endblock %}]"
        "{% block must required %}{% endblock %}{{ self.must() }}",
    }
    assert rendered(project, files) == "aT[(main middle base)]!!\n"


def test_options_and_the_variables_of_a_file(project):
    files = {
        "main.j2": "  {% if 1 %}\r\n<< ansible_managed >> {{ x }}\r\n  {% endif %}\r\n"
        "<< template_path | basename >> << template_mtime.year > 2000 >>\r\n"
    }
    options = "variable_start_string: '<<', variable_end_string: '>>', lstrip_blocks: true"
    text = rendered(project, files, options + r', newline_sequence: "\r"')
    assert text == "Ansible managed {{ x }}\rmain.j2 True\r"


def test_extensions_add_do_break_and_continue(project):
    project.env["ANSIBLE_JINJA2_EXTENSIONS"] = "jinja2.ext.do,jinja2.ext.loopcontrols"
    loop = (
        "{% if i == 1 %}{% continue %}{% elif i == 3 %}{% break %}{% endif %}{% do l.append(i) %}"
    )
    main = "{% set l = [] %}{% for i in range(9) %}" + loop + "{% endfor %}{{ l }}"
    assert rendered(project, {"main.j2": main}) == "[0, 2]"


@only_muster
@pytest.mark.parametrize(
    "text, message",
    [
        ("a\n{% for x in [1] %}\n{{ x.y }}{% endfor %}", "part.j2:3"),
        ("#jinja2: trim_blocks: False\n\n{{ 1 + }}", "part.j2:3"),
        ("{% include 'gone.j2' %}", "'gone.j2' not found"),
        ("{% include '../secret' %}", "'../secret' not found"),
        ("{% include 'main.j2' %}", "Recursive loop detected"),
        ("{% extends 'part.j2' %}", "extends itself"),
    ],
)
def test_an_error_in_a_file_says_where_and_why(project, text, message):
    project.write("secret", "")
    project.write("sub/part.j2", text)
    project.write("sub/main.j2", "{% include 'part.j2' %}")
    project.write("elsewhere/.keep", "")
    run = project.run("render", "sub/main.j2", "--playbook-dir", "elsewhere", code=1)
    assert message in run.err


CONDITIONS = """
    - command: printf %s {{ item | quote }}
      register: said
      loop: [!unsafe "a' or 'a", !unsafe "{{ 1 }}", !unsafe "1 == 1", !unsafe "\\\\"]
    - set_fact: {quoted: "{{ said.results[0].stdout }}", braces: "{{ said.results[1].stdout }}",
                 code: "{{ said.results[2].stdout }}", slash: "{{ said.results[3].stdout }}"}
    - debug: {msg: ran}
      vars: {n: 2, rule: "n == 2", name_: n, d: {k: v}}
      when: CONDITION
"""


@only_muster
@pytest.mark.parametrize(
    "condition, holds",
    [
        ("n", True),
        ("[]", False),
        ("{{ n }} == 2", True),
        ("{{ n == 3 }}", False),
        ("{{ rule }}", True),
        ("{{ name_ }} is defined and {{ [code] }} | length == 1", True),
        ("'{{ d['k'] }}' == 'v'", True),
        ("nope is defined and '{{ nope }}' == 'a'", False),
        ("'{{ quoted }}' == 'b'", False),
        ("'{{ quoted }}' == 'b' and {{ n }}", False),
        ("'{{ slash }}{{ quoted }}' | length == 9 and {{ n }}", True),
        ("'{{ braces }}' | length == 7 and {{ n }}", True),
        ("{{ code }}", None),
        ("false or {{ code }}", None),
    ],
)
def test_older_forms_of_conditions_never_run_a_hosts_text(project, condition, holds):
    tasks = CONDITIONS.replace("CONDITION", json.dumps(condition))
    run = project.tasks(tasks, code=2 if holds is None else 0)
    assert run.messages == ["ran"] * bool(holds)
    assert ("untrusted" in run.text) == (holds is None)


def test_hostvars_evaluates_with_the_other_hosts_variables(project):
    hosts = "a n=1\nb n=2\n[all:vars]\nansible_connection=local\nm=\"{{ lookup('vars', 'n') }}\"\n"
    project.write("hosts", hosts)
    project.write("group_vars/all.yml", "deep: {list: ['{{ n }}']}")
    playbook = """
        - hosts: a
          gather_facts: false
          tasks:
            - debug:
                msg: "{{ m }} {{ hostvars.b.m }} {{ hostvars.b.deep.list }} {{ vars.deep.list }}
                  {{ groups.all | map('extract', hostvars, ['deep', 'list', 0]) }}"
    """
    assert project.play(playbook, "-i", "hosts").messages == ["1 2 [2] [1] [1, 2]"]


@only_muster
def test_render_uses_a_hosts_variables(project):
    project.write("hosts", "[web]\nw1 port=80")
    project.write("group_vars/web.yml", "url: '{{ inventory_hostname }}:{{ port }}'")
    project.write("t.j2", "{{ url }} {{ extra }}\n")
    common = ("-i", "hosts", "-e", "extra=x")
    assert project.run("render", "t.j2", "--host", "w1", *common).out == "w1:80 x\n"
    assert project.run("render", "--text", "{{ groups.web }}", *common).out == "['w1']\n"
    assert "'url' is undefined" in project.run("render", "t.j2", *common, code=1).err
    assert "no host 'w2'" in project.run("render", "t.j2", "--host", "w2", *common, code=5).err
    assert "gone.j2" in project.run("render", "gone.j2", code=1).err


def test_a_secret_is_opened_only_where_it_is_used(project):
    project.write("password", "pw")
    arguments = ("--vault-password-file", "password", "--name", "secret", "{{ 1 }}")
    secret = project.run("vault", "encrypt_string", *arguments).out
    project.write("vars.yml", secret + "\nbox: {open: 1, shut: '{{ secret }}'}\n")
    tasks = """
        - debug: {msg: "{{ box | length }} {{ secret is vault_encrypted }}"}
        - debug: {msg: "{{ secret | default(2) }}"}
    """
    run = project.tasks(tasks, "-e", "@vars.yml", code=2)
    assert run.messages == ["2 True"]
    assert "undecryptable" in run.text
    run = project.tasks(tasks, "-e", "@vars.yml", "--vault-password-file", "password")
    assert run.messages[-1] == "{{ 1 }}"
