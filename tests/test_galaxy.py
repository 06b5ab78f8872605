"""`muster galaxy`, against a Galaxy server on loopback."""

import hashlib
import io
import json
import subprocess
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

import pytest

import web
from harness import ANSIBLE_BIN

only_muster = pytest.mark.skipif(bool(ANSIBLE_BIN), reason="muster is stricter than Ansible")

OWN = "namespace: me\nname: own\nversion: 0.1.0\nreadme: README.md\nauthors: [me]\n"
OWN_FOLDER = "collections/ansible_collections/me/own"


def archive(files, links=None):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as tar:
        for name, target in (links or {}).items():
            info = tarfile.TarInfo(name)
            info.type, info.linkname = tarfile.SYMTYPE, target
            tar.addfile(info)
        for name, text in files.items():
            info = tarfile.TarInfo(name)
            info.size = len(text.encode())
            tar.addfile(info, io.BytesIO(text.encode()))
    return data.getvalue()


def file_record(name, text):
    checksum = hashlib.sha256(text.encode()).hexdigest()
    return {"name": name, "ftype": "file", "chksum_type": "sha256", "chksum_sha256": checksum}


def collection_archive(name, version, dependencies=None, readme="hello"):
    namespace, short = name.split(".")
    files = json.dumps({"files": [file_record("README.md", "hello")], "format": 1})
    info = {"namespace": namespace, "name": short, "version": version}
    manifest = {
        "collection_info": info | {"dependencies": dependencies or {}},
        "file_manifest_file": file_record("FILES.json", files),
    }
    return archive(
        {"MANIFEST.json": json.dumps(manifest), "FILES.json": files, "README.md": readme}
    )


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.tokens.append(self.headers["Authorization"])
        url = urlsplit(self.path)
        body = self.server.pages.get(url.path.rstrip("/"))
        if callable(body):
            body = body({key: value[0] for key, value in parse_qs(url.query).items()})
        self.send_response(404 if body is None else 200)
        self.end_headers()
        self.wfile.write(body if isinstance(body, bytes) else json.dumps(body or {}).encode())

    def log_message(self, *arguments):
        pass


