"""dnf, zypper, pacman and pip, with the real tools and repositories built in the host."""

from pathlib import Path

import pytest

from converge import converge, outcome, outcomes

STOCK = "dnf rpm createrepo-c zypper pacman-package-manager python3-pip".split()
PYTHON = True  # for dnf and pip themselves
LONG = "demo-library-with-a-name-that-is-too-long-for-one-line-of-the-table"
KEY = (Path(__file__).parent / "keys/renewed.asc").read_text()

# Unpacking the tools takes a fraction of the time that installing them would.
PREPARE = f"""
tools='{" ".join(STOCK)}' library={LONG}
cat > /key.asc <<END\n{KEY}END
"""
PREPARE += r"""
apt-get -qq update 2> /dev/null
apt-get -qq --print-uris --no-install-recommends install $tools |
    cut -d"'" -f2 | sed 's/^file://; s/%2b/+/g; s/%7e/~/g' |
    xargs -P2 -n1 sh -c 'dpkg-deb --fsys-tarfile $0 | tar -xC / --keep-directory-symlink'
ldconfig
mkdir -p /repo /etc/yum.repos.d /etc/zypp/repos.d /etc/rpm /var/lib/pacman; cd /repo
echo '%_dbpath /var/lib/rpm' > /etc/rpm/macros.database
build() {
    printf 'Name: %s\nVersion: %s\nRelease: 1\nSummary: a\nLicense: a\nBuildArch: noarch\n%b\n%%description\n%%files\n' \
        "$1" "$2" "$3" > /tmp/spec
    rpmbuild --quiet -bb -D '_rpmdir /repo' -D '__spec_install_post :' /tmp/spec
    printf 'pkgname = %s\npkgver = %s-1\narch = any\n%s = %s\n' $1 $2 $4 $6 > .PKGINFO
    file=$1-$2-1-any.pkg.tar.gz; tar -czf $file .PKGINFO; mkdir $1-$2-1
    printf '%%%s%%\n%s\n\n' FILENAME $file NAME $1 VERSION $2-1 ARCH any $5 $6 \
        CSIZE $(stat -c %s $file) > $1-$2-1/desc
}
build demo-app 1.9 "Requires: $library" depend DEPENDS $library
build demo-app 1.10 "Requires: $library" depend DEPENDS $library
build $library 1.0 'Epoch: 2\nProvides: demo-api demo-tool' provides PROVIDES demo-api=1
build demo-tool 1 '' group GROUPS tools
build base 1 '' group GROUPS base
rpm -i noarch/base* 2> /dev/null  # zypper cannot read an empty database
echo '<comps><group><id>demos</id><name>Demo Things</name><packagelist>
      <packagereq type="mandatory">demo-app</packagereq></packagelist></group></comps>' > groups.xml
createrepo_c -q -g groups.xml .
printf '[demo]\nname=demo\nbaseurl=file:///repo\ngpgcheck=0\n' |
    tee /etc/yum.repos.d/demo.repo > /etc/zypp/repos.d/demo.repo
mkdir -p /etc/dnf/vars; echo 12 > /etc/dnf/vars/releasever
tar -czf demo.db demo-app-1.10-1 $library-1.0-1
printf '[options]\nSigLevel = Never\n[demo]\nServer = file:///repo\n' > /etc/pacman.conf
for version in 1.0 2.0; do
    info=demo_lib-$version.dist-info; mkdir $info; touch $info/RECORD
    printf 'Metadata-Version: 2.1\nName: demo_lib\nVersion: %s\n' $version > $info/METADATA
    printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\n' > $info/WHEEL
    python3 -m zipfile -c demo_lib-$version-py3-none-any.whl $info
done
printf '[global]\nno-index = yes\nfind-links = /repo\n' > /etc/pip.conf
cat > /make-venv <<'END'
python3 -m venv --without-pip --system-site-packages $1
sed "1c#!$1/bin/python" /usr/bin/pip3 > $1/bin/pip; chmod +x $1/bin/pip
END
"""

RPMS = "rpm -qa --qf '%{NAME}-%{VERSION}\\n' 'demo*' | sort"
OLD, NEW, LIBRARY = "demo-app-1.9", "demo-app-1.10", f"{LONG}-1.0"


def manager(project, host, module, query):
    """A function that converges one task, and returns what the command `query` then lists."""

    def installed():
        return host.shell(query).split()

    def run(**args):
        converge(project, {module: args}, on=host, watch=installed)
        return installed()

    return run


@pytest.fixture
def no_rpms(host):
    host.shell("rpm -qa 'demo*' | xargs -r rpm -e 2> /dev/null")


