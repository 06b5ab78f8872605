"""Tries the limits of docs/limits.md from both sides, under a cap on memory and time.

`make test` runs the cheap cases, and `make limits` those that are marked as costly.
"""

import base64
import contextlib
import gzip
import hmac
import json
import os
import subprocess
import tarfile
import threading
import time
from dataclasses import dataclass
from typing import Callable

import pytest

import server as servers
from harness import Project, Run, command_line
from kube_mock import MockCluster, refusal
from oidc_mock import MockProvider
from outside import Service
from plans import action, shell
from resources import Resources, manifest
from sign_in import TOKEN_FILE, last_refusal, write_tokens
from test_access_oidc import log_in, oidc_flags
from test_galaxy import Galaxy, collection_archive
from test_resource_live import settings, stored
from test_triggers import SECRET, Template, plan_text

# The sanitizers reserve terabytes of address space.
pytestmark = pytest.mark.plain_only

KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30
UNDER, OVER, BOTH = ("under",), ("over",), ("under", "over")


class Capped(Project):
    """Each process gets `memory` bytes of address space, and each command `seconds`."""

    def __init__(self, folder, memory, seconds):
        super().__init__(folder)
        self.memory, self.seconds = memory, seconds
        self.env["ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED"] = "1"

    def command_line(self, *arguments):
        return ["prlimit", f"--as={self.memory}", *command_line(*arguments)]

    def run(self, *arguments, code=None, env=None, output=subprocess.PIPE):
        done = subprocess.run(
            self.command_line(*arguments),
            cwd=self.folder,
            env=self.env | (env or {}),
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.PIPE,
            timeout=self.seconds,
            errors="replace",
        )
        run = Run(done.returncode, done.stdout or "", done.stderr)
        assert run.code >= 0 and "muster: out of memory" not in run.text, run.text[-2000:]
        assert code in (None, run.code), run.text[-2000:]
        return run


@dataclass
class Limit:
    """`attempt(project, size)` gives a Run. Of its output, `shows` is part at the size `under`,
    and `complaint` at `over`, which is one more unless the limit counts things unseen as well."""

    name: str
    under: int
    complaint: str
    attempt: Callable
    shows: str = ""
    over: int = 0
    costly: tuple = ()
    is_error: bool = True


def nested(opening, count, inside, closing):
    return opening * count + inside + closing * count


def sparse(project, name, size):
    path = project.write(name, b"")
    os.truncate(path, size)
    return path


def letters(count):
    """A shell command that prints that many bytes."""
    return f"head -c {count} /dev/zero | tr '\\0' a"


def jinja(template):
    """In the template, N stands for the size."""
    return lambda project, n: render(project, template.replace("N", str(n)))


def render(project, template, *flags):
    return project.run("render", project.write("template", template.encode()), *flags)


def go(project, template):
    return render(project, template, "--engine=go")


def with_variables(project, text, template="{{ a | flatten }}"):
    return render(project, template, "-e", f"@{project.write('variables.yml', text.encode())}")


def aliases(project, n):
    thousands, ones = divmod(n, 1000)
    uses = ",".join(["*many"] * thousands + ["*one"] * ones)
    text = f"one: &one 1\nmany: &many {[1] * 999}\na: [{uses}]"
    return with_variables(project, text, "{{ a | length }}")


def ini_references(project, n):
    chain = "".join(f"k{i} = %(k{i + 1})s\n" for i in range(n))
    project.write("a.ini", f"[global]\n{chain}k{n} = end\n")
    return render(project, "{{ lookup('ini', 'k0', file='a.ini') }}")


def encrypted(project, n):
    arguments = [sparse(project, "file", n), "--vault-password-file", project.write("key", "word")]
    run = project.run("vault", "encrypt", *arguments)
    if run.code == 0:
        project.run("vault", "decrypt", *arguments, code=0)
        assert arguments[0].stat().st_size == n
    return run


DATA = [
    Limit(
        "YAML depth",
        200,
        "more than 200 levels",
        lambda p, n: with_variables(p, "a: " + nested("[", n - 1, "7", "]")),
        "[7]",
    ),
    Limit(
        "YAML depth through an alias",
        200,
        "more than 200 levels",
        lambda p, n: with_variables(p, f"b: &b {nested('[', n - 2, '7', ']')}\na: [*b]"),
        "[7]",
    ),
    Limit(
        "JSON depth",
        200,
        "more than 200 levels",
        jinja("{{ ('[' * N ~ 7 ~ ']' * N) | from_json | flatten }}"),
        "[7]",
    ),
    Limit("YAML aliases", 5_000_000, "more than 5000000 values", aliases, "5000"),
    Limit("YAML integer", 4300, "4300 digits", jinja("{{ ('7' * N) | from_yaml }}"), "7" * 4300),
    Limit("JSON integer", 4300, "4300 digits", jinja("{{ ('7' * N) | from_json }}"), "7" * 4300),
    Limit("INI references", 10, "more than 10 deep", ini_references, "end"),
    Limit("vault", 250 * MIB, "more than 250 MiB", encrypted, costly=BOTH),
    Limit(
        "file read whole",
        GIB,
        "larger than 1024 MiB",
        lambda p, n: render(p, f"{{{{ lookup('file', '{sparse(p, 'big', n)}') | length }}}}"),
        str(GIB),
        costly=UNDER,
    ),
]


