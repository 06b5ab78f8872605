"""unarchive and archive."""

import gzip
import io
import lzma
import os
import random
import subprocess
import tarfile
import zipfile

import pytest

from converge import converge, outcome, refuse
from web import Server

ARCHIVE = "community.general.archive"
MOMENT = 1_600_000_000


def tar(*members, packing=""):
    """Each member is a name, its bytes or else a tar type, and perhaps a link's target."""
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode=f"w:{packing}") as archive:
        for name, content, *link in members:
            info = tarfile.TarInfo(name)
            info.mtime, info.uid, info.gid = MOMENT, os.getuid(), os.getgid()
            if isinstance(content, str):
                info.size = len(content)
            else:
                info.type, info.linkname, info.mode = content, "".join(link), 0o750
            archive.addfile(info, io.BytesIO(content.encode()) if info.isreg() else None)
    return packed.getvalue()


APP = [
    ("app-1/", tarfile.DIRTYPE),
    ("app-1/bin/run", "program"),
    ("app-1/doc/\u00e9t\u00e9.txt", "words"),
    ("app-1/current", tarfile.SYMTYPE, "bin/run"),
    ("app-1/same", tarfile.LNKTYPE, "app-1/bin/run"),
]


def unarchive(**args):
    return {"unarchive": {"src": "a.pack", "dest": "target"} | args}


def files(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir())


def described(folder):
    command = ["find", ".", "-mindepth", "1", "-printf", r"%p %y %m %U %G %n %l\n"]
    times = ["-type", "f", "-printf", r"%p %T@\n"]
    return sorted(subprocess.check_output(command + times, cwd=folder).splitlines())


@pytest.mark.parametrize("packing", ["", "gz", "bz2", "xz"])
def test_unpacking_equals_tar(project, target, packing):
    source = project.write("files/a.pack", tar(*APP, packing=packing))
    result = converge(project, unarchive(list_files=True))
    assert result["files"] == [name for name, *_ in APP]
    (project.folder / "model").mkdir()
    subprocess.run(["tar", "-xf", source, "-C", project.folder / "model"], check=True)
    assert described(target) == described(project.folder / "model")


def test_a_bad_mode_unpacks_nothing(project, target):
    project.write("a.pack", tar(("a", "text")))
    result = refuse(project, unarchive(mode="ao=r"), "octal or symbolic form")
    assert result["details"] == "bad symbolic permission for mode: ao=r"


def test_zstd(project, target):
    plain = tar(("a", "text"))
    frame, last_raw_block = b"\x28\xb5\x2f\xfd\x00\x38", (len(plain) << 3 | 1).to_bytes(3, "little")
    project.write("a.pack", frame + last_raw_block + plain)
    assert converge(project, unarchive())["handler"] == "TarZstdArchive"
    assert (target / "a").read_text() == "text"


def test_only_what_differs_is_written(project, target):
    project.write("a.pack", tar(*APP, ("twice", "first"), ("twice", "second")))
    converge(project, unarchive(remote_src=True))
    assert (target / "twice").read_text() == "second"
    run = target / "app-1/bin/run"
    run.write_text("PROGRAM")
    os.utime(run, (MOMENT, MOMENT))
    (target / "twice").chmod(0o600)
    changes = converge(project, unarchive())["diff"]["prepared"]
    assert changes == "write app-1/bin/run\nwrite app-1/same\nattributes twice\n"
    run.write_text("edited")
    converge(project, unarchive(keep_newer=True), changed=False)
    assert outcome(project, unarchive(src="none", creates="target/twice"))["skipped"]


