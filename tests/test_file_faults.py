"""Whatever goes wrong, a file is the old one or the new one, whole, with nothing left beside it."""

import os

import pytest

from converge import converge, outcome, outcomes, refuse, snapshot
from test_commands import wait_until

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="changes owners or mounts")
OTHER_USER = 4321
WRITERS = ["copy: content=new dest=target/a", "lineinfile: line=new path=target/a"]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@as_root
@pytest.mark.parametrize("task", WRITERS)
def test_a_replaced_file_keeps_its_metadata(project, target, task):
    path = project.write("target/a", "old\n")
    os.chown(path, OTHER_USER, OTHER_USER + 1)
    path.chmod(0o2750)
    os.setxattr(path, "user.note", b"kept")
    converge(project, task)
    info = path.stat()
    assert (info.st_mode, info.st_uid, info.st_gid) == (0o102750, OTHER_USER, OTHER_USER + 1)
    assert os.getxattr(path, "user.note") == b"kept"


@pytest.mark.parametrize("task", WRITERS)
def test_a_failed_validation_leaves_the_old_file(project, target, task):
    project.write("target/a", "old\n")
    scratch = project.folder / "tmp"
    scratch.mkdir()
    task += " backup=yes validate='grep -q %s %%s'"
    refuse(project, task % "wanted", "failed to validate", env={"TMPDIR": str(scratch)})
    assert not list(scratch.rglob("source*"))
    converge(project, task % "new")
    (backup,) = target.glob("a.*~")
    assert backup.read_text() == "old\n"


def test_backups_in_one_second_do_not_overwrite_each_other(project, target):
    project.write("target/a", "0", 0o600)
    project.tasks("- copy: content={{ item }} dest=target/a backup=yes\n  loop: [1, 2, 3]")
    assert sorted(contents(target).values()) == [b"0", b"1", b"2", b"3"]
    assert {path.stat().st_mode for path in target.iterdir()} == {0o100600}


def test_a_kill_before_the_rename_leaves_the_old_file(project, target):
    project.write("target/a", "old")
    before = snapshot(target)
    task = "copy: {content: new, dest: target/a, validate: sh -c 'kill -9 $PPID' %s}"
    run = project.tasks(f"- {task}", code=None, env={"TMPDIR": str(project.folder)})
    assert run.code != 0 and snapshot(target) == before
    wait_until(lambda: not list(project.folder.glob("muster-*")))


def test_a_kill_in_mid_write_leaves_the_old_file(project, target):
    project.write("target/a", "old")
    project.write("files/a", b"x" * (4 << 20))
    limit = "prlimit --pid $PPID --fsize=1000000 --core=0"
    run = project.tasks(f"- shell: {limit}\n- copy: src=a dest=target/a", code=None)
    assert run.recap()["ok"] == 1 and run.code != 0 and contents(target) == {"a": b"old"}


@as_root
def test_a_full_disk_leaves_the_old_file(project, new_fleet):
    fleet = new_fleet()
    fleet.shell("mkdir /small; mount -t tmpfs -o size=64k none /small; echo old > /small/a")
    project.write("files/big", b"x" * (1 << 20))
    fleet.shell("mkdir /parts; cp /bin/bash /parts/a; tar cf /a.tar -C /parts a")
    tasks = [
        {"copy": "src=big dest=/small/a unsafe_writes=yes"},
        {"copy": "src=/bin/bash remote_src=yes dest=/small/a unsafe_writes=yes"},
        {"lineinfile": {"path": "/small/a", "line": "{{ 'x' * 100000 }}", "backup": True}},
        {"assemble": "src=/parts dest=/small/a"},
        {"get_url": "url=file:///bin/bash dest=/small/a force=yes"},
        {"unarchive": "src=/a.tar dest=/small remote_src=yes"},
        {"archive": "path=/parts dest=/small/a"},
    ]
    for result in outcomes(project, tasks, on=fleet):
        assert result["failed"] and "No space left" in result["msg"], result
    assert fleet.shell("ls -A /small; cat /small/a") == "a\nold\n"


@as_root
def test_a_mounted_file_is_written_only_with_unsafe_writes(project, new_fleet):
    fleet = new_fleet()
    fleet.shell("mkdir /m; echo old | tee /real > /m/a; mount --bind /real /m/a")
    assert outcome(project, "copy: content=new dest=/m/a", on=fleet)["failed"]
    assert fleet.shell("ls -A /m; cat /real") == "a\nold\n"
    assert outcome(project, "copy: content=new dest=/m/a unsafe_writes=yes", on=fleet)["changed"]
    assert fleet.shell("ls -A /m; cat /real") == "a\nnew"


def test_new_content_is_private_until_it_is_in_place(project, target):
    look = "sh -c 'ls -A target; stat -c %%a $(dirname %s); exit 1'"
    task = {"copy": {"content": "secret", "dest": "target/a", "mode": "0644", "validate": look}}
    assert outcome(project, task)["stdout"] == "700\n"


def test_a_pipe_is_neither_read_nor_replaced(project, target):
    os.mkfifo(target / "a")
    for task in WRITERS:
        refuse(project, task, "is not a regular file")


@pytest.fixture
def home(project, target):
    """Another user's folder, with their links to a file and a folder that are root's."""
    project.write("target/private/secret", "secret\n", 0o600)
    folder = target / "home"
    folder.mkdir()
    (folder / "own").mkdir()
    for name, to in {"file": "../private/secret", "folder": "../private", "fair": "own"}.items():
        (folder / name).symlink_to(to)
    for path in (folder, *folder.iterdir()):
        os.lchown(path, OTHER_USER, OTHER_USER)
    return folder


@as_root
@pytest.mark.parametrize(
    "task",
    [
        "lineinfile: path=target/home/file line=x",
        "copy: dest=target/home/file content=x follow=yes",
        "copy: dest=target/home/folder/new content=x",
        "file: path=target/home/file mode=0666",
        "file: path=target/home/folder/a/b state=directory",
        "file: path=target/home/folder/secret state=absent",
        "ini_file: path=target/home/file option=a value=b",
        "authorized_key: user=root path=target/home/folder/keys key='ssh-rsa A'",
    ],
)
def test_a_planted_link_redirects_nothing(project, home, task):
    refuse(project, task, "belongs to another user")


@as_root
def test_a_users_link_to_their_own_folder_is_followed(project, home):
    converge(project, "copy: dest=target/home/fair/a content=x")
    result = converge(project, f"file: path=target/home recurse=yes owner={OTHER_USER}")
    assert "belongs to another user" in result["warnings"][0]
    assert (home / "own/a").stat().st_uid == OTHER_USER and (home / "file").stat().st_uid == 0
