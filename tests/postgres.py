"""A real PostgreSQL on loopback. See the fixtures `postgres` and `database` in conftest.py."""

import glob
import os
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import uuid
from contextlib import suppress
from pathlib import Path

import psycopg2

from plans import eventually, execute

AS_OWNER = {"user": "nobody", "group": "nogroup"} if os.geteuid() == 0 else {}
PASSWORD = "s3cret-of-the-state"
ACCESS = "local all postgres trust\nhost all muster 127.0.0.1/32 password\n"


def postgres_program(name):
    return f"{sorted(glob.glob('/usr/lib/postgresql/*/bin'))[-1]}/{name}"


class Postgres:
    """The user `muster` owns the database `muster`, and has no other rights."""

    def __init__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="muster-postgres-"))
        if AS_OWNER:
            shutil.chown(self.folder, **AS_OWNER)
        create = [postgres_program("initdb"), "--no-sync", "--no-locale", "-E", "UTF8"]
        create += ["-U", "postgres", "-A", "trust", "-D", "data"]
        subprocess.run(create, check=True, cwd=self.folder, stdout=subprocess.DEVNULL, **AS_OWNER)
        (self.folder / "data/pg_hba.conf").write_text(ACCESS)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.process = None
        self.start()
        self.administer(f"CREATE USER muster PASSWORD '{PASSWORD}'")
        self.administer("CREATE DATABASE muster OWNER muster")

    def start(self, *settings):
        """Does nothing if it runs. `settings` are as in "ssl=on"."""
        if self.process:
            return
        command = [postgres_program("postgres"), "-D", "data", "-F", "-k", self.folder]
        command += ["-h", "127.0.0.1", "-p", str(self.port), *(f"--{it}" for it in settings)]
        with open(self.folder / "log", "a") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, stderr=log, **AS_OWNER)
        eventually(self.answers)

    def answers(self):
        assert self.process.poll() is None, (self.folder / "log").read_text()
        with suppress(psycopg2.OperationalError):
            return self.administer("SELECT 1")

    def stop(self, crash=False):
        if self.process:
            self.process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self.process.wait(60)
        self.process = None

    def remove(self):
        self.stop(crash=True)
        shutil.rmtree(self.folder)

    def administer(self, statement):
        return execute(f"host={self.folder} port={self.port} user=postgres", statement)

    def url(self, database="muster", login=f"muster:{PASSWORD}", port=None):
        return f"postgres://{login}@127.0.0.1:{port or self.port}/{database}"

    def new_state(self):
        """The URL of an empty schema."""
        name = f"state_{uuid.uuid4().hex[:12]}"
        execute(self.url(), f"CREATE SCHEMA {name}")
        return f"{self.url()}?options=-csearch_path%3D{name}"


class Relay:
    """Stands between muster and PostgreSQL. A connection is cut, and the data dropped, when
    `cuts(data, is_answer)` is true; it only falls silent when that is "stall"."""

    def __init__(self, postgres):
        self.postgres = postgres
        self.cuts = lambda data, is_answer: False
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.sockets = [self.listener]
        threading.Thread(target=self.accept, daemon=True).start()

    def reroute(self, url):
        return url.replace(f":{self.postgres.port}/", f":{self.listener.getsockname()[1]}/")

    def accept(self):
        with suppress(OSError):
            while True:
                client = self.listener.accept()[0]
                server = socket.create_connection(("127.0.0.1", self.postgres.port))
                self.sockets += [client, server]
                for way in (client, server, False), (server, client, True):
                    way[1].setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                    threading.Thread(target=self.carry, args=way, daemon=True).start()

    def carry(self, source, target, is_answer):
        with suppress(OSError):
            while data := source.recv(1 << 16):
                if (verdict := self.cuts(data, is_answer)) == "stall":
                    return
                if verdict:
                    break
                target.sendall(data)
        self.shut(source, target)

    @staticmethod
    def shut(*sockets):
        for each in sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    def close(self):
        self.shut(*self.sockets)
        for each in self.sockets:
            each.close()