@pytest.mark.parametrize("kind", ["tar", "zip"])
def test_an_archive_travels_only_when_something_must_be_written(project, target, kind):
    noise, name = random.Random(1).randbytes(100_000).hex(), "\u3089.txt"
    project.write("a.pack", tar(*APP, (name, noise), packing="gz"))
    if kind == "zip":
        with zipfile.ZipFile(project.folder / "a.pack", "w") as archive:
            archive.writestr(name, noise)
    ssh = project.write("ssh", '#!/bin/sh\nshift $(($# - 1)); tee sent | sh -c "$1"', 0o755)
    ssh_variables = {"ansible_connection": "ssh", "ansible_ssh_executable": str(ssh)}

    def changed_and_sent(**args):
        result = outcome(project, unarchive(**args) | {"vars": ssh_variables})
        assert not result.get("failed"), result
        return result["changed"], (project.folder / "sent").stat().st_size > 100_000

    assert changed_and_sent() == (True, True)
    assert changed_and_sent() == (False, False)
    assert changed_and_sent(mode="0700") == (True, False)
    before = (target / name).stat()
    (target / name).write_text(noise[::-1])
    os.utime(target / name, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert changed_and_sent(mode="0700") == (True, True)
    assert (target / name).read_text() == noise


def test_zip_from_a_url_with_attributes(project, target):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("top/\u3089.txt", "text")
    with Server() as web:
        web.files["a.zip"] = packed.getvalue()
        task = unarchive(src=f"{web.url}/files/a.zip", remote_src=True, mode="u=rwX,g=rX,o=")
        assert converge(project, task)["handler"] == "ZipArchive"
        refuse(project, unarchive(src=f"{web.url}/none", remote_src=True), "HTTP Error 404")
    assert [path.stat().st_mode for path in sorted(target.rglob("*"))] == [0o40750, 0o100640]
    assert (target / "top/\u3089.txt").read_text() == "text"


@pytest.mark.parametrize(
    "args, expected",
    [
        ({"include": ["app-1/bin"]}, ["app-1/bin/run"]),
        ({"exclude": ["*.txt", "same"]}, ["app-1/bin/run", "app-1/current"]),
        (
            {"extra_opts": ["--strip-components=1", "--exclude", "doc"]},
            ["bin/run", "current", "same"],
        ),
        ({"extra_opts": ["--strip", "2", "--wildcards", "*/bin/*"]}, ["run"]),
        ({"extra_opts": ["--transform", r"s,^app-\([0-9]\),v\1,", "app-1/bin"]}, ["v1/bin/run"]),
    ],
)
def test_selecting_and_renaming(project, target, args, expected):
    project.write("a.pack", tar(*APP))
    converge(project, unarchive(**args))
    assert files(target) == expected


def test_a_stripped_top_folder_gives_the_task_s_attributes_to_dest(project, target):
    project.write("a.pack", tar(*APP))
    target.chmod(0o755)
    converge(project, unarchive(extra_opts=["--strip-components=1"]))
    assert target.stat().st_mode == 0o40755
    converge(project, unarchive(extra_opts=["--strip-components=1"], mode="go-rwx"))
    assert target.stat().st_mode == 0o40700


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
@pytest.mark.parametrize(
    "args, mode",
    [
        ({"owner": "daemon", "group": "1"}, 0o6755),
        ({"owner": "root"}, 0o755),
        ({"group": "root"}, 0o755),
        ({"owner": "root", "mode": "4755"}, 0o4755),
    ],
)
def test_another_owner_ends_set_user_id(project, target, args, mode):
    packed, info = io.BytesIO(), tarfile.TarInfo("run")
    info.mode, info.uid, info.gid, info.uname = 0o6755, 1, 1, "daemon"
    with tarfile.open(fileobj=packed, mode="w") as archive:
        archive.addfile(info, io.BytesIO())
    project.write("a.pack", packed.getvalue())
    converge(project, unarchive(**args))
    assert (target / "run").stat().st_mode & 0o7777 == mode


@pytest.mark.parametrize(
    "members, message",
    [
        ([("../outside/x", "x")], "outside its folder"),
        ([("a/../../outside/x", "x")], "outside its folder"),
        ([("l", tarfile.SYMTYPE, "../outside"), ("l/x", "x")], "which is not a folder"),
        ([("planted/x", "x")], "outside its folder"),
        ([("detour/new/x", "x")], "outside its folder"),
        ([("planted", tarfile.DIRTYPE)], "outside its folder"),
        ([("h", tarfile.LNKTYPE, "../outside/secret")], "outside its folder"),
        ([("h", tarfile.LNKTYPE, "planted/secret")], "leads to no file of the archive"),
        ([(".", tarfile.SYMTYPE, "../outside")], "would replace its folder"),
    ],
)
def test_an_archive_stays_in_its_destination(project, target, members, message):
    project.write("outside/secret", "secret")
    (target / "planted").symlink_to("../outside")
    (target / "detour").symlink_to("missing/../planted")
    project.write("a.pack", tar(("harmless", "x"), *members))
    refuse(project, unarchive(), message)
    assert files(project.folder / "outside") == ["secret"]


def test_absolute_names_and_links_in_the_way(project, target):
    secret = project.write("secret", "secret")
    (target / "link").symlink_to(secret)
    project.write("a.pack", tar((str(secret), "x"), ("link", "y")))
    converge(project, unarchive())
    assert (secret.read_text(), (target / "link").read_text()) == ("secret", "y")
    assert (target / str(secret).lstrip("/")).read_text() == "x"


def test_bad_archives_and_arguments(project, target):
    noise = random.Random(1).randbytes(150_000).hex()
    whole = tar(("first", "x"), ("large", noise), packing="gz")
    stored = bytearray(gzip.compress(tar(("first", "x"), ("large", noise)), compresslevel=0))
    stored[100_000] ^= 1
    for damaged in (whole[:-5000], whole[:-4], bytes(stored), b"not an archive" * 99):
        project.write("a.pack", damaged)
        refuse(project, unarchive(), "not a valid archive")
    project.write("a.pack", b"")
    refuse(project, unarchive(), "failed to unpack")
    project.write("a.pack", whole)
    refuse(project, unarchive(dest="none"), "must be an existing dir")
    refuse(project, unarchive(src="none"), "Could not find or access 'none'")
    refuse(project, unarchive(include=["none"]), "none: Not found in archive")
    refuse(project, unarchive(extra_opts=["--to-command=sh"]), "unrecognized option")


@pytest.mark.parametrize("format", ["tar", "gz", "bz2", "xz", "zip"])
def test_archive_packs_a_tree(project, target, format):
    for name in ("a", "sub/\u00e9", "sub/c.log"):
        project.write(f"tree/{name}", name)
    args = {"path": str(project.folder / "tree"), "dest": "target/out", "format": format}
    result = converge(project, {ARCHIVE: args | {"exclusion_patterns": ["*.log"]}})
    assert (result["dest_state"], result["arcroot"]) == ("archive", f"{project.folder}/")
    if format == "zip":
        names = zipfile.ZipFile(target / "out").namelist()
    else:
        names = tarfile.open(target / "out").getnames()
    assert [name.rstrip("/") for name in names] == ["tree/a", "tree/sub", "tree/sub/\u00e9"]


def test_archive_compresses_and_removes(project, target):
    log = project.write("target/a.log", "lines")
    result = converge(project, {ARCHIVE: {"path": str(log), "format": "xz", "remove": True}})
    assert (result["dest_state"], files(target)) == ("compress", ["a.log.xz"])
    assert (target / "a.log.xz").read_bytes() == lzma.compress(b"lines")

    project.write("target/tree/packed", "x")
    project.write("target/tree/kept", "x")
    args = {"path": [f"{target}/tree", f"{target}/none"], "exclusion_patterns": ["*/kept"]}
    refuse(project, {ARCHIVE: args}, 'must specify "dest"')
    args |= {"remove": True, "dest": "target/tree/out.tgz"}
    refuse(project, {ARCHIVE: args}, "can not be contained in source paths")
    result = converge(project, {ARCHIVE: args | {"dest": "target/out.tgz"}})
    assert (result["dest_state"], result["missing"]) == ("incomplete", [f"{target}/none"])
    assert files(target) == ["a.log.xz", "out.tgz", "tree/kept"]
    assert tarfile.open(target / "out.tgz").getnames() == ["tree/packed"]