def query(project, expression):
    return render(project, f"{{{{ {{'a': 7}} | json_query('{expression}') }}}}")


TEMPLATES = [
    Limit(
        "Jinja brackets",
        500,
        "more than 500 deep",
        lambda p, n: render(p, "{{ " + nested("(", n - 1, "7", ")") + " }}"),
        "7",
    ),
    Limit(
        "Jinja tags",
        500,
        "more than 500 deep",
        lambda p, n: render(p, nested("{% if 1 %}", n, "7", "{% endif %}")),
        "7",
    ),
    Limit(
        "Go brackets",
        200,
        "more than 200 deep",
        lambda p, n: go(p, "{{ " + nested("(", n - 1, "7", ")") + " }}"),
        "7",
    ),
    Limit(
        "operators",
        1490,
        "more than 1500 deep",
        lambda p, n: render(p, "{{ 0" + " + 1" * n + " }}"),
        "1490",
        over=1501,
    ),
    Limit(
        "steps",
        4900,
        "more than 50000000 steps",
        jinja(
            "{% set r = range(10000) %}{% for _ in range(N) %}{% for _ in r %}"
            "{% endfor %}{% endfor %}done"
        ),
        "done",
        over=5001,
        costly=BOTH,
    ),
    Limit(
        "memory",
        124,
        "more than 2048 MiB of memory",
        jinja(
            "{% set l = [] %}{% for i in range(N) %}{% set _ = l.append('a' * 4096 * 4096) %}"
            "{% endfor %}{{ l | length }}"
        ),
        "124",
        over=140,
        costly=BOTH,
    ),
    Limit(
        "text", 256 * MIB, "256 MiB", jinja("{{ ('a' * N) | length }}"), "268435456", costly=UNDER
    ),
    Limit(
        "list", 10**7, "10000000 items", jinja("{{ range(N) | last }}"), "9999999", costly=UNDER
    ),
    Limit(
        "sequence",
        10**7,
        "10000000 numbers",
        jinja("{{ query('sequence', 'count=N') | last }}"),
        "10000000",
        costly=UNDER,
    ),
    Limit(
        "items of tuples",
        5000,
        "10000000 items",
        jinja("{{ range(1000) | product(range(N)) | last }}"),
        "4999",
        costly=UNDER,
    ),
    Limit("tuple", 1000, "to 1000", jinja("{{ [1] | product(repeat=N) | first | sum }}"), "1000"),
    Limit("indent", 1000, "up to 1000", jinja("{{ [7] | to_json(indent=N) }}"), " " * 1000 + "7"),
    Limit(
        "password",
        MIB,
        "to 1048576",
        jinja("{{ lookup('password', '/dev/null', length=N) | length }}"),
        "1048576",
        costly=UNDER,
    ),
    Limit(
        "match steps",
        22,
        "20000000 steps",
        jinja("{{ ('a' * N ~ '!') is match('(a+)+$') }}"),
        "False",
        costly=BOTH,
    ),
    Limit(
        "match memory",
        1_500_000,
        "512 MiB",
        jinja("{{ ('a' * N) is match('(a|b)*$') }}"),
        "True",
        over=2_000_000,
        costly=BOTH,
    ),
    Limit(
        "replacements",
        255,
        "more than 256 MiB",
        jinja("{{ ('a' * N) | regex_replace('a', 'b' * 2 ** 20) | length }}"),
        str(255 * MIB),
        over=257,
        costly=BOTH,
    ),
    Limit(
        "groups",
        250,
        "more than 250 deep",
        jinja("{{ 'a' is match('(' * N ~ 'a' ~ ')' * N) }}"),
        "True",
    ),
    Limit(
        "Go groups",
        100,
        "more than 100 deep",
        lambda p, n: go(p, f'{{{{ mustRegexMatch "{nested("(", n, "a", ")")}" "a" }}}}'),
        "true",
    ),
    Limit(
        "Go counts",
        1000,
        "above 1000",
        lambda p, n: go(p, f'{{{{ mustRegexMatch "a{{1,{n}}}" "a" }}}}'),
        "true",
    ),
    Limit(
        "exact decimals",
        1316,  # of 49.8 bits each
        "more than 65536 bits",
        lambda p, n: go(p, "{{ mulf" + " 0.970000000000001" * n + " }}"),
        "e-18",
    ),
    Limit(
        "JMESPath depth",
        200,
        "200 levels",
        lambda p, n: query(p, nested("(", n - 1, "a", ")")),
        "7",
    ),
    Limit(
        "JMESPath steps",
        23,
        "more than 50000000 steps",
        lambda p, n: query(p, "[@]" + " | [@, @][]" * n + " | length(@)"),
        str(2**23),
        costly=BOTH,
    ),
]


