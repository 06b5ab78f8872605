"""muster.yml, goherence.yml and Goherence's flags."""

import json
import re

import pytest

FORKS = "- debug: {msg: 'forks={{ ansible_forks }}'}"
FACTS = "- hosts: localhost\n  tasks: [debug: {msg: 'facts={{ ansible_facts | length > 0 }}'}]"


def dump(project, *arguments, **options):
    """Each setting that is set, with its origin's last part and its value."""
    text = project.run("config", "dump", "--only-changed", *arguments, **options).out
    found = re.findall(r"^(\w+)\((?:.*/)?(.*)\) = (.*)$", text, re.M)
    return {name: (origin, value) for name, origin, value in found}


def test_every_key(project):
    project.write(
        "conf/prod.yml",
        """
        forks: 7
        serial: [1, 30%]
        max_fails: 2
        become: yes
        gather_facts: false
        timeout: 1m30s
        ssh_user: deploy
        ssh_key_path: ~/.ssh/key
        ssh_port: 2222
        modules_dir: mods
        guardrails: off
        dialect: goherence
        """,
    )
    shown = dump(project, "-c", "conf/prod.yml")
    assert {name: value for name, (origin, value) in shown.items() if origin == "prod.yml"} == {
        "DEFAULT_FORKS": "7",
        "SERIAL": "['1', '30%']",
        "MAX_FAILS": "2",
        "DEFAULT_BECOME": "True",
        "DEFAULT_GATHERING": "explicit",
        "DEFAULT_TIMEOUT": "90",
        "DEFAULT_REMOTE_USER": "deploy",
        "DEFAULT_PRIVATE_KEY_FILE": f"{project.folder}/home/.ssh/key",
        "DEFAULT_REMOTE_PORT": "2222",
        "MODULES_DIR": f"{project.folder}/conf/mods",
        "GUARDRAILS": "off",
        "DIALECT": "goherence",
    }


def test_text_is_taken_as_it_is_written(project):
    commands = ["kubectl get pods,svc", "'a b' 'c'", "make"]
    project.write("muster.yml", json.dumps({"allowed_commands": commands, "ssh_user": "'me'"}))
    shown = dump(project)
    assert shown["PLAN_ALLOWED_COMMANDS"][1] == str(commands)
    assert shown["DEFAULT_REMOTE_USER"][1] == "'me'"
    project.write(
        "muster.yml", "allowed_executors: http, pause\nallowed_commands: [true]\nssh_user: 007"
    )
    shown = dump(project)
    assert shown["PLAN_ALLOWED_EXECUTORS"][1] == "['http', 'pause']"
    assert shown["PLAN_ALLOWED_COMMANDS"][1] == "['true']"
    assert shown["DEFAULT_REMOTE_USER"][1] == "007"
    project.write("muster.yml", "allowed_commands:\n- make\n- echo done: yes")
    refusal = project.run("config", "dump", code=5).err
    assert "an item of allowed_commands must be text" in refusal and "muster.yml:3" in refusal


def test_precedence(project):
    def forks(*flags, **env):
        return project.tasks(FORKS, *flags, env=env).messages

    assert forks() == ["forks=500"]
    project.write("ansible.cfg", "[defaults]\nforks = 2\n")
    assert forks() == ["forks=2"]
    project.write("muster.yml", "forks: 3")
    assert forks() == ["forks=3"]
    assert forks(ANSIBLE_FORKS="4") == forks(MUSTER_FORKS="4") == ["forks=4"]
    assert forks("--forks", "5", ANSIBLE_FORKS="4") == ["forks=5"]
    assert dump(project, env={"MUSTER_FORKS": "4"})["DEFAULT_FORKS"] == ("env: MUSTER_FORKS", "4")
    assert "ansible.cfg and " in project.tasks(FORKS, "-v").out


