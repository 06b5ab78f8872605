"""Vault files, inline secrets, password sources and the `muster vault` commands."""

import subprocess
import textwrap

import pytest

from harness import command_line

# ansible-vault wrote both, with the password "pw"; the second with the salt "s".
FROM_ANSIBLE = """\
$ANSIBLE_VAULT;1.2;AES256;prod
66643334306130646137613037353335633333366138633165323662393937393434343061383237
6466303163316536613563363765653830636362646363630a653361363731353937303165386330
62396339323439373765393036666539326233386537373132646333323964366364636333346362
3861643038393834640a353762376434636537333262646639323861633565383334306363613563
32343635613565303435633239663961326233633166363737613636663063363333
"""
PLAIN = "secret: from ansible\n"
SALTED = """\
$ANSIBLE_VAULT;1.1;AES256
37330a65623536646537343230383735353936376637396533353131633831383033323362663130
3531653334616563313737376462396435653733633832383431610a336365363766656137326231
6366663063326136643138336138373135343135
"""


@pytest.fixture
def vault(project):
    project.write("right", "pw\n")
    project.write("wrong", "other\n")
    return project.write("vault.yml", FROM_ANSIBLE, mode=0o640)


def view(project, *options, **more):
    return project.run("vault", "view", *options, "vault.yml", **more)


def test_writes_the_same_bytes_as_ansible(project, vault):
    env = {"ANSIBLE_VAULT_ENCRYPT_SALT": "s"}
    assert project.run("vault", "encrypt", "--vault-id=right", input="hi\n", env=env).out == SALTED


def test_reads_a_vault_saved_on_windows(project, vault):
    project.write("vault.yml", FROM_ANSIBLE.replace("\n", "\r\n").encode())
    project.write("right", b"pw\r\n")
    assert view(project, "--vault-id=right").out == PLAIN


def test_password_sources(project, vault):
    project.write("script", "#!/bin/sh\necho pw\n", mode=0o755)
    project.write("keys-client.sh", '#!/bin/sh\n[ "$2" = prod ] || exit 2\necho pw\n', mode=0o755)
    for options in [
        ["--vault-password-file=script"],
        ["--vault-id=prod@keys-client.sh"],
        ["--vault-id=missing", "--vault-id=prod@wrong", "--vault-id=dev@right"],
    ]:
        assert view(project, *options).out == PLAIN
    assert view(project, "-J", input="pw\n").out == PLAIN
    assert view(project, env={"ANSIBLE_VAULT_IDENTITY_LIST": "a@wrong, b@right"}).out == PLAIN
    assert "did not find a secret" in view(project, "--vault-id=x@keys-client.sh", code=1).err
    view(project, "--vault-id=dev@right", env={"ANSIBLE_VAULT_ID_MATCH": "1"}, code=1)


def test_wrong_password_names_the_file(project, vault):
    play = "- {hosts: localhost, gather_facts: false, vars_files: [vault.yml], tasks: [debug: ]}"
    for run in [
        view(project, "--vault-id=wrong", code=1),
        project.play(play, "--vault-id=wrong", code=1),
    ]:
        assert "Decryption failed" in run.err and "vault.yml" in run.err


def test_encrypt_and_decrypt_follow_links_and_make_files_private(project, vault):
    real = project.write("real", "text")
    (project.folder / "link").symlink_to("real")
    project.run("vault", "encrypt", "--vault-id=dev@right", "link")
    assert real.read_text().startswith("$ANSIBLE_VAULT;1.2;AES256;dev\n")
    again = project.run("vault", "encrypt", "--vault-id=right", "link", code=1)
    assert "already encrypted" in again.err
    project.run("vault", "decrypt", "--vault-id=right", "link")
    assert (real.read_text(), real.stat().st_mode & 0o777) == ("text", 0o600)


def test_several_passwords_need_a_choice(project, vault):
    both = ["vault", "encrypt", "--vault-id=a@wrong", "--vault-id=b@right"]
    assert "--encrypt-vault-id" in project.run(*both, input="x", code=5).err
    assert ";b\n" in project.run(*both, "--encrypt-vault-id=b", input="x").out