def inventory(project, text, *flags, name="hosts", **options):
    source = project.write(name, text.encode())
    return project.run("inventory", "-i", source, *(flags or ["--list"]), **options)


def count_hosts(project, name, text):
    return render(project, "{{ groups.all | length }}", "-i", project.write(name, text.encode()))


def generated(project, n):
    layers = {"a": list(range(1000)), "b": list(range(n))}
    source = {"plugin": "generator", "layers": layers, "hosts": {"name": "h{{ a }}_{{ b }}"}}
    return count_hosts(project, "hosts.yml", json.dumps(source))


def group_chain(project, n):
    chain = "".join(f"[g{i}:children]\ng{i + 1}\n" for i in range(1, n))
    return inventory(project, f"{chain}[g{n}]\nweb1\n")


def inventory_folders(project, n):
    project.write("d/" + "d/" * n + "hosts", "web1")
    return project.run("inventory", "-i", "d", "--list")


def graph(project, n):
    """`n` groups hold one group of 9,998 hosts, which makes 10,000 lines for each."""
    parents = "".join(f"[g{i}:children]\nshared\n" for i in range(n))
    return inventory(project, f"{parents}[shared]\nh[1:9998]", "--graph", output=subprocess.DEVNULL)


def variable_folders(project, n):
    project.write("group_vars/all/" + "d/" * (n - 1) + "a.yml", "a: found")
    return inventory(project, "web1")


INVENTORIES = [
    Limit(
        "hosts of a range",
        10**6,
        "more than 1000000 hosts",
        lambda p, n: count_hosts(p, "hosts", f"h[1:{n}]"),
        "1000000",
        costly=UNDER,
    ),
    Limit("hosts of a generator", 1000, "1000000", generated, "1000000", costly=UNDER),
    Limit(
        "ranges",
        16,
        "more than 16 ranges",
        lambda p, n: inventory(p, "h" + "[1:1]" * n),
        "h" + "1" * 16,
    ),
    Limit("groups in groups", 200, "more than 200 deep", group_chain, "web1"),
    Limit(
        "TOML depth",
        200,
        "more than 200 deep",
        lambda p, n: inventory(
            p, f"[g.hosts.h]\na = {nested('[', n - 4, '7', ']')}", "--graph", name="hosts.toml"
        ),
        "--h",
    ),
    Limit("inventory folders", 16, "more than 16 deep", inventory_folders, "web1"),
    Limit("group_vars folders", 32, "more than 32 deep", variable_folders, "found"),
    Limit("graph", 9999, "more than 100000000 lines", graph, over=10001, costly=BOTH),
]


def task(project, module, *flags, show="'done'", **keywords):
    """Runs one task, and then prints an expression of its result `r`."""
    tasks = [module | keywords | {"register": "r"}, {"debug": {"msg": f"{{{{ {show} }}}}"}}]
    play = {"hosts": "localhost", "gather_facts": False, "tasks": tasks}
    return project.play(json.dumps([play]), *flags)


def includes(project, n):
    for i in range(1, n):
        project.write(f"{i}.yml", f"- include_tasks: {i + 1}.yml")
    project.write(f"{n}.yml", "- debug: msg=bottom")
    return project.tasks("- include_tasks: 1.yml")


def included_variables(project, n):
    project.write("d/" * n + "a.yml", "a: found")
    return task(project, {"include_vars": {"dir": "d"}}, show="a")


def copied_folders(project, n):
    project.write("d/" * n + "a", "text")
    return task(project, {"copy": "src=d/ dest=target"}, show="r.changed")


def copied_files(project, n):
    """The top folder counts too. Names of one file are cheaper than files."""
    for start in range(0, n - 1, 50_000):
        first = project.write(f"d/{start}", b"")
        for i in range(start + 1, min(start + 50_000, n - 1)):
            os.link(first, f"{project.folder}/d/{i}")
    return task(project, {"copy": "src=d/ dest=target"}, "--check", show="r.changed")


def write_tar(path, count):
    """Of empty files. The tarfile module would take minutes for millions."""
    header = tarfile.TarInfo("0" * 7).tobuf(tarfile.USTAR_FORMAT)
    others = int(header[148:154], 8) - sum(header[:7])
    with gzip.open(path, "wb", compresslevel=1) as file:
        for name in (b"%07d" % i for i in range(count)):
            file.write(b"%s%s%06o%s" % (name, header[7:148], others + sum(name), header[154:]))
        file.write(bytes(1024))


def unpacked(project, n):
    write_tar(project.folder / "a.tar.gz", n)
    return task(project, {"unarchive": "src=a.tar.gz dest=home"}, "--check", show="r.changed")


def edited(project, n):
    path = sparse(project, "big", n)
    return task(project, {"lineinfile": {"path": str(path), "line": "a"}}, "--check", show="r.msg")


