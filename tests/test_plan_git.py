"""The git executor, on real repositories."""

import base64
import shutil

import pytest

import web
from builds import Repository
from plans import action, eventually, noted


@pytest.fixture
def origin(plans):
    origin = Repository(plans.folder / "origin")
    origin.first = origin.commit({"file": "one"})
    return origin


def write(plans, name="demo", secrets=None, **state):
    clone = action("clone", "git", state={"repository": "origin", "path": "work"} | state)
    use = noted("use", "echo {{ .git.commit }} > used", dependsOn=["clone"])
    plans.write([clone, use], name=name, secrets=secrets or {})
    return plans.folder / "work"


def test_a_branch_is_followed_and_build_products_are_no_drift(plans, origin):
    work = write(plans, revision="main")
    assert origin.first in plans.apply("--dry-run").out and not work.exists()
    plans.apply(env={"GIT_DIR": str(origin.folder / ".git")})
    outputs = {"commit": origin.first, "shortCommit": origin.first[:7], "path": str(work)}
    assert plans.actions()["clone"]["outputs"] == outputs and plans.ran() == ["use"]
    (work / "product").write_text("built")
    plans.apply()
    assert plans.ran() == []
    second = origin.commit({"file": "two"})
    plans.apply()
    assert plans.ran() == ["use"] and (plans.folder / "used").read_text().strip() == second
    assert (work / "file").read_text() == "two" and (work / "product").exists()
    third = origin.commit()
    Repository(work).git("pull", "origin", "main")
    plans.apply()
    assert plans.ran() == ["use"] and plans.actions()["clone"]["outputs"]["commit"] == third


@pytest.mark.parametrize("depth", [0, 1])
@pytest.mark.parametrize("revision", ["1.10", "refs/pull/7/head", "whole", "short"])
def test_tags_references_and_commits(plans, origin, revision, depth):
    wanted = origin.commit({"file": "wanted"})
    origin.git("tag", "--message=Release", "1.10")
    origin.git("update-ref", "refs/pull/7/head", wanted)
    origin.commit({"file": "later"})
    revision = {"whole": wanted, "short": wanted[:9]}.get(revision, revision)
    work = write(plans, revision=revision, depth=depth)
    assert wanted in plans.apply("--dry-run").out
    plans.apply()
    plans.apply()
    assert Repository(work).git("rev-parse", "HEAD") == wanted and plans.ran() == ["use"]


def test_healing_stays_at_the_commit_that_was_applied(plans, origin):
    work = write(plans)
    with plans.applying("--watch", "--interval", "50ms"):
        plans.await_state("use", "Succeeded")
        origin.commit({"file": "two"})
        work.rename(plans.folder / "moved")
        eventually(lambda: (work / "file").exists() and (work / "file").read_text())
    assert (work / "file").read_text() == "one" and plans.ran() == ["use"]


def test_work_is_lost_only_when_asked(plans, origin):
    work = write(plans)
    plans.apply()
    origin.commit({"file": "two", "new": "theirs"})
    (work / "file").write_text("mine")
    assert "uncommitted changes, first in file" in plans.apply(code=1).text
    Repository(work).commit()
    assert "commits on no branch" in plans.apply(code=1).text
    Repository(work).git("branch", "kept")
    (work / "new").write_text("mine")
    assert "untracked working tree files would be overwritten" in plans.apply(code=1).text
    assert (work / "file").read_text() == (work / "new").read_text() == "mine"
    write(plans, force=True)
    plans.apply()
    assert (work / "file").read_text() == "two" and (work / "new").read_text() == "theirs"


def test_another_folder_is_left_alone(plans, origin):
    work = write(plans, force=True)
    plans.project.write("work/precious", "mine")
    assert "not empty and not a checkout" in plans.apply(code=1).text
    head = Repository(work).commit()
    assert "holds another repository" in plans.apply(code=1).text
    assert Repository(work).git("rev-parse", "HEAD") == head and (work / "precious").exists()


