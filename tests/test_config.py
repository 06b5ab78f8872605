"""ansible.cfg and the environment, through `muster config`."""

import json

import pytest

from harness import ANSIBLE_BIN

only_muster = pytest.mark.skipif(bool(ANSIBLE_BIN), reason="muster says more than Ansible")


def settings(project, **options):
    dump = json.loads(project.run("config", "dump", "--format", "json", **options).out)
    return {item["name"]: item["value"] for item in dump if "name" in item}


def test_a_galaxy_token_is_dumped_for_programs_only(project):
    section = "[galaxy_server.own]\nurl = http://127.0.0.1:1/\ntoken = hunter2\n"
    project.write("ansible.cfg", f"[galaxy]\nserver_list = own\n{section}")
    dump = json.loads(project.run("config", "dump", "--format", "json").out)
    values = {item["name"]: item["value"] for item in dump[-1]["GALAXY_SERVERS"]["own"]}
    assert values["token"] == "hunter2"
    if not ANSIBLE_BIN:
        assert "hunter2" not in project.run("config", "dump").text


def test_search_order(project):
    for forks, name in enumerate(["home/.ansible.cfg", "ansible.cfg"], start=1):
        project.write(name, f"[defaults]\nforks = {forks}\n")
        assert settings(project)["DEFAULT_FORKS"] == forks
    project.write("other/ansible.cfg", "[defaults]\nforks = 3\n")
    assert settings(project, env={"ANSIBLE_CONFIG": "other"})["DEFAULT_FORKS"] == 3
    assert settings(project, env={"ANSIBLE_FORKS": "4"})["DEFAULT_FORKS"] == 4


def test_world_writable_folder_is_ignored(project):
    project.write("ansible.cfg", "[defaults]\nforks = 9\n")
    project.folder.chmod(0o777)
    run = project.run("config", "dump", "--only-changed")
    assert "world writable directory" in run.err
    assert "DEFAULT_FORKS" not in run.out


@only_muster
def test_empty_variable_does_not_name_a_world_writable_folder(project):
    project.write("ansible.cfg", "[defaults]\nforks = 9\n")
    project.folder.chmod(0o777)
    run = project.run("config", "dump", "--only-changed", env={"ANSIBLE_CONFIG": ""})
    assert "DEFAULT_FORKS" not in run.out


def test_values_and_paths(project):
    project.write(
        "etc/my.cfg",
        """
        [DEFAULT]
        timeout = 7
        [defaults]
        Forks: 8 ; a comment
        remote_user = "deploy"
        roles_path = near:~/far:{{CWD}}/here:$PLACE/x
        inventory = a,
            b
        home = /opt/place
        """,
    )
    found = settings(project, env={"ANSIBLE_CONFIG": "etc/my.cfg", "PLACE": "/place"})
    root = project.folder
    assert (found["DEFAULT_TIMEOUT"], found["DEFAULT_FORKS"]) == (7, 8)
    assert found["DEFAULT_REMOTE_USER"] == "deploy"
    assert found["DEFAULT_ROLES_PATH"] == [
        *(f"{root}/{path}" for path in ["etc/near", "home/far", "here"]),
        "/place/x",
    ]
    assert found["DEFAULT_HOST_LIST"] == [f"{root}/etc/a", f"{root}/etc/b"]
    assert found["COLLECTIONS_PATHS"][0] == "/opt/place/collections"


@only_muster
@pytest.mark.parametrize(
    "text", ["\ufeff[defaults]\r\nforks=7\r\n", "[defaults]\rforks='7' # all\r"]
)
def test_other_ways_to_save_a_file(project, text):
    project.write("ansible.cfg", text.encode())
    assert settings(project)["DEFAULT_FORKS"] == 7


def test_what_real_projects_set_is_accepted(project):
    project.write(
        "ansible.cfg",
        """
        [defaults]
        interpreter_python = auto_silent
        retry_files_enabled = False
        nocows = 1
        callbacks_enabled = timer, profile_tasks
        callback_whitelist = profile_tasks
        strategy = mitogen_linear
        strategy_plugins = vendor/mitogen/strategy
        library = ./library
        filter_plugins = ./filters
        remote_tmp = /tmp/.ansible-${USER}
        jinja2_extensions = jinja2.ext.do,jinja2.ext.loopcontrols
        ansible_managed = Managed by Ansible
        gathering = smart
        fact_caching = jsonfile
        fact_caching_connection = /tmp/facts
        stdout_callback = yaml
        allow_world_readable_tmpfiles = true
        [ssh_connection]
        pipelining = True
        scp_if_ssh = True
        control_path = %(directory)s/%%h-%%r
        """,
    )
    assert settings(project)["ANSIBLE_NOCOWS"] is True


@only_muster
@pytest.mark.parametrize(
    "text, line, cause",
    [
        ("forks = 1\n", 1, "a [section] header must come before"),
        ("[defaults]\nforks\n", 2, "expected 'key = value'"),
        ("[defaults]\nforks = 1\nforks = 2\n", 3, "option 'forks' already exists, on line 2"),
        ("[defaults]\n\nforks = many\n", 3, "'many' is not a whole number"),
        ("[defaults]\nhash_behaviour = mix\n", 2, "is not one of: replace, merge"),
        (
            "[defaults]\nplugin_filters_cfg = x\n",
            2,
            "PLUGIN_FILTERS_CFG, which would change results",
        ),
    ],
)
def test_errors_name_file_line_and_cause(project, text, line, cause):
    project.write("ansible.cfg", text)
    run = project.run("config", "dump", code=5)
    assert cause in run.err
    assert f"ansible.cfg:{line}" in run.err


@only_muster
def test_validate_suggests_the_near_name(project):
    project.write("ansible.cfg", "[defaults]\nforkz = 1\n")
    assert "did you mean 'defaults.forks'" in project.run("config", "validate", code=1).err
    run = project.run("config", "validate", "-f", "env", env={"ANSIBLE_FORKZ": "1"}, code=1)
    assert "ANSIBLE_FORKZ" in run.err


@only_muster
def test_init_writes_a_valid_file_that_changes_nothing(project):
    before = settings(project)
    text = project.run("config", "init", "-t", "all").out
    project.write("ansible.cfg", text)
    project.run("config", "validate")
    assert project.run("config", "view").out == text
    assert settings(project) == before