def searched(project, n):
    path = sparse(project, "big", n - 5)
    with path.open("a") as file:
        file.write("ready")
    return task(project, {"wait_for": {"path": str(path), "search_regex": "ready", "timeout": 60}})


def diffed(project, n):
    project.write("new", b"a" * n)
    return task(project, {"copy": "src=new dest=target"}, "--diff")


def external(project, script, **keywords):
    project.write("modules.d/own/module.yml", "{version: '1', script: own.sh}")
    project.write("modules.d/own/own.sh", f"#!/bin/sh\n{script}\n")
    return task(project, {"own": None}, **keywords)


def padded_result(n):
    return f"echo '{{}}'; head -c {n - 3} /dev/zero | tr '\\0' ' '"


def library_module(project, n):
    project.write("library/own", f"#!/bin/sh\n# WANT_JSON\n{padded_result(n)}\n")
    return task(project, {"own": None})


def redirected(project, n):
    home = "collections/ansible_collections/a/b"
    routes = {f"m{i}": {"redirect": f"a.b.m{i + 1}"} for i in range(n)}
    project.write(f"{home}/meta/runtime.yml", json.dumps({"plugin_routing": {"modules": routes}}))
    project.write(f"{home}/plugins/modules/m{n}.sh", "#!/bin/sh\n# WANT_JSON\necho '{}'\n")
    return task(project, {"a.b.m0": None})


def python_filter(template):
    def attempt(project, n):
        project.write(
            "filter_plugins/own.py",
            """
            from jinja2 import pass_context

            @pass_context
            def variable(context, name):
                return context.get(name)

            def nest(depth):
                return [nest(depth - 1)] if depth else 7

            class FilterModule:
                def filters(self):
                    return {"variable": variable, "nest": nest}
            """,
        )
        chain = {f"v{i}": f"{{{{ 'v{i + 1}' | variable }}}}" for i in range(n)} | {f"v{n}": 7}
        show = f"'got ' ~ ({template.replace('N', str(n))})"
        return task(project, {"set_fact": {"a": 1}}, "-e", json.dumps(chain), show=show)

    return attempt


def logged_in(project, *flags, banner=":"):
    """Through an ssh that runs the command here."""
    script = f'#!/bin/sh\n{banner}\nfor last; do :; done\nexec sh -c "$last"\n'
    ssh = f"-eansible_ssh_executable={project.write('ssh', script, 0o755)}"
    return project.run("adhoc", "all", "-i", "127.0.0.2,", "-m", "ping", ssh, *flags)


def slow_fact(project, n):
    project.write("facts/slow.fact", f'#!/bin/sh\nsleep {n}\necho \'{{"a": "found"}}\'\n', 0o755)
    arguments = f"fact_path={project.folder}/facts gather_subset=!all,!min,local"
    return project.run("adhoc", "localhost", "-m", "setup", "-a", arguments)


PLAYS = [
    Limit("includes", 500, "more than 500 deep", includes, "bottom"),
    Limit("include_vars folders", 32, "more than 32 deep", included_variables, "found"),
    Limit("copied folders", 256, "more than 256 folders deep", copied_folders, "true", costly=BOTH),
    Limit("copied files", 10**6, "more than 1000000 files", copied_files, "true", costly=BOTH),
    Limit("members", 2 * 10**6, "more than 2000000 members", unpacked, "true", costly=BOTH),
    Limit("edited file", GIB, "larger than 1024 MiB", edited, "line added", costly=UNDER),
    Limit("wait_for file", GIB, "larger than 1024 MiB", searched, "done", costly=UNDER),
    Limit("diff", 104_448, "104448", diffed, "+aaa", is_error=False),
    Limit(
        "result",
        191 * MIB,  # and a third more in Base64
        "larger than 256 MiB",
        lambda p, n: task(p, {"slurp": f"src={sparse(p, 'big', n)}"}, show="r.content | length"),
        "267037356",
        over=192 * MIB,
        costly=BOTH,
    ),
    Limit(
        "values of a result",
        8_388_500,
        "more than 8388608 values",
        lambda p, n: external(
            p, f"echo '{{\"a\": ['; yes 1, | head -n {n - 1}; echo '1]}}'", show="r.a | length"
        ),
        "8388500",
        over=8_388_608,
        costly=BOTH,
    ),
    Limit(
        "output of a program",
        GIB,
        "more than 1024 MiB",
        jinja("{{ lookup('pipe', 'head -c N /dev/zero') | length }}"),
        str(GIB),
        costly=BOTH,
    ),
    Limit(
        "output of raw",
        256 * MIB,
        "more than 256 MiB",
        lambda p, n: task(p, {"raw": letters(n)}, show="r.stdout | length"),
        "268435456",
        costly=BOTH,
    ),
    Limit(
        "external module",
        64 * MIB,
        "more than 64 MiB",
        lambda p, n: external(p, padded_result(n)),
        "done",
        costly=BOTH,
    ),
    Limit("library module", 64 * MIB, "more than 64 MiB", library_module, "done", costly=BOTH),
    Limit("redirects of a name", 32, "there are more than 32", redirected, "done"),
    Limit("Python calls", 50, "more than 50 deep", python_filter("v0"), "got 7", costly=BOTH),
    Limit(
        "Python depth",
        197,
        "more than 198 deep",
        python_filter("N | nest | flatten"),
        "got [7]",
        costly=BOTH,
    ),
    Limit(
        "login banner",
        MIB - 64 * KIB,
        "more than 1 MiB",
        lambda p, n: logged_in(p, banner=f"yes | head -c {n}"),
        "pong",
        over=MIB + 64 * KIB,
    ),
    Limit(
        "SSH password",
        4096,
        "longer than 4096 bytes",
        lambda p, n: logged_in(p, f"-eansible_password={'a' * n}"),
        "pong",
    ),
    Limit("fact script", 9, "10 s", slow_fact, "found", over=11, costly=BOTH, is_error=False),
]