def test_dnf_installs_upgrades_and_removes(project, host, no_rpms):
    dnf = manager(project, host, "dnf", RPMS)
    assert dnf(name=OLD) == [OLD, LIBRARY]
    assert dnf(name="demo-app", state="latest") == [NEW, LIBRARY]
    assert dnf(name="demo-a*", state="absent") == [LIBRARY]
    assert dnf(name="@Demo Things", state="latest") == [NEW, LIBRARY]


def test_dnf_results_and_failures(project, host, no_rpms):
    file = f"/repo/noarch/{OLD}-1.noarch.rpm"
    first, met, older, unsigned, downgraded, unknown, option, listed, removed = outcomes(
        project,
        [
            {"package": {"name": "demo-app >= 1.10", "use": "yum"}},
            {"rpm_package": {"name": ["demo-app.noarch", "demo-api", "demo-app > 1.9"]}},
            {"yum": {"name": OLD}},
            {"dnf": {"name": file, "allow_downgrade": True}},
            {"dnf": {"name": f"file://{file}", "allow_downgrade": True, "disable_gpg_check": True}},
            {"dnf": {"name": "a;touch /pwned"}},
            {"dnf": {"name": "--version"}},
            {"dnf": {"list": "updates"}},
            {"dnf": {"name": ["demo-api", "nothing"], "autoremove": True}},
        ],
        on=host,
    )
    assert first["results"] == [f"Installed: {NEW}-1.noarch", f"Installed: {LONG}-2:1.0-1.noarch"]
    assert (met["msg"], older["msg"]) == ("Nothing to do", "Nothing to do")
    assert "GPG check FAILED" in unsigned["msg"]
    assert downgraded["results"] == [f"Installed: {OLD}-1.noarch", f"Removed: {NEW}-1.noarch"]
    assert unknown["failures"] == ["No package a;touch /pwned available."]
    assert unknown["msg"] == "Failed to install some of the specified packages"
    assert option["msg"] == "No package --version available."
    assert [(item["name"], item["version"]) for item in listed["results"]] == [("demo-app", "1.10")]
    assert removed["changed"] and host.shell(RPMS) == ""


def test_dnf_prefers_a_name_to_its_provider_and_passes_over_unknown_repositories(
    project, host, no_rpms
):
    host.shell(f"rpm -i /repo/noarch/{LONG}* 2> /dev/null")
    args = {"name": "demo-tool", "disablerepo": "*", "enablerepo": "none,demo"}
    assert outcome(project, {"dnf": args}, on=host)["results"] == [
        "Installed: demo-tool-1-1.noarch"
    ]


def test_dnf_waits_for_its_lock_only_so_long(project, host, no_rpms):
    host.shell("mkdir -p /var/cache/dnf; printf 1 > /var/cache/dnf/metadata_lock.pid")
    locked = outcome(project, {"dnf": {"name": "demo-app", "lock_timeout": 0}}, on=host)
    host.shell("rm /var/cache/dnf/metadata_lock.pid")
    assert "Failed to lock" in locked["msg"]


def test_rpm_key(project, host):
    rpm_key = manager(project, host, "rpm_key", "rpm -qa --qf '%{VERSION} ' gpg-pubkey")
    wrong = outcome(project, {"rpm_key": {"key": "/key.asc", "fingerprint": "AB" * 20}}, on=host)
    assert "does not match" in wrong["msg"]
    fingerprint = wrong["msg"].split("'")[-2]
    assert rpm_key(key="/key.asc", fingerprint=fingerprint) == [fingerprint[-8:].lower()]
    assert rpm_key(key=fingerprint[-16:], state="absent") == []


def test_zypper(project, host, no_rpms):
    zypper = manager(project, host, "zypper", RPMS)
    assert zypper(name="demo-app=1.9") == [OLD, LIBRARY]
    assert zypper(name="*", state="latest") == [NEW, LIBRARY]
    unknown, removal = outcomes(
        project,
        [{"package": {"name": "nothing", "use": "zypper"}}, {"zypper": {"name": "-demo-app"}}],
        on=host,
    )
    assert "No provider of 'nothing' found" in unknown["msg"] and removal["failed"]
    assert zypper(name="demo-app", state="absent", clean_deps=True) == []


