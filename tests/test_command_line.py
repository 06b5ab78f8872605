"""How a command line is read, and `muster doc`."""

import json
import re
import subprocess

import pytest
import yaml

from harness import BUILD
from shell_lines import assert_accepted, commands_in, run_unstarted

PLAYBOOK = """
    - hosts: localhost
      gather_facts: false
      tasks:
        - debug: {msg: "{{ x }} {{ ansible_verbosity }} {{ ansible_forks }}"}
"""


@pytest.mark.parametrize(
    "words",
    [
        "play.yml -e x=1 -vv -f 7",
        "-vvf7 -ex=1 play.yml",
        "--verbose --forks=7 play.yml --extra-vars=x=1 -v",
        "--fork 7 --extra x=1 -vv -- play.yml",
    ],
)
def test_options_may_take_any_form_and_place(project, words):
    project.write("play.yml", PLAYBOOK)
    assert project.run("play", *words.split()).messages == ["1 2 7"]


@pytest.mark.parametrize(
    "words, message",
    [
        ("paly x", "'paly' is not a command; did you mean 'play'?"),
        ("-i hosts paly x", "'paly' is not a command; did you mean 'play'?"),
        ("--state x plan lsit", "'lsit' is not a command; did you mean 'list'?"),
        ("apply x", "did you mean 'plan apply'?"),
        ("playbook x", "did you mean 'play'?"),
        ("ansible-vault", "did you mean 'vault'?"),
        ("frobnicate", "'frobnicate' is not a command\n"),
        ("--verison", "did you mean '--version'?"),
        ("--inventroy hosts play x", "did you mean '--inventory'?"),
        ("--chekc play x", "did you mean '--check'?"),
        ("play x -chekc", "unrecognized arguments: -chekc; did you mean '--check'?"),
        ("play x -dif", "did you mean '--diff'?"),
        ("play x --dry-run", "--dry-run is not supported: use --check"),
        ("--check plan apply x", "--check is not supported: use --dry-run"),
        ("vault encrpyt x", "did you mean 'encrypt'?"),
        ("play x --chekc", "unrecognized arguments: --chekc; did you mean '--check'?"),
        ("play x --ver", "ambiguous option: --ver could match --verbose, --version"),
        ("play x -f", "argument -f: expected one argument"),
        ("play x -i --check", "argument -i: expected one argument"),
        ("play x -f 0", "argument -f: expected a whole number above 0, not '0'"),
        ("play x --check=no", "argument --check: takes no value"),
        ("play x -Z", "unrecognized arguments: -Z"),
        ("play", "the following arguments are required: PLAYBOOK"),
        ("adhoc a b", "unrecognized arguments: b"),
        ("doc -F", "-F is not supported: every module is built in"),
        ("vault", "usage: muster vault COMMAND"),
    ],
)
def test_a_bad_line_is_explained(project, words, message):
    run = project.run(*words.split(), code=2)
    assert message in run.err and not run.out


def test_help_is_also_a_command(project):
    text = project.run("help", "play").out
    assert text.startswith("usage: muster play [OPTION...] PLAYBOOK...")
    assert text == project.run("play", "-h").out
    assert project.run("vault", "help").out == project.run("vault", "--help").out


@pytest.mark.plain_only
def test_every_help_has_an_example_and_every_name_is_suggested(tmp_path):
    def assert_suggested(before, name):
        mistyped = name[:-1] + "Q" + name[-1]
        assert f"did you mean '{name}'?" in run_unstarted([*before, mistyped]).stderr, before

    def walk(words):
        text = run_unstarted([*words, "--help"]).stdout
        example = re.search(r"^example:\n  (.*)", text, re.M)[1]
        [line] = [line for line in commands_in(example, tmp_path) if line[0] == "muster"]
        assert line[: len(words)] == words
        assert_accepted(line)
        listing = text.partition("\nexample:")[0]
        for term in re.findall(r"^  (-.*?)(?:  |$)", listing, re.M):
            for flag in set(re.findall(r"--[\w-]+", term)) - flags:
                flags.add(flag)
                assert_suggested(words, flag)
        names = set(re.findall(r"^  (\w\S*)", listing, re.M))
        for name in names:
            assert_suggested(words, name)
        return sum(walk([*words, name]) for name in names) or 1

    flags = set()
    assert walk(["muster"]) > 50 and len(flags) > 150
    for hidden in ("complete", "job"):
        walk(["muster", hidden])


@pytest.mark.parametrize("name", ["ansible", "ansible-playbook", "ansible-vault", "ansible-doc"])
def test_a_link_stands_for_ansibles_command(name):
    def output(flag):
        return subprocess.check_output([BUILD / "compat" / name, flag], text=True)

    assert output("--version").startswith(f"{name} [core 2.20.")
    assert "\n  jinja version = 3.1." in output("--version")
    assert output("--help").startswith(f"usage: {name} ")


def test_an_error_shows_its_line_and_decides_the_exit_code(project):
    run = project.play("- hosts: localhost\n  task: []\n", "-i", "localhost,", code=4)
    assert run.err.startswith("[ERROR]: ")
    assert "play.yml:2:3\n\n1 - hosts: localhost\n2   task: []\n    ^ column 3\n" in run.err
    assert "missing.yml" in project.run("play", "missing.yml", code=1).err
    assert "source: it does not exist" in project.run("inventory", "-i", "missing", "--list").err


def test_doc_describes_a_module(project):
    assert "Supports --check and --diff." in " ".join(project.run("doc", "copy").out.split())
    page = json.loads(project.run("doc", "-j", "ansible.builtin.copy").out)
    assert page["ansible.builtin.copy"]["doc"]["options"]["dest"]["required"] is True
    [task] = yaml.safe_load(project.run("doc", "-s", "lineinfile").out)
    assert "regexp" in task["ansible.builtin.lineinfile"]
    assert "did you mean 'copy'?" in project.run("doc", "cpoy", code=1).err
    assert "add -t executor" in project.run("doc", "kubernetes", code=1).err
    assert "is not one of module, filter" in project.run("doc", "-lt", "x", code=5).err


@pytest.mark.parametrize("kind", ["module", "filter", "test", "lookup", "callback", "setting"])
def test_every_record_has_a_summary_and_a_reference_entry(project, kind):
    summaries = json.loads(project.run("doc", "-l", "-j", "-t", kind).out)
    assert summaries and [name for name, summary in summaries.items() if not summary] == []
    project.run("doc", "--markdown", "pages")
    page = (project.folder / f"pages/{kind}s.md").read_text()
    assert page.count("\n## ") == len(summaries)