def fetched(project, answer):
    with Service(answer) as service:
        lookup = f"lookup('url', '{service.url}/0', split_lines=false)"
        return render(project, f"{{{{ {lookup} | length }}}} bytes")


def redirects(project, n):
    def answer(call):
        step = int(call.path[1:])
        return (302, b"", ("Location", f"/{step + 1}")) if step < n else (200, b"end")

    return fetched(project, answer)


def long_headers(project, n):
    headers = [(f"X-{i:04}", "a" * (KIB - len("X-0000: \r\n"))) for i in range(n)]
    return fetched(project, lambda call: (200, b"end", *headers))


def graphql_query(project, document):
    project.write("query", document)
    with Service(lambda call: (200, {"data": {"a": "answered"}})) as service:
        lookup = f"lookup('graphql', api_endpoint='{service.url}', query=lookup('file', 'query'))"
        return render(project, f"{{{{ {lookup} }}}}")


def graphql_key(project, answer=lambda call: {}, **arguments):
    """In check mode, on a centre that answers the field `list` by a function and has no key."""
    with Service(lambda call: (200, {"data": answer(call)})) as service:
        arguments["api_endpoint"] = service.url
        return task(project, {"graphql_config": arguments}, "--check")


def graphql_pages(project, n):
    def page(call):
        number = len(pages) + 1
        pages.append(number)
        return {"keys": {"name": [], "nextCursor": str(number) if number < n else None}}

    pages = []
    listing = "query ($cursor: String) { keys(after: $cursor) { name nextCursor } }"
    return graphql_key(project, page, items=[], prune="a.", operations={"list": listing})


def graphql_number(kind):
    def attempt(project, n):
        return graphql_key(
            project, lambda call: {"getConfig": None}, name="a", value=f"1e{n}", type=kind
        )

    return attempt


@contextlib.contextmanager
def galaxy_server(project):
    with Galaxy() as galaxy:
        threading.Thread(target=galaxy.serve_forever, args=[0.01], daemon=True).start()
        project.env["ANSIBLE_GALAXY_SERVER"] = galaxy.url
        try:
            yield galaxy
        finally:
            galaxy.shutdown()


def galaxy_pages(project, n):
    with galaxy_server(project) as galaxy:
        galaxy.add_collection("a.b", {f"1.0.{i}": {} for i in range(n)})
        return project.run("galaxy", "collection", "install", "a.b", "-p", "collections")


def required(project, kind, names):
    project.write("requirements.yml", json.dumps({f"{kind}s": names}))
    return project.run("galaxy", kind, "install", "-r", "requirements.yml", "-p", "installed")


def galaxy_collections(project, n):
    paths = (project.write(f"{i}.tar.gz", collection_archive(f"a.c{i}", "1.0.0")) for i in range(n))
    return required(project, "collection", [{"name": str(path), "type": "file"} for path in paths])


def role_archive(project):
    project.write("role/meta/main.yml", b"")
    subprocess.run(["tar", "czf", "role.tar.gz", "role"], cwd=project.folder, check=True)
    return str(project.folder / "role.tar.gz")


def galaxy_roles(project, n):
    source = role_archive(project)
    return required(project, "role", [{"name": f"r{i}", "src": source} for i in range(n)])


def role_size(project, n):
    sparse(project, "role/big", n)
    return required(project, "role", [{"src": role_archive(project)}])


def role_files(project, n):
    write_tar(project.folder / "files.gz", n - 1)
    meta = gzip.compress(tarfile.TarInfo("meta/main.yml").tobuf())
    path = project.write("role.tar.gz", meta + (project.folder / "files.gz").read_bytes())
    return required(project, "role", [{"src": str(path)}])


@contextlib.contextmanager
def scripted_cluster(project, script, user=None):
    with MockCluster() as cluster:
        cluster.script += script
        project.write("home/.kube/config", json.dumps(cluster.kubeconfig(user)))
        try:
            yield cluster
        finally:
            cluster.shutdown()


def busy_cluster(project, n):
    with scripted_cluster(project, [refusal(429, Retry_After="1")] * n + [stored("1")]):
        return project.run("resource", "health", "widget/a")


