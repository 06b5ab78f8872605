"""Repositories, their keys, debconf and dpkg's records, with real apt, dpkg and debconf."""

from pathlib import Path

import pytest

from converge import assert_no_process, converge, outcome, outcomes, refuse
from web import Server

KEYS = {path.name: path.read_text() for path in (Path(__file__).parent / "keys").iterdir()}
SIGNER = "7610708F4676EB1F2F157D965C5513DDF91BFB30"
EXPIRED = "7964C22135EDC8659B29CC83A7581D8B6649B093"
LISTS = "/etc/apt/sources.list.d"

PREPARE = "mkdir /repo /etc/yum.repos.d; cd /repo; touch Packages; : > /etc/apt/sources.list\n"
PREPARE += "".join(f"cat > {name} <<'END'\n{text}END\n" for name, text in KEYS.items())


@pytest.fixture
def run(project, host):
    """Converges a task on a host with no sources, judging by the output of the command `watch`."""
    host.shell(f"rm -f {LISTS}/* /etc/apt/trusted.gpg /etc/apt/keyrings/* /etc/yum.repos.d/*")
    files = "find /etc/apt /etc/yum.repos.d -type f | sort | xargs md5sum"

    def converge_task(module, watch=files, changed=True, **args):
        task = {module: args}
        return converge(project, task, on=host, watch=lambda: host.shell(watch), changed=changed)

    return converge_task


def test_a_source_is_added_enabled_and_removed(run, host):
    repo = "deb  [arch=amd64  trusted=yes] https://u:p@127.0.0.1:81/a-b/6.x/ stable  main # why"
    path = f"{LISTS}/127_0_0_1_81_a_b_6_x.list"
    assert run("apt_repository", repo=repo, update_cache=False)["sources_added"] == [path]
    line = "deb [arch=amd64 trusted=yes] https://u:p@127.0.0.1:81/a-b/6.x/ stable main\n"
    assert host.shell(f"cat {path}") == line
    gone = run("apt_repository", repo=line, update_cache=False, state="absent")
    assert gone["sources_removed"] == [path]

    host.shell(f"printf '# top\\r\\n#deb  file:/a b c #note\\r\\n' > {LISTS}/old.list")
    run("apt_repository", repo="deb file:/a b c", update_cache=False)
    assert host.shell(f"tr -d '\\r' < {LISTS}/old.list") == "# top\ndeb file:/a b c # note\n"


def test_an_undone_removal_keeps_a_list_private(run, project, host):
    host.shell(f"cd {LISTS}; echo deb file:/a ./ > a.list; chmod 600 a.list")
    host.shell(f"echo deb file:/nowhere ./ > {LISTS}/broken.list")
    source = {"repo": "deb file:/a ./", "state": "absent", "update_cache_retries": 1}
    assert outcome(project, {"apt_repository": source}, on=host)["failed"]
    assert host.shell(f"stat -c %a {LISTS}/a.list") == "600\n"


def test_undoing_a_source_keeps_what_was_added_meanwhile(run, project, host):
    hook = f'APT::Update::Pre-Invoke {{"echo deb file:/rival ./ >> {LISTS}/a.list";}};'
    host.shell(f"echo '{hook}' > /etc/apt/apt.conf.d/rival")
    source = {"repo": "deb file:/nowhere ./", "filename": "a", "update_cache_retries": 1}
    result = outcome(project, {"apt_repository": source}, on=host)
    left = host.shell(f"rm /etc/apt/apt.conf.d/rival; cat {LISTS}/a.list")
    assert result["failed"] and left == "deb file:/rival ./\n"


def test_a_bad_key_hides_the_password(project):
    with Server() as web:
        url = web.url.replace("//", "//me:hunter2@") + "/echo"
        result = outcome(project, {"apt_key": {"url": url, "keyring": "ring"}}, "--check")
    assert f"Unable to extract key from '{web.url}/echo'" in result["msg"]


