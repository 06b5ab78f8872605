"""Repositories, registries and real tools for the tests of plans that build images."""

import json
import os
import shutil
import socket
import subprocess
import urllib.request
from contextlib import contextmanager

import pytest

from cluster import conda_tools
from harness import ROOT
from plans import eventually

MANIFEST = "application/vnd.docker.distribution.manifest.v2+json"


class Repository:
    def __init__(self, folder):
        self.folder = folder
        folder.mkdir(exist_ok=True)
        if not (folder / ".git").exists():
            self.git("init", "--initial-branch=main")

    def git(self, *arguments):
        command = ["git", "-c", "user.name=T", "-c", "user.email=t@localhost", *map(str, arguments)]
        return subprocess.check_output(command, cwd=self.folder, text=True).strip()

    def commit(self, files=()):
        for name, text in dict(files).items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=Change")
        return self.git("rev-parse", "HEAD")


def fetch(url, method="GET", **headers):
    """The headers and the body of a 2xx answer, or None."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with opener.open(urllib.request.Request(url, method=method, headers=headers)) as answer:
            return answer.headers, answer.read()
    except OSError:
        return None


@contextmanager
def serving(command_for, ready_path, log):
    """Runs a server on a free loopback port, and gives its address."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    with log.open("w") as output:
        process = subprocess.Popen(command_for(address), stdout=output, stderr=output)
    try:
        eventually(lambda: process.poll() is not None or fetch(f"http://{address}{ready_path}"))
        assert process.poll() is None, log.read_text()
        yield address
    finally:
        process.kill()
        process.wait()


class Registry:
    def __init__(self, address):
        self.address = address

    @classmethod
    @contextmanager
    def started(cls, folder, **settings):
        def command(address):
            storage = {"filesystem": {"rootdirectory": str(folder)}, "delete": {"enabled": True}}
            config = {"version": "0.1", "storage": storage, "http": {"addr": address}} | settings
            (folder / "config.yml").write_text(json.dumps(config))
            return ["docker-registry", "serve", folder / "config.yml"]

        with serving(command, "/", folder / "log") as address:
            yield cls(address)

    def get(self, image, method="GET"):
        name, _, reference = image.removeprefix(self.address).partition(":")
        url = f"http://{self.address}/v2{name}/manifests/{reference}"
        return fetch(url, method, Accept=MANIFEST)

    def digest(self, image):
        answer = self.get(image)
        return answer and answer[0]["Docker-Content-Digest"]

    def delete(self, image):
        assert self.get(f"{image.rpartition(':')[0]}:{self.digest(image)}", "DELETE")

    def blob(self, image, digest):
        name = image.removeprefix(self.address).partition(":")[0]
        return fetch(f"http://{self.address}/v2{name}/blobs/{digest}")[1]

    def manifest(self, image):
        return json.loads(self.get(image)[1])


def buildah_environment(store):
    """Gives buildah a store of its own in that folder."""
    storage = f'[storage]\ndriver = "vfs"\ngraphroot = "{store}/root"\nrunroot = "{store}/run"\n'
    store.mkdir(exist_ok=True)
    (store / "storage.conf").write_text(storage)
    (store / "containers.conf").write_text(f'[network]\nnetwork_config_dir = "{store}/network"\n')
    return {
        "CONTAINERS_STORAGE_CONF": str(store / "storage.conf"),
        "CONTAINERS_CONF": str(store / "containers.conf"),
        "BUILDAH_ISOLATION": "chroot",
        "XDG_RUNTIME_DIR": str(store),
    }


def use_buildah(project):
    if os.geteuid() != 0:
        pytest.skip("buildah needs root")
    project.env |= buildah_environment(project.folder / "containers")


def use_trivy(project):
    """Its database knows a CRITICAL and a HIGH fault in the npm package lab-pkg below 2.0.0."""
    if not shutil.which("micromamba"):
        pytest.skip("trivy needs micromamba")
    cache = project.folder / "trivy-cache"
    subprocess.run([ROOT / "tests/lab/trivy-fixture-db", cache], check=True)
    project.env["PATH"] = f"{conda_tools('trivy')}:{project.env['PATH']}"
    project.env["TRIVY_CACHE_DIR"] = str(cache)
