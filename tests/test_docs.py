"""The manual: each code block is run or checked, and each link leads somewhere.

- The `console` blocks of a page run in one shell. A command must print what is shown, where `...`
  stands for anything, and must succeed unless `echo $?` follows it.
- A block that names a file in its first comment is written there, for the commands after it.
- An `sh` block needs hosts, root or a network, so its commands are only parsed.
- `check_data` has the rest, and fails on a block that it does not know.
"""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass

import jsonschema
import pytest
import yaml

from cluster import conda_tools
from harness import BUILD, ROOT, SANITIZER_REPORT
from manual import FENCE, broken_links, pages_in
from outside import Service
from shell_lines import assert_accepted, commands_in, run_unstarted

FILE_NAME = re.compile(r"(?:#!.*\n)?(?:#|//|\{#) ([\w./-]+\.\w+)(?: #\})?\n")
# Times, durations and random names differ from run to run.
VOLATILE = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d|\([\d.]+m?s\)|\b[0-9a-f]{10,}\b")
FIXED_PORTS = re.compile(r"(?<=127\.0\.0\.1:)8080\b|\b4000\b")
# Their flags are looked up in their own --help.
OTHER_PROGRAMS = (
    "apt-get buildah cp journalctl mkdir openssl pg_dump psql sqlite3 systemctl".split()
)
CLUSTER_PROGRAMS = ("kubectl", "helm")


@dataclass
class Block:
    where: str
    language: str
    text: str
    has_session: bool  # a `console` block follows it in its section

    @property
    def file(self):
        named = FILE_NAME.match(self.text)
        return named and named[1]


def blocks_of(page):
    text = page.read_text()
    found = list(FENCE.finditer(text))
    for index, match in enumerate(found):
        has_session = False
        for before, after in zip(found[index:], found[index + 1 :]):
            if "\n#" in text[before.end() : after.start()]:
                break
            has_session |= after["language"] == "console"
        line = text.count("\n", 0, match.start()) + 1
        body = re.sub(rf"^{match['indent']}", "", match["text"], flags=re.M)
        yield Block(f"{page.name}:{line}", match["language"], body, has_session)


def needs_cluster(page):
    return any(b.language == "console" and "$ kubectl" in b.text for b in blocks_of(page))


def over(pages):
    return pytest.mark.parametrize("page", list(pages), ids=lambda page: page.name)


def shows(shown, printed):
    def plain(text):
        lines = (" ".join(line.split()) for line in VOLATILE.sub("#", text).splitlines())
        return "".join(f"{line}\n" for line in lines if line)

    pattern = re.sub(r"^\\\.\\\.\\\.\\\n", r"(?:.*\\n)*?", re.escape(plain(shown)), flags=re.M)
    return re.fullmatch(pattern.replace(r"\.\.\.", ".*"), plain(printed))


class Shell:
    """One bash, so that variables, functions and background jobs last from block to block."""

    def __init__(self, process, folder):
        self.process, self.folder, self.count = process, folder, 0

    def check(self, command, shown, may_fail, where):
        self.count += 1
        output = self.folder / f"{self.count}.txt"
        self.process.stdin.write(
            f'(exit "$last") && :; {{ {command}\n}} >{output} 2>&1 </dev/null; last=$?; echo $last\n'
        )
        self.process.stdin.flush()
        code = int(self.process.stdout.readline())
        deadline = time.monotonic() + 30 * command.endswith("&")
        while not shows(shown, printed := output.read_text()) and time.monotonic() < deadline:
            time.sleep(0.01)
        is_right = shows(shown, printed) and not SANITIZER_REPORT.search(printed)
        assert is_right and (may_fail or code == 0), f"{where}: {command} [{code}]\n{printed}"

    def run(self, session, where):
        steps = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", session, re.M)
        assert session.startswith("$ "), f"{where}: a console block starts with a command"
        for (command, shown), (following, _) in zip(steps, steps[1:] + [("", "")]):
            self.check(command, shown, following == "echo $?", where)