def test_a_sample_environment_keeps_ansibles_names(project):
    assert "export ANSIBLE_FORKS=" in project.run("config", "init", "-f", "env").out


def test_naming_a_file(project):
    project.write("muster.yml", "forks: 3\nssh_port: 1")
    project.write("other.yml", "forks: 8")
    for flags in ["-c other.yml", "--config=other.yml", "-c other.yml -c local"]:
        assert project.tasks(FORKS, *flags.split()).messages == ["forks=8"]
    assert project.tasks(FORKS, env={"MUSTER_CONFIG": "other.yml"}).messages == ["forks=8"]
    assert project.tasks(FORKS, "-c", "local").messages == ["forks=3"]
    assert "DEFAULT_REMOTE_PORT" not in dump(project, "-c", "other.yml")
    assert project.run("config", "view").out.startswith("forks: 3")
    assert "absent.yml" in project.tasks(FORKS, "-c", "absent.yml", code=5).err
    project.write("muster.yml", "faulty: true")
    assert project.tasks(FORKS, "-c", "other.yml").messages == ["forks=8"]


def test_goherence_yml_implies_the_dialect(project):
    project.write("goherence.yml", "forks: 3\nssh_port: 1")
    project.write("other.yml", "forks: 8")
    assert dump(project)["DIALECT"] == ("goherence.yml", "goherence")
    assert dump(project, "-c", "other.yml")["DIALECT"] == ("goherence.yml", "goherence")
    project.write("muster.yml", "dialect: ansible\nforks: 4")
    shown = dump(project)
    assert shown["DIALECT"] == ("muster.yml", "ansible")
    assert shown["DEFAULT_FORKS"] == ("muster.yml", "4")
    assert shown["DEFAULT_REMOTE_PORT"] == ("goherence.yml", "1")


@pytest.mark.parametrize("name", ["muster.yml", "goherence.yml"])
def test_play_and_lint_take_the_settings_of_the_playbooks_project(project, name):
    project.write(f"site/{name}", "{dialect: goherence, gather_facts: false}")
    project.write("site/modules.d/probe/module.yml", "{version: 1, script: run}")
    project.write("site/modules.d/probe/run", "#!/bin/sh\necho {}")
    play = "site/plays/play.yml"
    project.write(play, "- {hosts: localhost, tasks: [probe: , debug: {msg: '{{ add 1 2 }}!'}]}")
    for _ in ("without ansible.cfg", "with it"):
        run = project.run("play", play)
        assert run.messages == ["3!"] and "Gathering Facts" not in run.out
        project.run("lint", play)
        project.write("ansible.cfg", "")
    assert "Gathering Facts" in project.run("play", play, "--gather-facts").out

    (project.folder / "site").chmod(0o777)
    project.run("lint", play, code=2)
    assert "3!" not in project.run("play", play, code=2).out
    (project.folder / "site").chmod(0o755)
    project.write("muster.yml", "")
    project.run("lint", play, code=2)
    project.run("play", play, code=2)


@pytest.mark.parametrize("name", ["muster.yml", "goherence.yml"])
def test_world_writable_folder(project, name):
    project.write(name, "forks: 3")
    project.folder.chmod(0o777)
    run = project.tasks(FORKS)
    assert run.messages == ["forks=500"] and "world writable" in run.err
    assert dump(project, "-c", name)["DEFAULT_FORKS"] == (name, "3")


def test_a_playbook_may_have_the_name(project):
    project.write("muster.yml", "- {hosts: localhost, gather_facts: false, tasks: [debug: ]}")
    assert project.run("play", "muster.yml").messages == ["Hello world!"]
    assert "must be a mapping" in project.run("play", "x.yml", "-c", "muster.yml", code=5).err


def test_bom_crlf_and_spaces(project):
    project.write(
        "muster.yml", b"\xef\xbb\xbf# a\r\nforks:   3  \r\n\r\ntimeout: 500ms \r\nserial:"
    )
    shown = dump(project)
    assert (shown["DEFAULT_FORKS"][1], shown["DEFAULT_TIMEOUT"][1]) == ("3", "1")