def silent_cluster(project, n):
    with scripted_cluster(project, [stored("1")]) as cluster:
        reply = cluster.reply
        cluster.reply = lambda request: time.sleep(n * request.path.endswith("/a")) or reply(
            request
        )
        return project.run("resource", "health", "widget/a")


def slow_plugin(project, n):
    version = "client.authentication.k8s.io/v1"
    answer = json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": {"token": "t"}})
    plugin = {"apiVersion": version, "command": "sh", "args": ["-c", f"sleep {n}; echo '{answer}'"]}
    with scripted_cluster(project, [stored("1")], {"exec": plugin | {"interactiveMode": "Never"}}):
        return project.run("resource", "health", "widget/a")


def conflicts(project, n):
    project.write("cm.json", settings("example.com"))
    script = []
    for size in range(n + 1):
        read, grown = stored(str(size), size), stored(str(size), size + 1)
        script += [read, grown, refusal(409) if size < n else grown]
    with scripted_cluster(project, script):
        flags = ["--argocd-cm-path=cm.json", "--yes"]
        return project.run("resource", "run-action", "widget/a", "grow", *flags)


SERVICES = [
    Limit(
        "HTTP answer",
        512 * MIB,
        "larger than 512 MiB",
        lambda p, n: fetched(p, lambda call: (200, b"a" * n)),
        "536870912 bytes",
        costly=BOTH,
    ),
    Limit("HTTP headers", 299, "> 307200", long_headers, "3 bytes"),
    Limit("HTTP redirects", 10, "more than 10 redirects", redirects, "3 bytes"),
    Limit(
        "GraphQL document",
        MIB,
        "larger than 1 MiB",
        lambda p, n: graphql_query(p, "{a".ljust(n - 1) + "}"),
        "answered",
    ),
    Limit(
        "GraphQL depth",
        200,
        "more than 200 levels",
        lambda p, n: graphql_query(p, nested("{a", n, "", "}")),
        "answered",
    ),
    Limit("GraphQL pages", 10_000, "more than 10000 pages", graphql_pages, "done", costly=BOTH),
    Limit(
        "GraphQL retries", 100, "to 100", lambda p, n: graphql_key(p, items=[], retries=n), "done"
    ),
    Limit("GraphQL exponent", 999_999_999, "999999999", graphql_number("number"), "done"),
    Limit("GraphQL zeros", 4096, "4096 zeros", graphql_number("integer"), "done"),
    Limit("Galaxy pages", 1000, "more than 1000 pages", galaxy_pages, "1.0.999", costly=BOTH),
    Limit("collections", 2000, "2000 collections", galaxy_collections, "a.c1999", costly=BOTH),
    Limit("roles", 10_000, "more than 10000 roles", galaxy_roles, "r9999", costly=BOTH),
    Limit("size of a role", GIB, "1024 MiB", role_size, "installed", costly=BOTH),
    Limit(
        "files of a role",
        199_999,
        "200000 files",
        role_files,
        "installed",
        over=200_001,
        costly=BOTH,
    ),
    Limit("busy cluster", 10, "refused", busy_cluster, costly=BOTH),
    Limit("silent cluster", 57, "60 s", silent_cluster, over=70, costly=BOTH),
    Limit("exec plugin", 297, "300 s", slow_plugin, over=303, costly=BOTH),
    Limit("conflicts", 15, "15 conflicts", conflicts, "patched", costly=BOTH),
]


def lua(project, script, ending='return {status = "Healthy"}'):
    project.write("scripts/example.com/Widget/health.lua", f"{script}{ending}".encode())
    return Resources(project).run("health", manifest(), "--scripts=scripts")


def lua_result(project, n):
    script = f"local s = ('a'):rep(2 ^ 20) for i = 1, {n} do obj['k' .. i] = s end return obj"
    return Resources(project).act(script, "-o", "json", output=subprocess.DEVNULL)


def lua_print(project, n):
    run = lua(project, f"print(('a'):rep({n - 1}) .. 'z') ")
    return Run(run.code, "whole" if "az" in run.err else f"cut to {run.err.count('aa') * 2}", "")


SCRIPTS = [
    Limit(
        "Lua source",
        MIB,
        "may be 1 MiB",
        lambda p, n: lua(p, "", 'return {status = "Healthy"}'.rjust(n)),
        "Healthy",
    ),
    Limit(
        "Lua constructors",
        60,
        "too many syntax levels",
        lambda p, n: lua(p, f"local a = {nested('{', n, '', '}')} "),
        "Healthy",
        over=70,
    ),
    Limit(
        "Lua memory",
        120,
        "may use 128 MiB",
        lambda p, n: lua(p, f"local t = {{}} for i = 1, {n} do t[i] = ('a'):rep(2 ^ 20 + i) end "),
        "Healthy",
        over=128,
        costly=BOTH,
    ),
    Limit(
        "Lua time",
        900,
        "time limit is 1 second",
        lambda p, n: lua(p, f"local t = os.clock() while os.clock() - t < {n / 1000} do end "),
        "Healthy",
        over=1100,
        costly=BOTH,
    ),
    Limit("Lua print", 64 * KIB, "cut to 65536", lua_print, "whole", is_error=False),
    Limit("Lua result", 63, "more than 64 MiB", lua_result, costly=BOTH),
]


