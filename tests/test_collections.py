"""Debian's community.postgresql, community.mysql and community.crypto, with real servers.

Each case is a task, and whether it changes something. The servers listen only on private sockets.
"""

import contextlib
import json
import shutil
import subprocess
import tempfile
import time

import pytest

from postgres import AS_OWNER, postgres_program


@pytest.fixture
def data():
    folder = tempfile.mkdtemp(prefix="muster-database-")
    if AS_OWNER:
        shutil.chown(folder, **AS_OWNER)
    yield folder
    shutil.rmtree(folder)


@contextlib.contextmanager
def server(folder, create, serve, probe):
    subprocess.run(create, check=True, cwd=folder, stdout=subprocess.DEVNULL, **AS_OWNER)
    with subprocess.Popen(serve, cwd=folder, **AS_OWNER) as process:
        try:
            while subprocess.run(probe, capture_output=True).returncode:
                assert process.poll() is None, "the server did not start"
                time.sleep(0.1)
            yield
        finally:
            process.terminate()


def converge(project, login, steps, last):
    """Runs each step in check mode, for real, and in both again. Gives the result of `last`."""
    tasks, expected = [], []
    for name, arguments in steps:
        for check, changes in ((True, True), (False, True), (True, False), (False, False)):
            tasks.append({name: login | arguments, "check_mode": check})
            expected.append((name, check, changes))
    tasks.append({last[0]: login | last[1]})
    play = [{"hosts": "localhost", "gather_facts": False, "tasks": tasks}]
    env = {"ANSIBLE_STDOUT_CALLBACK": "ansible.posix.json"}
    run = project.play(
        json.dumps(play), "-e", "ansible_python_interpreter=/usr/bin/python3", env=env
    )
    *results, final = [
        task["hosts"]["localhost"] for task in json.loads(run.out)["plays"][0]["tasks"]
    ]
    seen = [(name, check, it["changed"]) for (name, check, _), it in zip(expected, results)]
    assert seen == expected
    return final


def test_postgresql(project, data):
    create = [postgres_program("initdb"), "--no-sync", "-U", "postgres", "-A", "trust", "-D", "db"]
    serve = [postgres_program("postgres"), "-D", "db", "-F", "-k", data, "-h", ""]
    module = "community.postgresql.postgresql_"
    steps = [
        (f"{module}db", {"name": "shop"}),
        (f"{module}user", {"name": "clerk", "password": "hunter2", "role_attr_flags": "CREATEDB"}),
        (f"{module}db", {"name": "shop", "conn_limit": "5"}),
        (f"{module}privs", {"db": "shop", "type": "database", "privs": "CREATE", "role": "clerk"}),
        (f"{module}db", {"name": "template1", "owner": "clerk"}),
    ]
    query = """select datconnlimit, rolcreatedb, has_database_privilege('clerk', 'shop', 'CREATE')
               from pg_database, pg_roles where datname = 'shop' and rolname = 'clerk'"""
    with server(data, create, serve, [postgres_program("pg_isready"), "-h", data]):
        last = (f"{module}query", {"db": "shop", "query": query})
        (row,) = converge(project, {"login_unix_socket": data}, steps, last)["query_result"]
    assert row == {"datconnlimit": 5, "rolcreatedb": True, "has_database_privilege": True}


def test_mysql(project, data):
    socket = f"{data}/socket"
    options = ["--no-defaults", f"--datadir={data}/db", "--innodb-log-file-size=4M"]
    create = ["mariadb-install-db", *options, "--auth-root-authentication-method=normal"]
    serve = ["/usr/sbin/mariadbd", *options, f"--socket={socket}", "--skip-networking"]
    probe = ["mariadb", "--no-defaults", "-uroot", f"--socket={socket}", "-e", "select 1"]
    module = "community.mysql.mysql_"
    steps = [
        (f"{module}db", {"name": "shop"}),
        (f"{module}user", {"name": "clerk", "password": "hunter2", "priv": "shop.*:SELECT"}),
        (f"{module}user", {"name": "clerk", "priv": "shop.*:SELECT,INSERT"}),
        (f"{module}db", {"name": "test", "state": "absent"}),
    ]
    query = "select Db, Insert_priv, Delete_priv from mysql.db where User = 'clerk'"
    with server(data, create, serve, probe):
        login = {"login_unix_socket": socket, "login_user": "root"}
        rows = converge(project, login, steps, (f"{module}query", {"query": query}))
    assert rows["query_result"] == [[{"Db": "shop", "Insert_priv": "Y", "Delete_priv": "N"}]]


def test_crypto(project):
    key = {"privatekey_path": "site.key"}
    module = "community.crypto."
    signing = {"path": "site.crt", "csr_path": "site.csr", "provider": "selfsigned"}
    steps = [
        (f"{module}openssl_privatekey", {"path": "site.key", "size": 2048}),
        (f"{module}openssl_csr", key | {"path": "site.csr", "common_name": "site.test"}),
        (f"{module}x509_certificate", key | signing),
    ]
    found = converge(project, {}, steps, (f"{module}x509_certificate_info", {"path": "site.crt"}))
    assert found["subject"] == {"commonName": "site.test"}
    assert found["public_key_data"]["modulus"].bit_length() == 2048
    assert (project.folder / "site.key").stat().st_mode & 0o777 == 0o600