def test_rekey_changes_all_files_or_none(project, vault):
    project.write("plain", "text")
    rekey = ["vault", "rekey", "--new-vault-id=new@wrong", "vault.yml"]
    env = {"ANSIBLE_VAULT_PASSWORD_FILE": "right"}
    project.run(*rekey, "plain", env=env, code=1)
    assert vault.read_text() == FROM_ANSIBLE
    project.run(*rekey, env=env)
    assert view(project, "--vault-id=wrong").out == PLAIN
    assert vault.stat().st_mode & 0o777 == 0o640


def test_edit_keeps_the_label_and_leaves_no_plain_text(project, vault):
    project.write("editor", '#!/bin/sh\nstat -c %a "$1" "${1%/*}" >>"$1"\n', mode=0o755)
    temporary = project.folder / "tmp"
    temporary.mkdir()

    def edit(editor, code=0):
        env = {"EDITOR": editor, "TMPDIR": str(temporary)}
        project.run("vault", "edit", "--vault-id=right", "vault.yml", env=env, code=code)
        assert not list(temporary.iterdir())

    edit("true")
    edit("false", code=1)
    assert vault.read_text() == FROM_ANSIBLE
    edit("./editor")
    assert vault.read_text().startswith("$ANSIBLE_VAULT;1.2;AES256;prod\n")
    assert view(project, "--vault-id=right").out == PLAIN + "600\n700\n"


def test_create_asks_twice(project):
    create = ["vault", "create", "--skip-tty-check", "vault.yml"]
    env = {"EDITOR": "sh -c 'echo new >$0'"}
    assert "do not match" in project.run(*create, input="a\nb\n", env=env, code=1).err
    project.run(*create, input="a\na\n", env=env)
    assert view(project, input="a\n").out == "new\n"
    assert "exists" in project.run(*create, input="a\na\n", env=env, code=1).err


def test_inline_secret_is_data_and_opens_only_when_used(project, vault):
    made = project.run("vault", "encrypt_string", "--vault-id=right", "-n", "a", "{{ 1 }}").out
    unused = "b: !vault |\n" + textwrap.indent("$ANSIBLE_VAULT;1.1;AES256\nzz\n", "  ")
    project.write("vars.yml", made + unused)
    options = ["-e@vars.yml", "-e@vault.yml", "--vault-id=right"]
    run = project.tasks("- debug: {msg: '{{ a }} {{ secret }}'}", *options)
    assert run.messages == ["{{ 1 }} from ansible"]
    assert "Vault format" in project.tasks("- debug: {msg: '{{ b }}'}", *options, code=2).text


def test_vars_file_may_be_an_encrypted_list_of_dictionaries(project, vault):
    project.run("vault", "encrypt", "--vault-id=right", project.write("l.yml", "[{a: 1}, {b: 2}]"))
    play = "- {hosts: localhost, gather_facts: false, vars_files: [l.yml], tasks: [{debug: %s}]}"
    assert project.play(play % "{msg: 'x{{ a }}{{ b }}'}", "--vault-id=right").messages == ["x12"]


def test_encrypt_string_names_standard_input_given_as_a_dash(project, vault):
    run = project.run("vault", "encrypt_string", "--vault-id=right", "-n", "a", "-", input="x")
    assert run.out.startswith("a: !vault |")


@pytest.mark.parametrize("output, number", [("/dev/stderr", 2), ("/dev/fd/3", 3)])
def test_output_to_a_descriptor_keeps_what_its_file_has(project, vault, output, number):
    log = project.write("log", "earlier\n")
    decrypt = command_line("vault", "decrypt", "--vault-id=right", "--output", output, "vault.yml")
    shell = ["sh", "-c", f'"$@" {number}>>log', "sh", *decrypt]
    subprocess.run(shell, check=True, cwd=project.folder, env=project.env)
    assert log.read_text() == "earlier\n" + PLAIN