def plan(actions=(shell("a", ":"),), name="demo", **spec):
    head = {"apiVersion": "planifest.io/v1alpha1", "kind": "Plan", "metadata": {"name": name}}
    return json.dumps(head | {"spec": spec | {"phases": [{"name": "p", "actions": actions}]}})


def validated(project, text):
    return project.run("plan", "validate", project.write("plan.yaml", text.encode()))


def applied(project, text, *flags):
    return project.run("plan", "apply", project.write("plan.yaml", text.encode()), *flags)


def variable_chain(project, n):
    chain = {f"v{i}": f"{{{{ .vars.v{i + 1} }}}}" for i in range(1, n)} | {f"v{n}": "end"}
    return validated(project, plan(variables=chain))


def variable_size(project, n):
    variables = {f"v{i}": f'{{{{ repeat {MIB} "a" }}}}' for i in range(n)}
    return validated(project, plan(variables=variables))


def logged(project, n):
    applied(project, plan([shell("a", f"yes 1234567 | head -c {n - 8}; echo the-end")]))
    return project.run("plan", "logs", "demo", "a")


def reported(project, report):
    """Gives all that is kept of a custom executor's answer."""
    with Service(lambda call: (200, report)) as service:
        project.write("muster.yml", json.dumps({"executors": {"own": service.url}}))
        run = applied(project, plan([action("a", "own", timeout="1s")]))
    kept = [
        project.run("plan", *words, "demo").out for words in (["status", "--details"], ["logs"])
    ]
    return Run(run.code, "".join(kept), run.err)


def succeeded(**fields):
    return json.dumps({"status": "SUCCEEDED"} | fields).encode()


PLANS = [
    Limit(
        "plan", 64 * MIB, "at most 64 MiB", lambda p, n: validated(p, plan().ljust(n)), costly=BOTH
    ),
    Limit(
        "actions",
        200_000,
        "at most 200000 actions",
        lambda p, n: validated(p, plan([shell(f"a{i}", ":") for i in range(n)])),
        costly=BOTH,
    ),
    Limit("plan's name", 253, "253", lambda p, n: validated(p, plan(name="a" * n))),
    Limit("action's name", 253, "253", lambda p, n: validated(p, plan([shell("a" * n, ":")]))),
    Limit(
        "attempts",
        10_000,
        "to 10000",
        lambda p, n: validated(p, plan(retryPolicy={"maxAttempts": n})),
    ),
    Limit("parallel", 1000, "at most 1000", lambda p, n: applied(p, plan(), f"--parallel={n}")),
    Limit("variables from variables", 200, "over 200 deep", variable_chain),
    Limit("variables", 255, "more than 256 MiB", variable_size, over=257, costly=BOTH),
    Limit("log", 16 * MIB - KIB, "keeps 16 MiB", logged, "the-end", 16 * MIB + 8, BOTH, False),
    Limit(
        "outputs",
        MIB,
        "over 1 MiB",
        lambda p, n: reported(p, succeeded(outputs={"big": "a" * (n - 2)})),
        '"big"',
        is_error=False,
    ),
    Limit(
        "message",
        2000,
        "a" * 2000 + "...",
        lambda p, n: reported(p, succeeded(message="a" * n)),
        "a" * 2000 + '"',
        is_error=False,
    ),
    Limit(
        "executor's answer",
        2 * MIB,
        "larger than 2 MiB",
        lambda p, n: reported(p, succeeded().ljust(n)),
        "Succeeded",
        costly=OVER,
    ),
    Limit(
        "template's name",
        200,
        "up to 200",
        lambda p, n: p.run("template", "put", "a" * n, p.write("plan.yaml", plan())),
    ),
    Limit(
        "token's name",
        100,
        "up to 100",
        lambda p, n: p.run("token", "create", "a" * n, "--role=admin"),
    ),
]


def as_run(reply):
    return Run(int(reply.status >= 400), reply.text, "")


def sent(method, target, text):
    """Spaces make the body as long as asked."""
    return lambda server, n: as_run(
        server.admin.request(method, target, data=text.ljust(n), status=None)
    )


def headers(server, n):
    head = "GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\nX: ".ljust(n, "a")
    answer = servers.exchange_raw(server, f"{head}\r\n\r\n".encode()).decode()
    return Run(int(not answer.startswith("HTTP/1.1 200")), answer, "")


def delivered(server, body, headers):
    path = f"{Template(server).path}/webhook"
    return as_run(server.anonymous.post(path, data=body, headers=headers, status=None))


def payload(server, n):
    return delivered(
        server, "{}".ljust(n), {"X-Gitlab-Token": SECRET, "X-Gitlab-Event": "Note Hook"}
    )