def test_a_ppa_is_known_by_its_line(run, host):
    host.shell(f"echo deb https://ppa.launchpadcontent.net/a/ppa/ubuntu x main > {LISTS}/a.list")
    run("apt_repository", repo="ppa:a", codename="x", state="absent", update_cache=False)
    assert host.shell(f"ls {LISTS}") == ""


def test_apt_accepts_a_repository_only_with_its_key(run, project, host):
    source = {"repo": "deb file:/repo ./", "update_cache_retries": 1}
    refuse(project, {"apt_repository": source}, "is not signed", on=host)
    added = run("apt_key", url="file:///repo/signer.asc")
    assert added["fp"] == SIGNER[-16:] and added["fp"] in set(added["after"]) - set(added["before"])
    run("apt_repository", **source)
    known = {"apt_key": {"id": "0x" + SIGNER[-8:].lower(), "url": "file:///nowhere"}}
    assert_no_process(project, [{"apt_repository": source}, known], host)
    run("apt_key", id=SIGNER, state="absent")
    assert host.shell("cat /etc/apt/trusted.gpg") == ""


def test_apt_3_gets_its_key_where_it_looks(run, host):
    version = "sed -i '/^Package: apt$/,/^$/s/^Version: [23]/Version: {}/' /var/lib/dpkg/status"
    ring = "/etc/apt/trusted.gpg.d/muster.gpg"
    run("apt_key", file="/repo/signer.asc")
    host.shell(version.format(3))
    try:
        run("apt_key", file="/repo/signer.asc")
        host.shell(f"cmp /etc/apt/trusted.gpg {ring}")
        run("apt_key", id=SIGNER, state="absent")
        assert host.shell(f"cat {ring}") == ""
    finally:
        host.shell(f"{version.format(2)}; rm -f /etc/apt/trusted.gpg {ring}")


def test_an_expired_key_is_replaced(run, host):
    ring = "/etc/apt/keyrings/a.asc"
    run("apt_key", data=KEYS["expired.asc"].replace("\n", "\r\n"), keyring=ring)
    assert host.shell(f"cat {ring}") == KEYS["expired.asc"]
    run("apt_key", id=EXPIRED, file="/repo/renewed.asc", keyring=ring)
    assert host.shell(f"cat {ring}") == KEYS["renewed.asc"]


def test_only_the_requested_key_is_taken_from_a_server(run, host):
    host.shell("mkdir -p /repo/pks; cat /repo/renewed.asc /repo/signer.asc > /repo/pks/lookup")
    added = run("apt_key", id=SIGNER, keyserver="file:///repo/")
    assert SIGNER[-16:] in added["after"] and EXPIRED[-16:] not in added["after"]


def test_deb822_files_equal_ansibles(run, host):
    name = "My Repo_x.1"
    fields = {"uris": "file:/repo", "suites": "./", "by_hash": False, "date_max_future": 3}
    run("deb822_repository", name=name, signed_by="file:///repo/signer.asc", **fields)
    assert host.shell(f"cat {LISTS}/my-repo-x1.sources") == (
        "By-Hash: no\nDate-Max-Future: 3\nX-Repolib-Name: My Repo_x.1\n"
        "Signed-By: /etc/apt/keyrings/my-repo-x1.asc\nSuites: ./\nTypes: deb\nURIs: file:/repo\n"
    )
    inline = run("deb822_repository", name=name, signed_by=KEYS["signer.asc"], **fields)
    assert "Signed-By:\n    -----BEGIN PGP PUBLIC KEY BLOCK-----\n    .\n" in inline["repo"]
    host.shell("apt-get -qq -o APT::Update::Error-Mode=any update")
    run("deb822_repository", name=name, state="absent")
    assert host.shell(f"find {LISTS} /etc/apt/keyrings -type f") == ""


