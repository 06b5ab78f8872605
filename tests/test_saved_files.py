"""Files as editors, spreadsheets and web pages leave them mean what the plain ones do."""

import json

import pytest

from plans import shell
from sign_in import TOKEN_FILE
from test_galaxy import archive

BOM, NO_BREAK = "\ufeff", "\u00a0"


def save(project, name, text):
    """With a byte order mark, a lone CR after each line, and a no-break space for each `~`."""
    return project.write(name, (BOM + text.replace("\n", "\r").replace("~", NO_BREAK)).encode())


def test_inventory_limit_file_and_settings(project):
    save(project, "hosts", "# Shop\n[web]\nweb[1:3]~\n[web:vars]\nport~=~8080~\n")
    save(project, "ansible.cfg", "[defaults]\ninventory~=~hosts~\n")
    save(project, "old (copy, 2)/site.retry", "web1~\nweb3\n")
    listed = json.loads(project.run("inventory", "--list", "-l", "@old (copy, 2)/site.retry").out)
    assert listed["_meta"]["hostvars"] == {"web1": {"port": 8080}, "web3": {"port": 8080}}


@pytest.mark.parametrize("application, code", [("shop/web", 0), ("shop/prod", 1)])
def test_policy(project, application, code):
    rules = """# Who may sync
        p, ann, applications, sync, shop/*, allow~
        p,~ann, applications, sync,~shop/prod, deny
    """
    policy = save(project, "policy.csv", rules)
    project.run(
        "rbac", "can", "ann", "sync", "applications", application, "--policy", policy, code=code
    )


def test_token_file(project, serve):
    save(project, "tokens.csv", f"# Tokens\nci,~readonly,~{'a' * 40}~\n")
    client = serve(env=TOKEN_FILE).client("a" * 40)
    assert client.get("/api/v1/session").json["role"] == "role:readonly"


def test_vault_and_its_password(project):
    project.write("password", "word")
    vault = project.run("vault", "encrypt", "--vault-password-file=password", input="text").out
    view = ["vault", "view", save(project, "vault", vault), "--vault-password-file=password"]
    assert project.run(*view).out.strip() == "text"
    save(project, "password", "word\n")
    assert "byte order mark" in project.run(*view, code=1).err


def test_connection_password(project):
    ssh = project.write("ssh", '#!/bin/sh\n"$SSH_ASKPASS" password: > given\nexit 255\n', 0o755)
    flags = ["--connection-password-file", save(project, "password", "word\n")]
    project.run(
        "adhoc", "all", "-i127.0.0.2,", "-mping", f"-eansible_ssh_executable={ssh}", *flags, code=4
    )
    assert (project.folder / "given").read_text().strip() == "word"


def test_secret_of_a_plan(plans):
    save(plans.project, "secret", "word\n  \n\n")
    plans.write(
        [shell("a", "printf %s {{ .secrets.s }} > given")], secrets={"s": {"file": "secret"}}
    )
    plans.apply()
    assert (plans.folder / "given").read_text() == "word"


def test_a_required_version_keeps_its_spelling(project):
    source = project.write("role.tar.gz", archive({"role/meta/main.yml": "{}"}))
    project.write("requirements.yml", f"- {{name: shop, src: {source}, version: 1.10}}")
    project.run("galaxy", "role", "install", "-r", "requirements.yml", "-p", "roles")
    assert "shop, 1.10" in project.run("galaxy", "role", "list", "-p", "roles").out
