"""Runs generated playbooks with look-ahead on and off, and compares all that they show and leave.

    look_ahead.py MUSTER CASES [FIRST_SEED]

Three hosts have a folder each, and share another. A case runs twice, as little changes the second time.
"""

import json
import os
import random
import re
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

HOSTS = ["a", "b", "c"]
NAMES = ["f1", "f2", "f3"]
VOLATILE = re.compile(
    r'"(start|end|delta|[acm]time|inode|version|_timestamp|id|duration)": *("[^"]*"|[\d.e+]+)'
)


class Author:
    """Writes one case. With several forks, only one host at a time writes to the shared folder."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.forks = self.random.choice([1, 3])
        self.files = {"templates/page.j2": "{{ mark }} {{ lookup('file', shared + '/seed') }}\n"}
        self.looks, self.outputs = [], []

    def pick(self, *choices):
        return self.random.choice(choices)

    def chance(self, share):
        return self.random.random() < share

    def text(self):
        known = [f"{{{{ {name}.stat.exists | default('-') }}}}" for name in self.looks[-2:]]
        known += [f"{{{{ {name}.stdout | default('-') }}}}" for name in self.outputs[-2:]]
        known += [f"{{{{ hostvars.a.{name}.changed | default('-') }}}}" for name in self.looks[-1:]]
        rare = self.pick(
            "{{ lookup('pipe', 'echo x >> ' ~ own ~ '/piped; echo p') }}",
            "{{ lookup('fileglob', own ~ '/*', wantlist=true) | length }}",
            "{{ nothing }}",
        )
        return rare if self.chance(0.06) else self.pick("x", "x", "y", "{{ mark }}", *known)

    def change(self, path):
        mode = self.pick("0644", "0644", "0600")
        return self.pick(
            {"copy": {"dest": path, "content": self.text() + "\n", "mode": mode}},
            {"template": {"src": "page.j2", "dest": path, "mode": mode}},
            {"lineinfile": {"path": path, "line": self.text(), "create": True, "mode": "0644"}},
            {"lineinfile": {"path": path, "line": "y", "state": "absent"}},
            {"blockinfile": {"path": path, "block": "b", "create": True, "mode": "0644"}},
            {"replace": {"path": path, "regexp": "^x$", "replace": "z"}, "ignore_errors": True},
            {"file": {"path": path, "state": "absent"}},
            {"file": {"path": path, "mode": mode}, "ignore_errors": True},
            {"file": {"path": path + ".d", "state": "directory"}},
            {"file": {"path": path + ".d", "state": "directory"}},
            {"file": {"path": path + ".l", "src": path, "state": "link", "force": True}},
            {"shell": f"echo once >> {path}", "args": {"creates": path}},
            {"shell": f"echo quiet >> {path}", "changed_when": False},
        )

    def look(self, path):
        name = f"r{len(self.looks) + len(self.outputs)}"
        if self.chance(0.15):
            self.outputs.append(name)
            return {"shell": f"cat {path} | wc -c", "changed_when": False, "register": name}
        if self.chance(0.1):
            return {"find": {"paths": path.rpartition("/")[0], "get_checksum": True}}
        if self.chance(0.3):
            return {"slurp": {"src": path}, "ignore_errors": self.chance(0.95)}
        self.looks.append(name)
        return {"stat": {"path": path, "get_mime": False}, "register": name}

    def on_host(self):
        is_shared, is_look, is_loop = self.chance(0.35), self.chance(0.45), self.chance(0.25)
        name = "{{ item }}" if is_loop else self.pick(*NAMES)
        path = ("{{ shared }}/" if is_shared else "{{ own }}/") + name
        task = self.look(path) if is_look else self.change(path)
        if is_loop:
            task["loop"] = self.random.choices(NAMES, k=self.random.randint(0, 5))
        if is_shared and not is_look and (self.forks > 1 or self.chance(0.3)):
            only = {"when": [f"inventory_hostname == '{self.pick(*HOSTS)}'"]}
            task |= self.pick({"run_once": True}, {"throttle": 1}, only)
        if self.chance(0.12):
            task["delegate_to"] = self.pick("localhost", *HOSTS)
        if not is_look and self.chance(0.3):
            task["notify"] = self.pick("note", "wipe")
        if self.chance(0.1):
            rare = [{"check_mode": True}, {"no_log": True}, {"environment": {"E": self.text()}}]
            task |= self.pick(
                *rare, {"until": "false", "retries": 1, "delay": 0, "ignore_errors": True}
            )
        return task

    def compound(self, depth):
        if self.chance(0.5):
            parts = ["block"] + [part for part in ("rescue", "always") if self.chance(0.6)]
            return {part: self.tasks(self.random.randint(1, 3), depth + 1) for part in parts}
        name = f"included{len(self.files)}"
        path, task = self.role(name) if self.chance(0.4) else (name, {"include_tasks": name})
        self.files[path] = ""
        self.files[path] = json.dumps(self.tasks(self.random.randint(1, 4), depth + 1))
        looped = {"loop": ["p", "q"], "loop_control": {"loop_var": f"turn{depth}"}}
        return task | (looped if self.chance(0.4) else {})

    def role(self, name):
        """Where its tasks go, and the task that includes it."""
        handler = {"name": "note", "shell": f"echo {name} >> {{{{ own }}}}/f3"}
        self.files[f"roles/{name}/vars/main.yml"] = json.dumps({"mark": name})
        self.files[f"roles/{name}/handlers/main.yml"] = json.dumps([handler])
        options = {"public": self.chance(0.5), "allow_duplicates": self.chance(0.7)}
        return f"roles/{name}/tasks/main.yml", {"include_role": {"name": name} | options}

    def on_controller(self):
        return self.pick(
            {"set_fact": {"mark": self.text()}},
            {"set_fact": {"mark": self.text()}},
            {"debug": {"msg": self.text()}},
            {"fail": {"msg": "no"}, "when": [f"inventory_hostname == '{self.pick(*HOSTS)}'"]},
            {"meta": "flush_handlers"},
            {"copy": {"dest": "{{ shared }}/seed", "content": self.text()}, "run_once": True},
        )

    def tasks(self, count, depth=0):
        tasks = []
        for _ in range(count):
            condition = self.looks and self.chance(0.2) and self.pick(*self.looks[-2:])
            if depth < 2 and self.chance(0.12):
                task = self.compound(depth)
            else:
                task = self.on_controller() if self.chance(0.15) else self.on_host()
            if condition:
                exists = f"{self.pick('', 'not ')}{condition}.stat.exists | default(false)"
                task["when"] = task.get("when", []) + [exists]
            tasks.append(task)
        return tasks

    def write(self, folder):
        handlers = [
            {"name": "note", "shell": "echo handled >> {{ own }}/f1"},
            {"name": "wipe", "file": {"path": "{{ own }}/f2", "state": "absent"}},
        ]
        own = f"{folder}/state/{{{{ inventory_hostname }}}}"
        play = {
            "hosts": "all",
            "gather_facts": False,
            "vars": {"own": own, "shared": f"{folder}/state/shared", "mark": "m"},
            "tasks": self.tasks(self.random.randint(5, 20)),
            "handlers": handlers,
        } | ({"serial": 2} if self.chance(0.1) else {})
        for name, text in (self.files | {"play.yml": json.dumps([play])}).items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)


def contents(state):
    def describe(path):
        mode = path.lstat().st_mode
        link = os.readlink(path) if stat.S_ISLNK(mode) else None
        return mode, link, path.read_bytes() if stat.S_ISREG(mode) else None

    return {str(path): describe(path) for path in state.rglob("*")}


def in_host_order(output):
    """With several forks, hosts finish a task in any order."""
    tasks = output.split('"v2_playbook_on_task_start"')
    return [sorted(line for line in task.splitlines()) for task in tasks]


def run_twice(muster, folder, forks, flags, is_on):
    """What was shown and left, and how many answers came ahead."""
    state = folder / "state"
    shutil.rmtree(state, ignore_errors=True)
    for name in HOSTS + ["shared"]:
        (state / name).mkdir(parents=True)
        (state / name / "f1").write_text("x\n")
    (state / "shared/seed").write_text("s")
    command = [muster, "play", "play.yml", "-i", ",".join(HOSTS), "-c", "local", "-vvvv"]
    command += ["-f", str(forks), "--diff"] + ["--output", "jsonl"] * (forks > 1)
    environment = os.environ | {"MUSTER_LOOK_AHEAD": str(is_on), "HOME": str(folder)}
    seen, answers = [], 0
    for extra in ([], flags):
        done = subprocess.run(
            command + extra, cwd=folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode in (0, 2), done.stderr
        streams = [VOLATILE.sub("", stream) for stream in (done.stdout, done.stderr)]
        answers += sum(stream.count("ANSWERED AHEAD") for stream in streams)
        out, err = (re.sub(r".*ANSWERED AHEAD.*\n", "", stream) for stream in streams)
        shown = (out, err) if forks == 1 else (in_host_order(out), sorted(err.splitlines()))
        seen.append((done.returncode, shown, contents(state)))
    return seen, answers


def compare(muster, seeds):
    """The seeds that differ, and how many answers came ahead."""
    differing, answers = [], 0
    for seed in seeds:
        with tempfile.TemporaryDirectory() as name:
            author = Author(seed)
            author.write(Path(name))
            flags = ["--check"] * author.chance(0.15)
            without, none = run_twice(muster, Path(name), author.forks, flags, False)
            ahead, some = run_twice(muster, Path(name), author.forks, flags, True)
        answers += some
        if ahead != without or none:
            differing.append(seed)
    return differing, answers


def main():
    muster, count, first = sys.argv[1], int(sys.argv[2]), int((sys.argv[3:] or [0])[0])
    differing, answers = compare(os.path.abspath(muster), range(first, first + count))
    print(f"{count} cases, {answers} answers ahead, seeds that differ: {differing or 'none'}")
    sys.exit(bool(differing))


if __name__ == "__main__":
    main()
