"""Plants a secret in each place that takes one, and searches everything that a run leaves.

strace records the arguments of every program that starts, however short its life, also on the host.
"""

import base64
import json
import os
import re
import shlex
import subprocess
from urllib.parse import parse_qsl, quote, urlsplit

import pytest

import harness
import server as server_module
import web
from oidc_mock import MockProvider
from plans import action, shell
from sign_in import Browser

# Letters and digits stay as they are in a URL, in JSON and in a shell's quotes.
MARK = b"hush7q2zk4"
IN_BASE64 = [base64.b64encode(MARK[start:][: (len(MARK) - start) // 3 * 3]) for start in range(3)]
ENCODED = [*IN_BASE64, MARK.hex().encode(), MARK.upper()]


def secret(name):
    return f"{MARK.decode()}_{name}+!"


def with_login(url, name):
    return url.replace("//", f"//me:{quote(secret(name), safe='')}@")


def names_in(data):
    """The secrets in the bytes, by name."""
    found = {name.decode() for name in re.findall(MARK + rb"_?(\w*)", data)}
    return found | {"encoded" for form in ENCODED if form in data}


class Search:
    """What the project's folder `given` holds is the user's own, and is not searched."""

    def __init__(self, project):
        self.project, self.said = project, []
        self.trace = project.folder / "arguments"
        project.env["TMPDIR"] = str(project.folder / "home")
        # The leak checker needs ptrace for itself.
        project.env["ASAN_OPTIONS"] += ":detect_leaks=0"

    def traced(self, command):
        options = "-D -f -qq -A -s 65536 -e signal=none -e trace=execve,execveat -o".split()
        # This is faster, but sudo cannot work under it.
        filtering = ["--seccomp-bpf"] * ("ProxyCommand" not in " ".join(command))
        return ["strace", *filtering, *options, str(self.trace), *command]

    def give(self, name, content):
        text = content if isinstance(content, str) else json.dumps(content)
        return self.project.write(f"given/{name}", text, 0o600)

    def run(self, *arguments, **options):
        run = self.project.run(*arguments, **options)
        self.said.append(run.text)
        return run

    def findings(self, host=None):
        """The names of the secrets in each place that has any."""
        folder = self.project.folder
        places = {"output": "\n".join(self.said).encode()}
        for path in folder.rglob("*"):
            name = path.relative_to(folder)
            if path.is_file() and name.parts[0] != "given":
                places[str(name)] = path.read_bytes()
        if host:
            upper = host.folder / "h1/upper"
            for path in upper.rglob("*"):
                if path.is_file() and not path.is_symlink():
                    places[f"host:/{path.relative_to(upper)}"] = path.read_bytes()
            pack = harness.LAB["host_command"](host.folder, "h1", "tar", "cP", "/tmp", "/dev/shm")
            places["host:memory"] = subprocess.check_output(pack)
        return {place: names for place, data in places.items() if (names := names_in(data))}


@pytest.fixture
def search(project, monkeypatch):
    search, plain = Search(project), harness.command_line
    for module in harness, server_module:
        monkeypatch.setattr(module, "command_line", lambda *words: search.traced(plain(*words)))
    return search


class Doorman(web.Handler):
    """Asks for a login, notes the secrets that come, and then refuses."""

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        heard = f"{self.path} {self.headers}".encode() + body
        for login in re.findall(rb"Basic (\S+)", heard):
            heard += b" " + base64.b64decode(login)
        names = names_in(heard) - {"encoded"}
        self.server.heard |= names
        self.answer(403 if names else 401, b"no", [("WWW-Authenticate", 'Basic realm="test"')])

    do_HEAD = do_POST = do_GET


@pytest.fixture
def door():
    with web.Server() as server:
        server.RequestHandlerClass, server.heard = Doorman, set()
        yield server


def traced_login(host):
    """Options with which the host's sshd descends from muster, and ends with the run."""
    sshd = harness.LAB["host_command"](host.folder, "h1", "/usr/sbin/sshd", "-i")
    proxy = shlex.join([*sshd, "-f", "/etc/fleet/sshd_config"])
    options = shlex.join(["-oControlMaster=no", f"-oProxyCommand={proxy}"])
    return "-i", host.inventory, f"--ssh-extra-args={options}"


def test_the_search_finds_what_is_leaked_on_purpose(search, host):
    names = ["shown", "argument", "remote", "file", "memory"]
    play = """
        - hosts: h1
          gather_facts: false
          become: true
          tasks:
            - debug: {msg: "{{ shown | urlencode }}"}
            - {command: "true {{ argument }}", delegate_to: localhost, become: false}
            - {command: "true {{ remote }}"}
            - copy: {content: "{{ file }}", dest: /leak}
            - copy: {content: "{{ memory }}", dest: /tmp/leak}
            - copy: {content: "{{ (item + file) | b64encode }}", dest: "{{ playbook_dir }}/../{{ item }}"}
              loop: [a, ab, abc]
              delegate_to: localhost
              become: false
        """
    values = search.give("values.json", {name: secret(name) for name in names})
    search.run("play", search.give("play.yml", play), f"-e@{values}", *traced_login(host))
    found = search.findings(host)
    host.shell("rm /leak /tmp/leak")
    assert found == {
        "output": {"shown"},
        "arguments": {"argument", "remote"},
        "host:/leak": {"file"},
        "host:memory": {"memory"},
        **dict.fromkeys(["a", "ab", "abc"], {"encoded"}),
    }


ON_A_HOST = """
- hosts: h1
  become: true
  tasks:
    - raw: id
    - {ping: , become_user: daemon}
    - {ping: , become_method: su}
    - user:
        name: ann
        password: "{{ hash }}"
        generate_ssh_key: true
        ssh_key_type: ed25519
        ssh_key_passphrase: "{{ user_key }}"
    - debconf: {name: a, question: a/b, vtype: password, value: "{{ debconf }}"}
    - {copy: {content: "{{ validated }}", dest: /a, validate: cat %s /none}, no_log: true, ignore_errors: true}
    - {command: {cmd: cat, stdin: "{{ job }}"}, async: 60, poll: 1, no_log: true}
    - {command: "true", environment: {WORD: "{{ variable }}"}}
    - ignore_errors: true
      ignore_unreachable: true
      block:
        - {user: {name: ann, password: "{{ bad_hash }}:"}}
        - {ping: , vars: {ansible_become_password: "{{ wrong_become }}"}}
        - {ping: , vars: {ansible_password: "{{ wrong_login }}"}}
"""


def test_logins_and_accounts_on_a_host(search, host):
    host.shell(
        f"""
        printf '%s\\n' 'root:{secret("account")}' 'deploy:{secret("account")}' | chpasswd -c SHA256
        sed -i 's/^auth.*pam_unix.so.*/& nodelay/' /etc/pam.d/common-auth
        printf 'deploy ALL=(ALL) ALL\\nDefaults timestamp_timeout=0, logfile=/sudo.log\\n' > /etc/sudoers.d/deploy
        mv /etc/fleet/authorized_keys /keys
        """
    )
    names = "hash user_key debconf validated job variable bad_hash wrong_become wrong_login".split()
    values = {name: secret(name) for name in names}
    passwords = dict.fromkeys(["ansible_password", "ansible_become_password"], secret("account"))
    search.give("group_vars/all.json", values | passwords)
    play = search.give("play.yml", ON_A_HOST)
    run = search.run("play", play, *traced_login(host), "-vvvv", "--diff")
    assert "Incorrect sudo password" in run.out and "Permission denied" in run.out
    assert run.recap("h1")["ignored"] == 4
    found = search.findings(host)
    host.shell(
        """
        mv /keys /etc/fleet/authorized_keys; echo 'deploy ALL=(ALL) NOPASSWD: ALL' > /etc/sudoers.d/deploy
        userdel ann; rm /etc/shadow- /var/cache/debconf/passwords.dat*
        """
    )
    found.pop("host:/etc/shadow-", None)
    assert found == {
        "host:/etc/shadow": {"hash"},
        "host:/var/cache/debconf/passwords.dat": {"debconf"},
    }


# All of these fail, so each shows its result and its source.
REFUSED = """
- uri: {url: "LOGIN(uri_url)/a"}
- uri: {url: "DOOR/a?page=1&access_token=SECRET(uri_query)"}
- uri: {url: DOOR, user: me, password: "SECRET(uri_password)"}
- uri: {url: DOOR, headers: {Authorization: "Bearer SECRET(uri_header)"}}
- get_url: {url: "LOGIN(get_url)/a", dest: a}
- get_url: {url: DOOR/a, dest: a, url_username: me, url_password: "SECRET(get_url_password)"}
- get_url: {url: DOOR/a, dest: a, headers: {Private-Token: "SECRET(get_url_header)"}}
- get_url: {url: DOOR/a, dest: a, checksum: "sha256:LOGIN(checksum)/sums"}
- {get_url: {url: "{{ item }}", dest: a}, loop: ["LOGIN(item)/a", "LOGIN(second_item)/a"]}
- {get_url: {url: DOOR/a, dest: a}, environment: {http_proxy: "LOGIN(proxy)", no_proxy: ""}}
- {get_url: {url: DOOR/a, dest: a}, environment: {http_proxy: "LOGIN(bad_proxy):x", no_proxy: ""}}
- unarchive: {src: "LOGIN(unarchive)/a.tar", dest: ., remote_src: true}
- apt_key: {url: "LOGIN(apt_key)/a", keyring: ring.gpg}
- apt: {deb: "LOGIN(apt_deb)/a.deb"}
- apt_repository: {repo: "wrong LOGIN(apt_line) stable main"}
- authorized_key: {user: root, path: keys, key: "LOGIN(keys)/a"}
- git: {repo: "LOGIN(git_url)/a.git", dest: clone}
- git: {repo: "DOOR/a.git?token=SECRET(git_query)", dest: clone}
- shell: "echo 'DOOR?token=SECRET(followed)',1; echo DOOR?token=SECRET(ended); false"
- {assert: {that: false}, loop: ["LOGIN(asserted)"]}
- pip: {name: a, executable: /bin/false, extra_args: "-i LOGIN(pip_url)"}
- graphql_config: {api_endpoint: DOOR, api_token: "SECRET(graphql)", name: a, value: b}
- graphql_config: {api_endpoint: "LOGIN(graphql_url)", name: a, value: b}
- graphql_config: {api_endpoint: DOOR, headers: {X-Api-Key: "SECRET(graphql_header)"}, name: a, value: b}
- debug: {msg: "{{ lookup('url', 'LOGIN(lookup_url)/a?token=SECRET(lookup_query)') }}"}
- debug: {msg: "{{ lookup('url', 'DOOR', username='me', password=vaulted) }}"}
- openssh_keypair: {path: none/key, passphrase: "SECRET(keypair)"}
- yum_repository: {name: a, password: "SECRET(yum)", proxy_password: "SECRET(yum_proxy)", wrong: 1}
- expect: {command: sh -c 'echo Word?; read a; false', responses: {Word: "{{ answer }}"}}
- mount: {path: /none, state: present, opts: "password=SECRET(mount)", opts_no_log: true}
- own: {token: "{{ external }}"}
- {command: {cmd: sh -c 'cat; false', stdin: "{{ item }}"}, loop: "{{ hidden }}", no_log: true}
- {debug: {msg: "{{ hidden[0] | int(wrong=1) }}"}, no_log: true}
- {assert: {that: "hidden[0] == 1", fail_msg: "{{ hidden }}"}, no_log: true, retries: 1, delay: 0}
- {include_tasks: "{{ hidden[0] }}", no_log: true}
- include_vars: broken.vault
- debug: {msg: "{{ lookup('file', 'other.vault') }}"}
"""
ACCEPTED = """
- include_vars: values.vault
- {copy: {content: "{{ hidden }}", dest: kept}, no_log: true}
- {set_fact: {copied: "{{ hidden }}"}, no_log: true}
- {debug: , loop: "{{ hidden }}", when: false, no_log: true}
- {ping: , loop: ["LOGIN(skipped)"], when: false}
- {include_tasks: empty.yml, loop: ["LOGIN(included)"]}
- openssh_keypair: {path: key, type: ed25519, passphrase: "SECRET(keypair)", force: true}
- yum_repository:
    {name: a, reposdir: ., description: a, baseurl: "LOGIN(yum_url)", password: "SECRET(yum)"}
"""
HEARD = """uri_url uri_query uri_password uri_header get_url get_url_password get_url_header checksum
    item second_item proxy unarchive apt_key apt_deb keys git_url git_query graphql graphql_url graphql_header
    lookup_url lookup_query vaulted"""


def planted(text, door):
    text = re.sub(r"SECRET\((\w+)\)", lambda found: secret(found[1]), text)
    text = re.sub(r"LOGIN\((\w+)\)", lambda found: with_login(door.url, found[1]), text)
    return text.replace("DOOR", door.url)


def test_tasks_in_every_format_and_when_they_fail(search, door):
    def vault(name, content, password="password"):
        search.run("vault", "encrypt", f"--vault-id=given/{password}", search.give(name, content))

    search.give("password", secret("vault_password"))
    search.give("other", secret("other_password"))
    values = {name: secret(name) for name in ("vaulted", "answer", "external")}
    vault("values.vault", values | {"hidden": [secret("no_log")]})
    vault("broken.vault", f"a: !{secret('broken')[:-2]} b")
    vault("other.vault", secret("unopened"), "other")
    search.give(
        "modules.d/own/module.yml", "{version: 1, script: run, args: {token: {secret: true}}}"
    )
    search.give("modules.d/own/run", "#!/bin/sh\ncat >&2; exit 1\n").chmod(0o700)
    tasks = planted(ACCEPTED, door)
    for task in planted(REFUSED, door).strip().splitlines():
        tasks += f"- block:\n    {task}\n    - debug: msg=unrefused\n  rescue: [meta: noop]\n"
    search.give("tasks.yml", tasks)
    search.give("empty.yml", "[]")
    play = search.give(
        "play.yml", "[{hosts: localhost, gather_facts: false, tasks: [import_tasks: tasks.yml]}]"
    )
    env = {"ANSIBLE_LOG_PATH": "log", "ANSIBLE_CALLBACKS_ENABLED": "tree,profile"}
    for output in "default", "yaml", "minimal", "oneline", "json", "jsonl":
        (search.project.folder / "given/a.repo").unlink(missing_ok=True)
        flags = ["--output", output, "--junit", f"{output}.xml", "--grid", f"{output}.grid"]
        run = search.run(
            "play", play, "--vault-id=given/password", "-vvvv", "--diff", *flags, env=env
        )
        assert not re.search(r'msg"?: "?unrefused', run.out)
    assert "text is malformed here" in run.text
    vault("hosts.ini", f"a ansible_password=b {secret('inventory')}")
    run = search.run("inventory", "-i", "given/hosts.ini", "--list", "--vault-id=given/password")
    assert "text is malformed here" in run.err
    unsplit = search.give(
        "unsplit.yml", f"- hosts: all\n  tasks:\n    - uri: password='{secret('unsplit')}"
    )
    assert "failed at splitting" in search.run("play", unsplit, code=4).err
    assert door.heard == set(HEARD.split())
    assert names_in((play.parent / "a.repo").read_bytes()) == {"yum", "yum_url"}
    # As in Ansible, these two programs are given their URL as it is written.
    assert search.findings() == {
        "arguments": {"git_url", "git_query", "pip_url", "followed", "ended"}
    }


def test_only_what_is_shown_of_a_tasks_own_url_is_masked(project):
    own = [
        ("https://me:pw@a.test/x", "https://********@a.test/x"),
        ("https://token@a.test", "https://********@a.test"),
        (
            "postgres://me:p@w@a.test:1/b,redis://:p/w@b.test",
            "postgres://********@a.test:1/b,redis://********@b.test",
        ),
        ("'http://a.test?a=1&private_token=t' b", "'http://a.test?a=1&private_token=********' b"),
        *[
            (url, url)
            for url in ("ssh://git@a.test/b", "https://a.test:1/b@v1", "http://[::1]/@b", "://")
        ],
    ]
    project.write("other", "https://you:theirs@a.test")
    tasks = [
        {
            "command": {"cmd": "cat - other", "stdin": "\n".join(url for url, _ in own)},
            "register": "said",
        },
        {"debug": {"msg": "{{ said.stdout_lines[0] }}"}},
    ]
    run = project.tasks("".join(f"- {json.dumps(task)}\n" for task in tasks), "--output", "json")
    shown, asked = (task["hosts"]["localhost"] for task in json.loads(run.out)["plays"][0]["tasks"])
    assert shown["stdout_lines"] == [masked for _, masked in own] + ["https://you:theirs@a.test"]
    assert asked["msg"] == own[0][0]


def test_galaxy_and_the_configuration(search, door):
    settings = """
        [galaxy]
        server = LOGIN(default_server)
        [galaxy_server.one]
        url = DOOR
        token = SECRET(galaxy_token)
        [galaxy_server.two]
        url = DOOR
        username = me
        password = SECRET(galaxy_password)
        """
    search.project.env["ANSIBLE_CONFIG"] = str(search.give("ansible.cfg", planted(settings, door)))
    for kind, entry, servers in [
        ("role", "me.role", ""),
        ("role", "LOGIN(role_archive)/a.tar.gz?token=SECRET(role_query)", ""),
        ("role", "git+LOGIN(role_git)/a.git", ""),
        ("collection", "git+LOGIN(collection_git)/a.git", ""),
        ("role", f"git+{door.url.replace('//', '//SECRET(lone_token)@')}/a.git", ""),
        ("collection", "me.lib", "one"),
        ("collection", "me.lib", "two"),
    ]:
        wanted = search.give("wanted.yml", f"{kind}s:\n  - name: {planted(entry, door)}\n")
        env = {"ANSIBLE_GALAXY_SERVER_LIST": servers} if servers else {}
        assert "403" in search.run("galaxy", kind, "install", "-r", wanted, env=env, code=1).text
    search.run("config", "dump", "-t", "all", env={"ANSIBLE_GALAXY_SERVER_LIST": "one,two"})
    heard = "default_server role_archive role_query role_git collection_git lone_token"
    heard += " galaxy_token galaxy_password"
    assert door.heard == set(heard.split()) and search.findings() == {}


def test_plans_and_the_server(search, plans, serve, door):
    login = base64.b64encode(f"me:{secret('registry')}".encode()).decode()
    registry = door.url.removeprefix("http://")
    search.give("config.json", {"auths": {registry: {"auth": login}}})
    cluster = {
        "current-context": "a",
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": door.url}}],
        "users": [{"name": "a", "user": {"token": secret("kubeconfig")}}],
    }
    builder = "#!/bin/sh\nfor word; do case $word in --digest-file=*) printf sha256:%064d 0 > ${word#*=}; esac; done"
    search.give("bin/kaniko", builder).chmod(0o700)
    search.give("app/Dockerfile", "FROM scratch\n")
    search.give(
        "play.yml", "[{hosts: localhost, gather_facts: false, tasks: [fail: {msg: '{{ word }}'}]}]"
    )
    token = secret("server_token").ljust(40, "x")
    executors = {"outside": {"url": door.url, "token": {"env": "EXECUTOR"}}}
    plans.project.write("muster.yml", json.dumps({"executors": executors}))
    plans.project.env |= {
        "PATH": f"{plans.folder}/given/bin:{os.environ['PATH']}",
        "KUBECONFIG": str(search.give("kubeconfig", cluster)),
        "DOCKER_CONFIG": str(plans.folder / "given"),
        "EXECUTOR": secret("executor"),
    }
    uses = {
        "script": shell("script", "echo USE | base64; echo USE >&2; false"),
        "header": action("header", "http", {"url": door.url, "headers": {"X-Key": "USE"}}),
        "query": action("query", "http", {"url": door.url + "/?key=USE"}),
        "git": action("git", "git", {"repo": door.url, "path": "clone", "password": "USE"}),
        "vars": action("vars", "playbook", {"playbook": "given/play.yml", "vars": {"word": "USE"}}),
        "custom": action("custom", "outside", {"field": "USE"}),
        "notice": action(
            "notice",
            "webhook-wait",
            {"approvalUrl": door.url, "token": "USE"},
            timeout="500ms",
            onFailure="continue",
        ),
    }
    actions = [
        json.loads(json.dumps(use).replace("USE", "{{ .secrets.%s }}" % name))
        for name, use in uses.items()
    ]
    manifest = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}}
    actions.append(action("cluster", "kubernetes", {"manifest": json.dumps(manifest)}))
    actions.append(action("image", "kaniko", {"context": "given/app", "tags": [f"{registry}/a:1"]}))
    secrets = {name: {"file": str(search.give(name, secret(name)))} for name in uses}
    path = plans.write(actions, secrets=secrets, onFailure="continue")
    search.run("plan", "apply", path, "-v")
    search.run("plan", "apply", path, "--dry-run", code=None)

    with MockProvider() as provider:
        provider.describe_as(token_endpoint=door.url)
        env = {
            "MUSTER_OIDC_CLIENT_SECRET": secret("oidc"),
            "MUSTER_SERVER_TOKEN_FILE": str(search.give("tokens", f"ci, admin, {token}")),
        }
        server = serve(
            "--oidc-issuer", provider.url, "--oidc-client-id", "muster", "--no-heal", env=env
        )
        browser = Browser(server)
        asked = dict(parse_qsl(urlsplit(browser.open("/auth/login").headers["Location"]).query))
        search.said.append(str(browser.open(f"/auth/callback?code=c&state={asked['state']}")))
    client = server.client(token)
    hook = {"secret": {"file": str(search.give("hook", secret("webhook")))}}
    client.put("/api/v1/templates/a", {"text": path.read_text(), "webhook": hook})
    for headers, status in ({"X-Gitlab-Token": secret("webhook")}, 200), (
        {"X-Gitlab-Token": secret("guess")},
        401,
    ):
        reply = server.anonymous.post(
            "/api/v1/templates/a/webhook",
            {},
            headers=headers | {"X-Gitlab-Event": "Note Hook"},
            status=status,
        )
        search.said.append(reply.text)
    search.said.append(server.client(secret("stolen")).get("/api/v1/plans", status=401).text)
    pages = ["/metrics", "/api/v1/audit", "/api/v1/templates/a", "/api/v1/plans/demo"]
    pages += [f"/api/v1/plans/demo/actions/{entry['name']}" for entry in actions]
    search.said += [client.get(page).text for page in pages]
    for command in ("status", "demo", "--details"), ("logs", "demo"):
        search.run("plan", *command, env={"MUSTER_SERVER": server.url, "MUSTER_TOKEN": token})
    server.stop()
    state = with_login("postgres://127.0.0.1:1/a", "postgres")
    search.run("plan", "list", env={"MUSTER_STATE": state}, code=4)
    search.run("config", "dump", env={"MUSTER_STATE": state})
    heard = "header query git custom executor notice kubeconfig registry oidc"
    assert door.heard == set(heard.split()) and search.findings() == {}
