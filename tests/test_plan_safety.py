"""Values stay values, secrets stay secret, and allow-lists hold."""

import base64
import random

import pytest

from plans import action, noted, shell

V = "{{ .vars.v }}"
PLACES = [
    f"printf %s {V}",
    f"printf %s '{V}'",
    f'printf %s "{V}"',
    f"printf %s ''{V}\"\"",
    "printf %s {{ .vars.v | quote }}",
    "printf %s {{ .vars.v | squote }}",
    f'printf %s "$(printf %s. {V})" | head -c -1',
    f"printf %s \"$(printf %s. '{V}')\" | head -c -1",
    f'x={V}; printf %s "$x"',
    f"# it's {V}\nprintf %s {V} # {V}",
    f": \\' $((1 << 2)) ${{x-)}} a#b; printf %s {V}",
    f"sh -c 'printf %s \"$1\"' - {V}",
    f"eval : 2>&1; : ssh; printf %s {V}",
    f"case a in a) printf %s {V};; esac",
    f"cat <<A <<'B' >/dev/null\n\"\nA\n'\nB\nprintf %s {V}",
]
IN_DOCUMENT = f"head -c -1 <<END\n{V}\nEND\n"
PIECES = [*"'\"`\\$;&|<>()*?#~ \t\n{}", "$(touch pwned)", "; touch pwned;", "END", "é", "a", "-n"]


@pytest.mark.parametrize("seed", range(4))
def test_a_value_in_a_script_stays_that_value(plans, seed):
    chance = random.Random(seed)
    values = ["".join(chance.choices(PIECES, k=chance.randint(0, 8))) for _ in range(5)]
    values.append(["", "\nEND\ntouch pwned\n", "'; touch pwned; '", "plain"][seed])
    actions, expected = [], {}
    for number, value in enumerate(values):
        for start in (["sh", "-c"], ["bash", "-o", "pipefail", "-ec"], ["env", "sh", "-c"]):
            for place in PLACES + [IN_DOCUMENT] * (start[0] != "env"):
                name = f"out{len(actions)}"
                script = f"exec > {name}\n" + place.replace(".vars.v", f".vars.v{number}")
                actions.append(action(name, "shell", {"command": start, "args": [script]}))
                expected[name] = value
    plans.write(actions)
    plans.apply(*(f"--var=v{number}={value}" for number, value in enumerate(values)))
    assert {name: (plans.folder / name).read_bytes().decode() for name in expected} == expected
    assert not (plans.folder / "pwned").exists()


@pytest.mark.parametrize(
    "script",
    [
        f"echo $(({V}))",
        f"echo `echo {V}`",
        f"echo ${{x:- {V} }}",
        f"echo \\{V}",
        f"cat <<'END'\n{V}\nEND",
        f'if A=b env sh -ec "echo {V}"; then :; fi',
        f"cat <<A\nA\neval 2>&1 \\\n echo $(echo {V})",
        f"ssh() {{ :; }}; # sh\nssh host 'echo {V}'",
        f"bash -s <<END\necho {V}\nEND",
    ],
)
def test_a_value_is_refused_where_it_cannot_be_quoted(plans, script):
    plans.write([shell("a", script)])
    plans.apply("--var", "v=1")
    plans.apply("--var", "v=1\nEND\n$(touch pwned)", code=2)


def test_the_input_of_a_shell_is_a_script_and_any_other_is_text(plans):
    plans.write(
        [action(name, "shell", {"command": [name], "stdin": f"echo {V}"}) for name in ("sh", "cat")]
    )
    plans.apply("--var", "v=1; touch pwned")
    printed = [entry["outputs"]["stdout"] for entry in plans.actions().values()]
    assert printed == ["1; touch pwned", "echo 1; touch pwned"]


def test_an_output_is_data_and_never_a_template(plans):
    plans.project.write("text", "{{ .vars.v }}; touch pwned")
    plans.write([shell("a", "cat text"), shell("b", "echo {{ .actions.a.outputs.stdout }}")])
    plans.apply()
    assert plans.actions()["b"]["outputs"]["stdout"] == "{{ .vars.v }}; touch pwned"


def stored_bytes(plans):
    return b"".join(path.read_bytes() for path in plans.folder.glob("state.db*") if path.is_file())