def test_its_own_checkout_can_move_to_another_repository_and_plan(plans, origin):
    work = write(plans)
    plans.apply()
    Repository(plans.folder / "fork").commit({"file": "forked"})
    write(plans, name="newer", repository="fork")
    plans.apply(name="newer")
    plans.apply()
    assert (work / "file").read_text() == "forked" and plans.states()["clone"] == "Superseded"


def test_submodules(plans, origin):
    Repository(plans.folder / "part").commit({"piece": "here"})
    plans.project.write("home/.gitconfig", '[protocol "file"]\nallow = always\n')
    origin.git("-c", "protocol.file.allow=always", "submodule", "add", plans.folder / "part")
    origin.commit()
    work = write(plans, submodules=True)
    plans.apply()
    Repository(work).git("submodule", "deinit", "--all")
    plans.apply()
    assert (work / "part/piece").read_text() == "here"
    (work / "part/piece").write_text("mine")
    assert "uncommitted changes" in plans.apply(code=1).text
    part = Repository(work / "part")
    part.commit()
    assert "commits on no branch" in plans.apply(code=1).text
    part.git("branch", "kept")
    plans.apply()
    assert (work / "part/piece").read_text() == "here"


@pytest.mark.parametrize(
    "state, code, message",
    [
        ({"repository": "--upload-pack=touch ran"}, 2, "must be a path or a URL"),
        ({"repository": "ext::touch ran"}, 2, "the transport ext:: is refused"),
        ({"repository": "other://127.0.0.1/x"}, 2, "not other"),
        ({"revision": "--orphan"}, 2, "is not a branch, a tag or a commit"),
        ({"revision": "main:other"}, 2, "is not a branch, a tag or a commit"),
        ({"password": "word"}, 2, "for an http or https repository"),
        ({"revision": "absent"}, 1, "has no branch, tag or commit 'absent'"),
        ({"revision": "abcdef12"}, 1, "has no branch, tag or commit 'abcdef12'"),
        ({"repository": "absent"}, 1, "does not appear to be a git repository"),
    ],
)
def test_bad_values(plans, origin, state, code, message):
    write(plans, **state)
    assert message in plans.apply(code=code).text and plans.ran() == []


class PrivateFiles(web.Handler):
    def do_GET(self):
        path = self.server.folder / self.path.partition("?")[0].lstrip("/")
        if self.headers["Authorization"] != "Basic " + base64.b64encode(b"me:hunter2").decode():
            self.answer(401, headers=[("WWW-Authenticate", 'Basic realm="test"')])
        elif path.is_file():
            self.answer(200, path.read_bytes())
        else:
            self.answer(404)


@pytest.mark.parametrize("in_url", [False, True])
def test_a_password_is_left_nowhere_and_never_asked_for(plans, origin, in_url):
    origin.git("update-server-info")
    spy = f'#!/bin/sh\necho "$@" >> {plans.folder}/argv\nexec {shutil.which("git")} "$@"\n'
    plans.project.write("bin/git", spy, 0o755)
    asker = plans.project.write("bin/ask", f"#!/bin/sh\necho asked >> {plans.folder}/ran", 0o755)
    plans.project.write("home/.gitconfig", "[credential]\nhelper = store\n")
    plans.project.env |= {"PATH": f"{asker.parent}:/usr/bin:/bin", "GIT_ASKPASS": str(asker)}
    with web.Server() as server:
        server.RequestHandlerClass, server.folder = PrivateFiles, origin.folder
        url = f"{server.url}/.git"
        write(plans, repository=url)
        assert "could not read Username" in plans.apply(code=1).text and plans.ran() == []
        login = {"repository": url, "username": "me", "password": "{{ .secrets.word }}"}
        inline = {"repository": url.replace("//", "//me:{{ .secrets.word }}@")}
        work = write(plans, secrets={"word": {"env": "WORD"}}, **(inline if in_url else login))
        run = plans.apply(env={"WORD": "hunter2"})
    assert (work / "file").exists() and "hunter2" not in run.text
    for path in plans.folder.rglob("*"):
        assert not path.is_file() or b"hunter2" not in path.read_bytes(), path