@contextmanager
def shell_in(folder, env):
    with subprocess.Popen(
        ["bash", "--norc"],
        cwd=folder,
        env=env | {"last": "0"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield Shell(process, folder.parent)
        finally:
            os.killpg(process.pid, signal.SIGKILL)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


def run_sessions(page, project):
    """In a folder that looks like a clone, with free ports in place of the fixed ones."""
    clone = project.folder / "clone"
    shutil.copytree(ROOT / "examples", clone / "examples", ignore=shutil.ignore_patterns("site"))
    (clone / "build").symlink_to(BUILD)
    (clone / "node_modules").symlink_to(ROOT / "node_modules")
    ports = {"8080": free_port(), "4000": free_port()}

    def moved(text):
        return FIXED_PORTS.sub(lambda port: ports[port[0]], text)

    for path in (clone / "examples/graphql").iterdir():
        path.write_text(moved(path.read_text()))
    env = {
        "PATH": f"{BUILD}:{project.env['PATH']}",
        "MUSTER_SERVER_LISTEN": moved("127.0.0.1:8080"),
    }
    with shell_in(clone, project.env | env) as shell:
        for block in blocks_of(page):
            if block.language == "console":
                shell.run(moved(block.text), block.where)
            elif block.file:
                project.write(clone / block.file, moved(block.text))


@pytest.mark.plain_only
@over(
    page for page in pages_in(ROOT) if "```console" in page.read_text() and not needs_cluster(page)
)
def test_sessions_go_as_shown(page, project):
    run_sessions(page, project)


@over(filter(needs_cluster, pages_in(ROOT)))
def test_sessions_on_a_cluster_go_as_shown(page, project, cluster):
    run_sessions(page, project)


def without_sudo(words):
    if words[0] != "sudo":
        return words
    return words[
        next(at for at in range(1, len(words)) if "-" != words[at][0] and words[at - 1] != "-u") :
    ]


def check_script(script, project):
    folder = ROOT
    for words in map(without_sudo, commands_in(script, project.folder)):
        program = words[0]
        for word in words:
            if re.match(r"(bench|deploy|examples|scripts|tests)/", word):
                assert (folder / word).exists(), f"{word} does not exist"
        if program == "cd":
            folder /= words[1]
        elif program == "muster" or program.startswith("ansible"):
            assert_accepted(words)
        elif program == "make":
            subprocess.run([*words, "--dry-run"], cwd=ROOT, check=True, stdout=subprocess.DEVNULL)
            for name in re.findall(r"\b([A-Z_]+)=", " ".join(words)):
                assert f"$({name})" in (ROOT / "Makefile").read_text(), name
        elif program not in CLUSTER_PROGRAMS:
            assert program in OTHER_PROGRAMS, f"there is no way to check {program}"
            asked = " ".join(words[: 2 if program in ("buildah", "openssl") else 1])
            for flag in (word.partition("=")[0] for word in words if word.startswith("-")):
                assert re.search(rf"\s{flag}\b", subprocess.getoutput(f"{asked} --help")), flag


def check_plan(spec, project):
    """A part of a plan is completed, and gets the variables and secrets that it reads."""
    text = json.dumps(spec)
    rest = {
        "variables": dict.fromkeys(re.findall(r"\.vars\.(\w+)", text), "x"),
        "secrets": {name: {"env": "X"} for name in re.findall(r"\.secrets\.(\w+)", text)},
        "phases": [{"name": "a", "actions": [{"name": "b", "executor": "pause"}]}],
    }
    plan = {"apiVersion": "planifest.io/v1alpha1", "kind": "Plan", "metadata": {"name": "part"}}
    given = [f"--var={name}=x" for name in rest["variables"]]
    plan["spec"] = rest | spec
    jsonschema.validate(plan, json.loads((ROOT / "schemas/plan.json").read_text()))
    run = project.run(
        "plan", "validate", project.write("part.json", json.dumps(plan)), *given, code=None
    )
    problems = re.findall(r"part\.json:\d+: (.*)", run.text)
    assert run.code == 0 or problems, run.text
    assert all("is for `muster operator`" in problem for problem in problems), run.text


def check_settings(settings, project):
    project.run("config", "dump", "--config", project.write("given.yml", json.dumps(settings)))


def check_chart_values(values, project):
    chart = ROOT / "deploy/chart"
    defaults = yaml.safe_load((chart / "values.yaml").read_text())
    assert values.keys() <= defaults.keys()
    schema = json.loads((chart / "values.schema.json").read_text())
    jsonschema.validate(defaults | {"image": "muster:1"} | values, schema)
    check_settings({"jobs": values.get("jobs", {})}, project)


def check_custom_object(made):
    definition = yaml.safe_load((ROOT / f"deploy/crds/{made['kind'].lower()}s.yaml").read_text())
    schema = definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]
    jsonschema.validate(made["spec"], schema | {"additionalProperties": False})


def check_yaml(block, project):
    data = yaml.safe_load(block.text)
    if block.file == "muster.yml":
        check_settings(data, project)
    elif block.file == "values.yaml":
        check_chart_values(data, project)
    elif block.file == "prometheus.yml":
        path = project.write(block.file, block.text)
        subprocess.run(["promtool", "check", "config", "--syntax-only", path], check=True)
    elif isinstance(data, dict) and data.get("kind", "Plan") != "Plan":
        check_custom_object(data)
    elif isinstance(data, dict):
        assert "spec" in data, "there is no way to check this YAML"
        check_plan(data["spec"], project)
    elif "executor" in data[0]:
        check_plan({"phases": [{"name": "part", "actions": data}]}, project)
    else:
        dialect = "goherence" if "Goherence dialect" in block.text else "ansible"
        project.run("lint", project.write("tasks.yml", block.text), env={"MUSTER_DIALECT": dialect})


def check_executor_request(shown, project):
    plan = {
        "apiVersion": "planifest.io/v1alpha1",
        "kind": "Plan",
        "metadata": {"name": shown["plan"]},
    }
    action = {"name": shown["action"], "executor": shown["executor"], "spec": shown["spec"]}
    phases = [{"name": shown["phase"], "actions": [action]}]
    plan["spec"] = {"variables": shown["variables"], "phases": phases}
    with Service(lambda call: (200, {"status": "SUCCEEDED"})) as service:
        config = project.write("given.yml", f"executors: {{{shown['executor']}: '{service.url}'}}")
        project.run("plan", "apply", "-c", config, project.write("part.json", json.dumps(plan)))
        sent = json.loads(service.next().body)
    assert shown == sent | {name: shown[name] for name in ("taskId", "callbackUrl")}


def check_data(block, project):
    if block.language == "sh":
        check_script(block.text, project)
    elif block.language == "yaml":
        check_yaml(block, project)
    elif block.language == "json" and "taskId" in block.text:
        check_executor_request(json.loads(block.text), project)
    elif block.language == "graphql":
        served = (ROOT / "examples/graphql/centre.mjs").read_text()
        assert " ".join(block.text.split()) in " ".join(served.split())
    elif block.language == "csv":
        policy = project.write("policy.csv", block.text)
        project.run("rbac", "can", "admin", "get", "plans", "x", "--policy-file", policy)
    else:
        is_drawing = block.language in ("", "text") and "─" in block.text
        assert is_drawing, "there is no way to check this block"


@pytest.mark.plain_only
@over(pages_in(ROOT))
def test_what_is_not_run_is_valid(page, project):
    for block in blocks_of(page):
        if block.language != "console" and not (block.file and block.has_session):
            print("checking", block.where)
            check_data(block, project)
    for line in set(re.findall(r"`(muster [a-z][^`]*)`", FENCE.sub("", page.read_text()))):
        done = run_unstarted(line.split() + ["--help"])
        assert done.returncode == 0 or "expected" in done.stderr, f"{line}: {done.stderr}"


@pytest.mark.plain_only
def test_kubectl_and_helm_take_their_flags(tmp_path):
    if not shutil.which("micromamba"):
        pytest.skip("kubectl and helm come through micromamba")
    tools = conda_tools("kubernetes")
    scripts = [b.text for page in pages_in(ROOT) for b in blocks_of(page) if b.language == "sh"]
    commands = [w for w in commands_in("".join(scripts), tmp_path) if w[0] in CLUSTER_PROGRAMS]
    assert commands
    for program, *words in commands:
        subprocess.run([tools / program, *words, "--help"], check=True, stdout=subprocess.DEVNULL)


def test_links_and_anchors_lead_somewhere():
    assert broken_links(ROOT) == []


def test_the_readme_links_to_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [
        page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme
    ] == []