def test_secrets_are_masked_and_never_stored(plans):
    token, key = 'hunter"2 token', "first-line\nsecond-line\n"
    plans.project.write("key.pem", key)
    plans.project.write("short.txt", b"\xef\xbb\xbffrom-file\r\n")
    leak = """
        printf %s {{ .secrets.token }} > got; printf %s {{ .secrets.short }} >> got
        cat /proc/$$/cmdline > argv
        echo {{ .secrets.token }} {{ .secrets.token | sha256sum }} {{ .secrets.token | upper }}
        printf %s "$T" | base64; cat key.pem
        printf hunter; sleep 0.05; echo '"2 token'
        head -c 65530 /dev/zero | tr '\\0' x; printf hunter; sleep 0.05; echo '"2 token'
    """
    actions = [
        action("leak", "shell", {"script": leak, "env": {"T": "{{ .secrets.token }}"}}),
        shell("small", "echo $TOKEN"),
        shell("fails", "echo $TOKEN >&2; false", dependsOn=["leak", "small"]),
    ]
    secrets = {
        "token": {"env": "TOKEN"},
        "key": {"file": "key.pem"},
        "short": {"file": "short.txt"},
    }
    plans.write(actions, secrets=secrets)
    shown = plans.apply("-v", env={"TOKEN": token}, code=1).text
    assert (plans.folder / "got").read_text() == token + "from-file"
    assert "exited with status 1: ********" in shown
    assert "stdout" not in plans.actions()["small"]["outputs"]
    everything = (
        shown.encode()
        + stored_bytes(plans)
        + (plans.folder / "argv").read_bytes().replace(b"hunter;", b"")
    )
    everything = everything.replace(b"printf hunter", b"").replace(b"printf\\\n", b"")
    for secret in (
        'hunter"2',
        "xhunter",
        "HUNTER",
        "second-line",
        "from-file",
        base64.b64encode(token.encode()).decode(),
    ):
        assert secret.encode() not in everything


@pytest.mark.parametrize(
    "command",
    [
        ["echo", "{{ .secrets.t }}"],
        ["echo", '{{ printf "user:%s" .secrets.t | b64enc }}'],
        ["env", "sh", "-c", "echo {{ .secrets.t | upper }}"],
        "cat <<'END'\n{{ .secrets.t }}\nEND",
    ],
)
def test_a_secret_cannot_be_an_argument(plans, command):
    plans.write([action("a", "shell", {"command": command})], secrets={"t": {"env": "T"}})
    assert "would show in the list of processes" in plans.apply(env={"T": "hunter22"}, code=2).err


def test_a_secret_may_be_spelled_like_a_word_of_the_plan_but_not_be_missing(plans):
    plans.write([shell("a", "test postgres = {{ .secrets.t }}")], secrets={"t": {"env": "T"}})
    assert "secret 't': the environment variable T is empty or not set" in plans.apply(code=1).out
    plans.apply(env={"T": "postgres"})


def test_a_secret_is_masked_inside_longer_base64(plans):
    script = 'for user in a ab abc; do echo "$user:$T" | base64; done'
    plans.write([shell("a", script)], secrets={"t": {"env": "T"}})
    plans.apply(env={"T": "correct horse battery"})
    assert plans.run("logs", "demo").out.count("********") == 3


def test_the_allow_list_of_executors(plans):
    plans.project.write("muster.yml", "allowed_executors: [pause]\n")
    plans.write([noted("a")])
    assert "the executor 'shell' is not in allowed_executors" in plans.apply(code=2).err
    plans.project.write("muster.yml", "allowed_executors: [shell]\n")
    plans.apply()
    plans.project.write("muster.yml", "allowed_executors: []\n")
    plans.apply(code=2)
    assert plans.states() == {"a": "Succeeded"}


@pytest.mark.parametrize(
    "spec, is_allowed",
    [
        ({"command": ["echo", "hello", "x"]}, True),
        ({"script": f"true && echo hello {V} | true"}, True),
        ({"command": ["echo", "other"]}, False),
        ({"command": ["./true"]}, False),
        ({"script": "true; touch pwned"}, False),
        ({"script": "true $(touch pwned)"}, False),
        ({"script": "true > pwned"}, False),
        ({"script": "true ';'\ntouch pwned"}, False),
        ({"script": "PATH=. true"}, False),
        ({"script": f"{V}"}, False),
        ({"script": "true", "check": "touch pwned"}, False),
        ({"command": ["true"], "env": {"PATH": "."}}, False),
        ({"script": "touch {{ .actions.first.outputs.stdout }}"}, False),
    ],
)
def test_the_allow_list_of_commands(plans, spec, is_allowed):
    plans.project.write("muster.yml", "allowed_commands: ['true', echo hello]\n")
    plans.write(
        [shell("first", "true"), action("a", "shell", spec)], variables={"v": "touch pwned"}
    )
    run = plans.apply(code=0 if is_allowed else 2)
    assert is_allowed or "allowed_commands" in run.err
    assert not (plans.folder / "pwned").exists()


@pytest.mark.parametrize(
    "spelled", ['hunter22\\"é&', 'hunter22\\"\\u00e9&', 'hunter22\\"é\\u0026'], ids=range(3)
)
def test_a_secret_is_masked_as_any_program_writes_it_in_json(plans, spelled):
    plans.project.write("answer", f'{{"a": "{spelled}"}}'.encode())
    plans.write([shell("a", "cat answer")], secrets={"s": {"env": "S"}})
    shown = plans.apply("-v", env={"S": 'hunter22"é&'}).text
    assert "hunter22" not in shown and "stdout" not in plans.actions()["a"]["outputs"]
