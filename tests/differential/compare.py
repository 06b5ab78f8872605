"""Runs generated templates through `muster play` and through real Ansible, and lists differences.

    python3 tests/differential/compare.py ANSIBLE_PYTHON [--seed N] [--count N]

Two failures count as the same outcome, whatever their words.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import grammar

Outcome = dict[str, Any]

HERE = Path(__file__).resolve().parent
MUSTER = Path(os.environ.get("MUSTER_BUILD", HERE.parents[1] / "build")).resolve() / "muster"

# The differences that docs/compatibility.md lists, by the words that show them.
ONLY_MUSTER_FAILS = re.compile("64-bit integer|beyond 64 bits|JMESPathError.*expected ','")
ONLY_ANSIBLE_FAILS = re.compile(
    "unsupported for variable storage|changed size during iteration|cannot represent an object"
)
ANSIBLE_SHOWS_INTERNALS = re.compile(r"CapturedExceptionMarker|Markup\(")


def run_tasks(
    templates: list[str], variables: dict[str, Any], env: dict[str, str], settings: str
) -> list[Outcome]:
    """Evaluates each template as a list's one item. `settings` is the text of muster.yml."""
    tasks = [{"debug": {"msg": [text]}, "ignore_errors": True} for text in templates]
    play = {"hosts": "localhost", "gather_facts": False, "vars": variables, "tasks": tasks}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "play.json").write_text(json.dumps([play]))
        Path(folder, "muster.yml").write_text(settings)
        env = env | {"HOME": folder, "LC_ALL": "C.UTF-8", "ANSIBLE_STDOUT_CALLBACK": "jsonl"}
        command = [str(MUSTER), "play", "play.json"]
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True)
    events = (json.loads(line) for line in done.stdout.splitlines())
    results = [event["hosts"]["localhost"] for event in events if event.get("hosts")]
    if done.returncode != 0 or len(results) != len(templates):
        raise RuntimeError(f"muster stopped at {templates[len(results):][:1]}: {done.stderr!r}")
    return [{"error" if each.get("failed") else "value": each["msg"]} for each in results]


def in_muster(templates: list[str], variables: dict[str, Any]) -> list[Outcome]:
    return run_tasks(templates, variables, {}, "")


def in_ansible(python: str, templates: list[str], variables: dict[str, Any]) -> list[Outcome]:
    request = json.dumps({"variables": variables, "templates": templates}).encode()
    command = [python, str(HERE / "reference.py")]
    done = subprocess.run(command, input=request, capture_output=True, check=True)
    return list(json.loads(done.stdout))


def agree(ours: Outcome, theirs: Outcome) -> bool:
    # As text, since 1, 1.0 and True are equal in Python.
    same = json.dumps(ours, sort_keys=True) == json.dumps(theirs, sort_keys=True)
    return same or ("error" in ours and "error" in theirs)


def is_listed(ours: Outcome, theirs: Outcome) -> bool:
    return bool(
        ONLY_MUSTER_FAILS.search(ours.get("error", ""))
        or ONLY_ANSIBLE_FAILS.search(theirs.get("error", ""))
        or ANSIBLE_SHOWS_INTERNALS.search(str(theirs.get("value")))
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("python", help="the Python that has ansible-core 2.20")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=20_000)
    options = parser.parse_args()

    templates = sorted(grammar.templates(options.seed, options.count), key=len)
    ours = in_muster(templates, grammar.VARIABLES)
    theirs = in_ansible(options.python, templates, grammar.VARIABLES)
    differing = [case for case in zip(templates, ours, theirs) if not agree(*case[1:])]
    unlisted = [case for case in differing if not is_listed(*case[1:])]
    for template, our, their in unlisted:
        print(f"{template!r}\n    muster:  {our}\n    Ansible: {their}")
    failing = sum("error" in outcome for outcome in theirs)
    print(f"{len(templates)} templates, of which {failing} fail in Ansible:", end=" ")
    print(f"{len(differing) - len(unlisted)} listed differences, {len(unlisted)} others")
    return 1 if unlisted else 0


if __name__ == "__main__":
    sys.exit(main())