def test_yum_files_equal_ansibles(run, host):
    path = "/etc/yum.repos.d/f.repo"
    host.shell(f"printf '# c\\n[z]\\nName=z\\n[a]\\nx: 1\\n  2\\n' > {path}")
    settings = {"description": "D %s", "baseurl": ["file:/a", "file:/b"], "exclude": "a,b"}
    result = run("yum_repository", name="m", file="f", enabled=True, password="sesame", **settings)
    assert "sesame" not in str(result)
    assert host.shell(f"cat {path}") == (
        "[z]\nname = z\n\n[a]\nx = 1\n\t2\n\n[m]\nbaseurl = file:/a\n\tfile:/b\nenabled = 1\n"
        "exclude = a b\nname = D %s\npassword = sesame\n\n"
    )
    run("yum_repository", name="alone", **settings)
    run("yum_repository", name="alone", state="absent")
    assert host.shell("ls /etc/yum.repos.d") == "f.repo\n"


def test_debconf_keeps_passwords_to_itself(run, project, host):
    watch = "cat /var/cache/debconf/config.dat /var/cache/debconf/passwords.dat | md5sum"
    choices = {"name": "demo", "question": "demo/m", "vtype": "multiselect", "value": ["b", "a"]}
    secret = {"name": "demo", "question": "demo/p", "vtype": "password", "value": "se  \\same"}
    assert run("debconf", watch, **choices)["current"] == {"demo/m": "a, b"}
    assert "same" not in str(run("debconf", watch, **secret))
    assert host.shell("echo get demo/p | debconf-communicate") == "0 se  \\same\n"
    listed = outcome(project, {"debconf": {"name": "demo"}}, on=host)
    assert listed["current"] == {"demo/m": "a, b", "demo/p": "(password omitted)"}
    assert_no_process(project, [{"debconf": choices}, {"debconf": secret}], host)


def test_selections_and_diversions(run, project, host):
    held = run("dpkg_selections", "apt-mark showhold", name="sed", selection="hold")
    assert (held["before"], host.shell("apt-mark showhold")) == ("install", "sed\n")
    watch = "dpkg-divert --list /etc/issue; ls /etc/issue /etc/issue.[do]* 2>/dev/null || true"
    run("dpkg_divert", watch, path="/etc/issue", rename=True)
    run("dpkg_divert", watch, path="/etc/issue", divert="/etc/issue.old", holder="demo")
    assert (
        host.shell(watch) == "diversion of /etc/issue to /etc/issue.old by demo\n/etc/issue.old\n"
    )
    host.shell("touch /etc/issue")
    back = {"path": "/etc/issue", "state": "absent", "rename": True}
    refuse(project, {"dpkg_divert": back}, "Set 'force'", on=host)
    run("dpkg_divert", watch, force=True, **back)
    assert host.shell(watch) == "/etc/issue\n"


def test_bad_input_changes_nothing(project, host):
    answer = {"name": "a", "question": "a/b", "vtype": "string"}
    cases = {
        "Invalid repository string": {"apt_repository": {"repo": "deb file:/a"}},
        "Invalid key_id": {"apt_key": {"id": "--help", "state": "absent"}},
        "does not have the id": {"apt_key": {"id": "0" * 16, "file": "/repo/signer.asc"}},
        "not an OpenPGP public key": {"apt_key": {"data": "<html>"}},
        "armor": {"apt_key": {"data": KEYS["signer.asc"][:200]}},
        "Error fetching key": {"apt_key": {"id": "0" * 16, "keyserver": "hkp://127.0.0.1:1"}},
        "Could not fetch": {"deb822_repository": {"name": "a", "signed_by": "file:///nowhere"}},
        "missing: description": {"yum_repository": {"name": "a", "baseurl": "file:/a"}},
        "cannot be the id": {"yum_repository": {"name": "a]\n[b", "state": "absent"}},
        "line break": {"debconf": answer | {"value": "x\nb b/c string y"}},
        "Failed to find package": {"dpkg_selections": {"name": "-a", "selection": "hold"}},
        "must be absolute": {"dpkg_divert": {"path": "--help"}},
    }
    before = host.manifest()
    for message, result in zip(cases, outcomes(project, cases.values(), on=host)):
        assert result.get("failed") and message in result["msg"], result
    assert host.manifest() == before