def test_pacman(project, host):
    pacman = manager(project, host, "pacman", "pacman -Q | tr ' ' -")
    refresh = {"package": {"update_cache": True, "use": "pacman"}}
    first, again, option = outcomes(
        project, [refresh, refresh, {"pacman": {"name": "-V"}}], on=host
    )
    assert (first["changed"], again["changed"]) == (True, False)
    assert "target not found: -V" in option["msg"]
    assert pacman(name=f"/repo/{OLD}-1-any.pkg.tar.gz") == [f"{OLD}-1", f"{LIBRARY}-1"]
    assert pacman(name="demo-app", state="latest") == [f"{NEW}-1", f"{LIBRARY}-1"]
    pacman(name="demo-api", reason="explicit", reason_for="all")
    assert LONG in host.shell("pacman -Qe")
    assert pacman(name="demo-app", state="absent", remove_nosave=True) == [f"{LIBRARY}-1"]


def test_pacman_waits_for_its_lock(project, host):
    lock = "/var/lib/pacman/db.lck"
    hold = {"shell": f"touch {lock}; (sleep 0.5; rm {lock}) > /dev/null 2>&1 &"}
    _, waited = outcomes(
        project, [hold, {"pacman": {"update_cache": True, "force": True}}], on=host
    )
    assert waited["changed"] and not waited.get("failed")


def test_pip(project, host):
    pip = manager(project, host, "pip", "ls /usr/local/lib/python3.11/dist-packages || true")
    system = {"break_system_packages": True}
    assert pip(name="Demo.Lib>0.5,<2", **system) == ["demo_lib-1.0.dist-info"]
    assert pip(name="demo-lib", state="absent", **system) == []
    environment = {"virtualenv": "/venv", "virtualenv_command": "sh /make-venv"}
    made, option, both = outcomes(
        project,
        [
            {"pip": {"name": "demo-lib", "version": "2.0", "umask": "0077", **environment}},
            {"pip": {"name": "--version", **environment}},
            {"pip": {"name": "a==1", "version": "1"}},
        ],
        on=host,
    )
    assert made["changed"] and host.shell("stat -c %a /venv/lib/*/*/demo_lib-2.0*") == "700\n"
    assert option["failed"] and "conflicts" in both["msg"]


def test_apk_gets_the_documented_commands(project, host):
    """apk does not run on Debian, so a script stands in for it."""
    host.shell(
        r"""
        mkdir -p /lib/apk/db /etc/apk; echo a > /etc/apk/world
        printf 'C:x\nP:a\nV:1-r0\n\nC:x\nP:b\nV:1-r0\np:cmd:b=1\n\n' > /lib/apk/db/installed
        printf '#!/bin/sh\necho "$@" >> /apk.log; echo "(1/1) Installing c (1-r0)"' > /sbin/apk
        chmod +x /sbin/apk
        """
    )
    met, added, _, _ = outcomes(
        project,
        [
            {"package": {"name": "a", "use": "apk"}},
            {"apk": {"name": "a,b,-c", "update_cache": True}},
            {"apk": {"name": "cmd:b,c", "state": "absent"}, "check_mode": True},
            {"apk": {"upgrade": True, "available": True, "no_cache": True}},
        ],
        on=host,
    )
    assert not met["changed"] and added["changed"] and added["packages"] == ["c"]
    assert host.shell("cat /apk.log").splitlines() == [
        "update",
        "add -- b -c",
        "del --purge --simulate -- cmd:b",
        "--no-cache upgrade --available",
    ]


def test_dnf5_gets_the_documented_options(project, host):
    """dnf5 does not run on Debian 12, so a script stands in for it."""
    script = "/usr/local/bin/dnf5"
    host.shell(
        f"""
        cat > {script} <<'END'
        #!/bin/sh
        echo "$@" > /dnf5.log
        grep -q repo=x /dnf5.log || exit 0
        echo 'No matching repositories for x, y. Add "--help" for more information.' >&2; exit 2
        END
        chmod +x {script}
        """
    )
    args = {"name": "none", "use_backend": "dnf5", "disable_gpg_check": True, "installroot": "/mnt"}
    args |= {"disablerepo": "a,x", "enablerepo": "y,b", "disable_plugin": "c", "enable_plugin": "d"}
    outcome(project, {"dnf": args}, on=host)
    assert host.shell(f"rm {script}; cat /dnf5.log") == (
        "--installroot=/mnt --use-host-config --disable-repo=a --enable-repo=b --disable-plugin=c "
        "--enable-plugin=d install -y --no-gpgchecks --setopt=install_weak_deps=1 none\n"
    )


def test_a_failed_download_hides_the_password(project, host):
    result = outcome(project, {"dnf": {"name": "http://me:hunter2@127.0.0.1:1/a.rpm"}}, on=host)
    assert result["msg"].startswith("Failure downloading http://127.0.0.1:1/a.rpm")
    assert "hunter2" not in result["msg"]