class Galaxy(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.tokens = []
        self.roles = {}
        self.pages = {
            "/api": {"available_versions": {"v1": "v1/", "v3": "v3/"}},
            "/api/v1/roles": lambda query: {
                "results": self.roles.get(f"{query['owner__username']}.{query['name']}", [])
            },
        }

    def add_role(self, name, versions, meta="dependencies: []"):
        number = len(self.roles) + 1
        self.roles[name] = [{"id": number, "github_user": "u", "github_repo": "r"}]
        releases = [{"name": v, "download_url": f"{self.url}/{name}-{v}.tar.gz"} for v in versions]
        self.pages[f"/api/v1/roles/{number}/versions"] = {"results": releases}
        for version in versions:
            files = {"top/meta/main.yml": meta, "top/version": version}
            self.pages[f"/{name}-{version}.tar.gz"] = archive(files)

    def add_collection(self, name, releases):
        """`releases` maps versions to dependencies. Each page lists one."""
        namespace, short = name.split(".")
        base = f"/api/v3/collections/{namespace}/{short}"
        versions = list(releases)

        def page(query):
            at = int(query.get("offset", 0))
            following = f"{base}/versions/?offset={at + 1}" if at + 1 < len(versions) else None
            return {"data": [{"version": versions[at]}], "links": {"next": following}}

        self.pages[base] = {"updated_at": "2020-01-01"}
        self.pages[f"{base}/versions"] = page
        for version, dependencies in releases.items():
            path = f"/{namespace}-{short}-{version}.tar.gz"
            self.pages[path] = collection_archive(name, version, dependencies)
            self.pages[f"{base}/versions/{version}"] = {
                "namespace": {"name": namespace},
                "collection": {"name": short},
                "version": version,
                "href": f"{base}/versions/{version}/",
                "download_url": self.url + path,
                "artifact": {"sha256": hashlib.sha256(self.pages[path]).hexdigest()},
                "metadata": {"dependencies": dependencies},
            }


@pytest.fixture(autouse=True)
def galaxy(project):
    with Galaxy() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        project.env["ANSIBLE_GALAXY_SERVER"] = server.url
        project.env["ANSIBLE_ROLES_PATH"] = "roles"
        project.env["ANSIBLE_COLLECTIONS_PATH"] = "collections"
        project.env["ANSIBLE_COLLECTIONS_SCAN_SYS_PATH"] = "0"
        yield server
        server.shutdown()


def collections(project):
    manifests = project.folder.glob("collections/ansible_collections/*/*/MANIFEST.json")
    infos = [json.loads(path.read_text())["collection_info"] for path in manifests]
    return {f"{info['namespace']}.{info['name']}": info["version"] for info in infos}


def commit(project, files, tag):
    for name, text in files.items():
        project.write(f"repo/{name}", text)
    author = "-c user.name=test -c user.email=test@localhost"
    script = f"git init -q . && git add . && git {author} commit -qm {tag} && git tag {tag}"
    subprocess.run(script, shell=True, check=True, cwd=project.folder / "repo", env=project.env)


def test_role_versions_and_dependencies(project, galaxy):
    galaxy.add_role("me.web", ["1.9.0", "1.10.0"], meta="dependencies: [me.base, {role: local}]")
    galaxy.add_role("me.base", ["2.0.0"])
    version = project.folder / "roles/me.web/version"
    project.run("galaxy", "install", "me.web")
    assert version.read_text() == "1.10.0"
    assert "- me.base, 2.0.0" in project.run("galaxy", "role", "list").out
    assert "use --force" in project.run("galaxy", "role", "install", "me.web,1.9.0").err
    project.run("galaxy", "role", "install", "--force", "me.web,1.9.0")
    assert version.read_text() == "1.9.0"
    project.run("galaxy", "role", "install", "--no-deps", "-p", "elsewhere", "me.web")
    assert [path.name for path in (project.folder / "elsewhere").iterdir()] == ["me.web"]


def test_missing_role_and_version(project, galaxy):
    galaxy.add_role("me.web", ["1.0.0"])
    assert "was not found" in project.run("galaxy", "install", "me.web,3.0.0", code=1).err
    assert "was not found" in project.run("galaxy", "install", "me.gone", code=1).err
    project.run("galaxy", "install", "--ignore-errors", "me.gone", "me.web")
    assert (project.folder / "roles/me.web").is_dir()


def test_requirements_from_git_archives_and_galaxy(project, galaxy):
    described = OWN + "dependencies: {me.lib: '*'}\nbuild_ignore: [junk]\n"
    sources = {"sub/galaxy.yml": described, "sub/junk/x": "", "sub/README.md": ""}
    commit(project, {"meta/main.yml": "{}", "version": "one"} | sources, "v1")
    commit(project, {"version": "two"}, "v2")
    galaxy.add_collection("me.lib", {"1.0.0": {}})
    project.write("packed.tar.gz", archive({"meta/main.yml": "{}"}))
    project.write("me-file-2.0.0.tar.gz", collection_archive("me.file", "2.0.0"))
    project.write(
        "requirements.yml",
        f"""
        roles:
          - {{src: "git+file://{project.folder}/repo", version: v1, name: cloned}}
          - {{src: packed.tar.gz, name: packed}}
        collections:
          - {{name: "file://{project.folder}/repo#/sub", type: git, version: v2}}
          - me-file-2.0.0.tar.gz
        """,
    )
    project.run("galaxy", "install", "-r", "requirements.yml")
    assert (project.folder / "roles/cloned/version").read_text() == "one"
    assert (project.folder / "roles/packed/meta/main.yml").exists()
    assert collections(project) == {"me.own": "0.1.0", "me.lib": "1.0.0", "me.file": "2.0.0"}
    assert not (project.folder / "collections/ansible_collections/me/own/junk").exists()


def test_collection_ranges_and_upgrades(project, galaxy):
    galaxy.add_collection("me.lib", dict.fromkeys(["1.2.0", "1.10.0", "2.0.0", "3.0.0-rc.1"], {}))
    for arguments, version in [
        (["me.lib:>=1.0.0,<2.0.0,!=1.10.0"], "1.2.0"),
        (["me.lib"], "1.2.0"),
        (["me.lib:>1.2.0,<2.0.0"], "1.10.0"),
        (["me.lib", "--upgrade"], "2.0.0"),
        (["me.lib", "--force", "--pre"], "3.0.0-rc.1"),
    ]:
        project.run("galaxy", "collection", "install", *arguments)
        assert collections(project) == {"me.lib": version}
    listed = json.loads(project.run("galaxy", "collection", "list", "--format", "json").out)
    assert list(listed.values()) == [{"me.lib": {"version": "3.0.0-rc.1"}}]


def test_conflicts_choose_older_versions_or_are_explained(project, galaxy):
    galaxy.add_collection("me.app", {"1.0.0": {"me.lib": "<2.0.0"}, "2.0.0": {"me.lib": ">=2.0.0"}})
    galaxy.add_collection("me.old", {"1.0.0": {"me.lib": "1.0.0"}})
    galaxy.add_collection("me.lib", {"1.0.0": {}, "2.0.0": {}})
    run = project.run("galaxy", "collection", "install", "me.app:2.0.0", "me.old", code=1)
    assert "me.lib:>=2.0.0 (dependency of me.app:2.0.0)" in run.err
    assert collections(project) == {}
    project.run("galaxy", "collection", "install", "me.app", "me.old")
    assert collections(project) == {"me.app": "1.0.0", "me.old": "1.0.0", "me.lib": "1.0.0"}


def test_checksums(project, galaxy):
    galaxy.add_collection("me.lib", {"1.0.0": {}})
    tampered = collection_archive("me.lib", "1.0.0", readme="changed")
    galaxy.pages["/me-lib-1.0.0.tar.gz"] = tampered
    assert (
        "Mismatch artifact hash"
        in project.run("galaxy", "collection", "install", "me.lib", code=1).err
    )
    project.write("lib.tar.gz", tampered)
    assert (
        "Checksum mismatch"
        in project.run("galaxy", "collection", "install", "lib.tar.gz", code=1).err
    )
    assert collections(project) == {}


@only_muster
def test_token_goes_only_to_its_server(project, galaxy):
    galaxy.add_collection("me.lib", {"1.0.0": {}})
    details = galaxy.pages["/api/v3/collections/me/lib/versions/1.0.0"]
    details["download_url"] = details["download_url"].replace("127.0.0.1", "localhost")
    section = f"[galaxy_server.own]\nurl = {galaxy.url}/api/\ntoken = secret\n"
    project.write("ansible.cfg", f"[galaxy]\nserver_list = own\n{section}")
    project.run("galaxy", "collection", "install", "me.lib")
    assert set(galaxy.tokens[:-1]) == {"Token secret"}
    assert galaxy.tokens[-1] is None
    run = project.run("galaxy", "collection", "install", "me.lib", "--force", "--token=other")
    assert "--token is not sent" in run.err and "Token other" not in galaxy.tokens


def test_a_list_that_breaks_off_does_not_pass_for_the_whole(project, galaxy):
    galaxy.add_collection("me.lib", {"1.0.0": {}, "2.0.0": {}})
    path = "/api/v3/collections/me/lib/versions"
    page = galaxy.pages[path]
    galaxy.pages[path] = lambda query: None if "offset" in query else page(query)
    project.run("galaxy", "collection", "install", "me.lib", code=1)
    assert collections(project) == {}


@only_muster
@pytest.mark.parametrize(
    "files, links",
    [
        ({"../../../outside/x": ""}, {}),
        ({"FOLDER/outside/x": ""}, {}),
        ({"door/x": ""}, {"door": "FOLDER/outside"}),
        ({}, {"door": "../../outside"}),
        ({}, {"here": ".", "door": "here/.."}),
    ],
)
def test_archive_stays_in_its_folder(project, files, links):
    def placed(paths):
        return json.loads(json.dumps(paths).replace("FOLDER", str(project.folder)))

    (project.folder / "outside").mkdir()
    project.write("roles/r/meta/main.yml", "kept: true")
    project.write("r.tar.gz", archive({"meta/main.yml": "{}"} | placed(files), placed(links)))
    project.run("galaxy", "install", "--force", "r.tar.gz,,r", code=1)
    assert list((project.folder / "outside").iterdir()) == []
    assert [path.name for path in (project.folder / "roles").iterdir()] == ["r"]
    assert (project.folder / "roles/r/meta/main.yml").read_text() == "kept: true"


@only_muster
def test_dependency_cannot_name_a_folder_outside(project, galaxy):
    galaxy.add_role("me.web", ["1.0.0"], meta="dependencies: [{src: me.web, name: ../outside}]")
    assert "not a valid name" in project.run("galaxy", "install", "me.web", code=1).err
    assert not (project.folder / "outside").exists()


def test_collection_follows_its_git_revision_though_the_version_stays(project):
    for tag in ["v1", "v2"]:
        commit(project, {"galaxy.yml": OWN, "README.md": tag}, tag)
        project.run("galaxy", "collection", "install", f"git+file://{project.folder}/repo,{tag}")
        assert (project.folder / OWN_FOLDER / "README.md").read_text() == tag


@only_muster
def test_sources_of_a_collection_are_not_replaced(project):
    described = project.write(f"{OWN_FOLDER}/galaxy.yml", OWN)
    run = project.run("galaxy", "collection", "install", "--force", f"./{OWN_FOLDER}", code=1)
    assert "holds a collection's sources" in run.err
    assert described.exists()


@pytest.mark.parametrize("kind", ["role", "collection"])
def test_ignore_certs_reaches_git(project, kind):
    commit(project, {"meta/main.yml": "dependencies: []", "galaxy.yml": OWN, "README.md": ""}, "v1")
    git = project.folder / "repo/.git"
    subprocess.run(["git", "update-server-info"], check=True, cwd=git, env=project.env)
    with web.Server(project.folder) as server:
        for path in filter(Path.is_file, git.rglob("*")):
            server.files[f"own.git/{path.relative_to(git)}"] = path.read_bytes()
        install = ["galaxy", kind, "install", "--force", f"git+{server.url}/files/own.git,v1"]
        project.run(*install, code=1)
        project.run(*install, "--ignore-certs")
        project.run(*install, env={"ANSIBLE_GALAXY_IGNORE": "true"})