def delivery_age(server, n):
    at = str(int(time.time()) - n)
    digest = hmac.digest(base64.b64decode(SECRET[6:]), f"a.{at}.{{}}".encode(), "sha256")
    signed = {"webhook-id": "a", "webhook-timestamp": at, "X-Gitlab-Event": "Note Hook"}
    signature = f"v1,{base64.b64encode(digest).decode()}"
    return delivered(server, "{}", signed | {"webhook-signature": signature})


def signed_in(server, **claims):
    browser, _ = log_in(server, server.provider, **claims)
    return Run(0, "", "") if browser.session else Run(1, "", last_refusal(server)["detail"])


def token_file(server, n):
    project = server.project
    tokens = write_tokens(project, {f"t{i}": "readonly" for i in range(n)})
    try:
        with servers.Server(project, env=TOKEN_FILE, state="tokens.db") as other:
            return as_run(other.client(tokens[f"t{n - 1}"]).get("/api/v1/session"))
    except AssertionError as refused:
        return Run(1, "", str(refused))


def paused(before, after):
    """Sends a request in two parts, `n` seconds apart."""

    def attempt(server, n):
        connection = servers.open_socket(server, before)
        time.sleep(n)
        with contextlib.suppress(ConnectionError):
            connection.sendall(after)
            if servers.read_to_end(connection).count(b" 200 OK") == (before + after).count(b"GET"):
                return Run(0, "", "")
        return Run(1, "", "closed")

    return attempt


HEALTH = b"GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\n"
LAST = b"Connection: close\r\n\r\n"

REQUESTS = [
    Limit("headers", 64 * KIB, "over 65536 bytes", headers, over=65 * KIB),
    Limit("body", MIB, "over 1048576 bytes", sent("POST", "/api/v1/templates/stored/run", "{}")),
    Limit(
        "submission",
        16 * MIB,
        "over 16777216 bytes",
        sent("POST", "/api/v1/plans", plan()),
        costly=BOTH,
    ),
    Limit("template", 4 * MIB, "over 4194304 bytes", sent("PUT", "/api/v1/templates/a", plan())),
    Limit("payload", 8 * MIB, "over 8388608 bytes", payload),
    Limit("delivery's age", 280, "5 minutes", delivery_age, over=301),
    Limit(
        "page",
        1000,
        "to 1000",
        lambda s, n: as_run(s.admin.get(f"/api/v1/plans?limit={n}", status=None)),
    ),
    Limit("OIDC name", 255, "255 bytes", lambda s, n: signed_in(s, sub="a" * n)),
    Limit(
        "OIDC groups",
        2000,
        "2000 groups",
        lambda s, n: signed_in(s, groups=[f"g{i}" for i in range(n)]),
    ),
    Limit("token file", 1000, "more than 1000 tokens", token_file, "t999"),
    Limit("slow request", 18, "closed", paused(HEALTH, LAST), over=22, costly=BOTH),
    Limit(
        "idle connection",
        127,
        "closed",
        paused(HEALTH + b"\r\n", HEALTH + LAST),
        over=133,
        costly=BOTH,
    ),
]


def each_side(limits):
    cases = [
        pytest.param(
            limit,
            side,
            id=f"{limit.name}, {side}",
            marks=[pytest.mark.costly] * (side in limit.costly),
        )
        for limit in limits
        for side in BOTH
    ]
    return pytest.mark.parametrize("limit, side", cases)


def check(subject, limit, side):
    is_over = side == "over"
    run = limit.attempt(subject, limit.over or limit.under + 1 if is_over else limit.under)
    has_text = (limit.complaint if is_over else limit.shows) in run.text
    has_failed = run.code != 0
    excerpt = f"{run.text[:700]}\n...\n{run.text[-700:]}"
    assert (has_failed, has_text) == (is_over and limit.is_error, True), excerpt


@each_side(DATA + TEMPLATES + INVENTORIES + PLAYS + SERVICES + SCRIPTS + PLANS)
def test_commands(tmp_path, limit, side):
    memory, seconds = (6 * GIB, 400) if side in limit.costly else (2 * GIB, 30)
    try:
        check(Capped(tmp_path, memory, seconds), limit, side)
    finally:
        subprocess.run(["rm", "-rf", tmp_path], check=True)


@pytest.fixture(scope="module")
def capped_server(tmp_path_factory):
    """Most of its address space is the stacks of its threads."""
    project = Capped(tmp_path_factory.mktemp("server"), 8 * GIB, 30)
    with pytest.MonkeyPatch.context() as patch, MockProvider() as provider:
        patch.setattr(servers, "command_line", project.command_line)
        with servers.Server(project, *oidc_flags(project, provider.url)) as server:
            server.provider = provider
            server.admin.put("/api/v1/templates/stored", data=plan_text())
            yield server


@each_side(REQUESTS)
def test_requests(capped_server, limit, side):
    check(capped_server, limit, side)