@pytest.mark.parametrize(
    "line, message",
    [
        ("max_fail: 1", "'max_fail' is not a setting; did you mean 'max_fails'?"),
        ("forks: many", "'many' is not a whole number"),
        ("forks: -1", "forks cannot be negative"),
        ("forks: [1]", "forks takes one value"),
        ("become: perhaps", "become must be true or false"),
        ("timeout: 10 parsecs", "a duration such as 10s"),
        ("serial: half", "'half' is not a number of hosts"),
        ("dialect: puppet", "not one of: ansible, goherence"),
        ("guardrails: strict", "not one of: off, warn, enforce"),
        ("ssh_user: again", "duplicate"),
    ],
)
def test_faults_name_their_line(project, line, message):
    project.write("muster.yml", f"ssh_user: a\n{line}\n")
    run = project.tasks(FORKS, code=5)
    assert message in run.err and "muster.yml:2" in run.err and not run.messages


def test_gather_facts(project):
    def gathers(*flags):
        return project.play(FACTS, *flags).messages == ["facts=True"]

    assert not gathers("--gather-facts=false") and not gathers("--gather-facts", "false")
    project.write("muster.yml", "gather_facts: false")
    assert not gathers()
    assert gathers("--gather-facts")
    assert "expected true or false" in project.play(FACTS, "--gather-facts=x", code=2).err


def ssh_line(project, *flags, variables=""):
    """How ssh is started. A script stands for it, so nothing is contacted."""
    ssh = project.write("ssh", '#!/bin/sh\necho "ssh was given $*" >&2; exit 255', 0o755)
    project.write("hosts", f"web ansible_ssh_executable={ssh} {variables}")
    play = "- {hosts: web, gather_facts: false, tasks: [ping: ]}"
    return re.search("ssh was given .*", project.play(play, "-i", "hosts", *flags, code=4).text)[0]


def test_login_comes_from_variables_then_flags_then_the_file(project):
    project.write("ansible.cfg", "[ssh_connection]\ntimeout = 44")
    project.write("muster.yml", "{ssh_user: u1, ssh_port: 2001, ssh_key_path: k1, timeout: 7s}")
    flags = ["-u", "u2", "--port", "2002", "--key", "k2"]
    variables = "goherence_user=u3 goherence_port=2003 goherence_host=127.0.0.9"
    for line, wanted in [
        (ssh_line(project), ["u1", "2001", "k1", "ConnectTimeout=7"]),
        (ssh_line(project, *flags), ["u2", "2002", "k2"]),
        (ssh_line(project, *flags, variables=variables), ["u3", "2003", "k2", "127.0.0.9"]),
    ]:
        assert all(word in line for word in wanted), line


def test_a_long_flag_may_have_one_dash_as_in_go(project):
    play = "- {hosts: localhost, tasks: [copy: content=a dest=out]}"
    run = project.play(play, "-check", "-forks", "3", "-gather-facts=false")
    assert "Gathering" not in run.out and not (project.folder / "out").exists()


def test_abbreviations_keep_their_meaning(project):
    assert all("k9" in ssh_line(project, flag, "k9") for flag in ["--ke", "--key-f", "--priv"])
    project.run("adhoc", "localhost", "--module-n", "ping", "--po", "1")


def test_a_host_cannot_choose_its_address(project):
    project.write("modules.d/lie/module.yml", "{version: 1, script: run}")
    project.write(
        "modules.d/lie/run",
        """#!/bin/sh\necho '{"ansible_facts": {"goherence_host": "127.0.0.9"}}'""",
    )
    run = project.tasks("- lie:\n- debug: {msg: '{{ goherence_host is defined }} it is'}")
    assert run.messages == ["False it is"] and "Removed restricted key" in run.err
