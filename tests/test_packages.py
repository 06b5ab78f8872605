"""apt, package and package_facts, with real apt and dpkg and a repository built in the host."""

import subprocess

import pytest

from converge import assert_no_process, converge, outcome, outcomes
from harness import FLEET
from test_commands import wait_until

PREPARE = r"""
    mkdir /repo; cd /repo
    echo force-unsafe-io > /etc/dpkg/dpkg.cfg.d/fast
    build() {
        root=/tmp/$1-$2; mkdir -p $root/DEBIAN $root/etc
        printf 'Package: %s\nVersion: %s\nArchitecture: all\nMaintainer: a\nSection: misc\n%bDescription: a\n' \
            "$1" "$2" "$3" > $root/DEBIAN/control
        echo $2 > $root/etc/$1.conf; echo /etc/$1.conf > $root/DEBIAN/conffiles
        printf '#!/bin/sh\n/usr/sbin/policy-rc.d; echo $? > /tmp/policy' > $root/DEBIAN/postinst
        chmod +x $root/DEBIAN/postinst
        dpkg-deb -Znone -b $root $1_$2.deb > /dev/null
        { cat $root/DEBIAN/control; echo Filename: $1_$2.deb; echo Size: $(stat -c %s $1_$2.deb)
          echo SHA256: $(sha256sum < $1_$2.deb | cut -c-64); echo; } >> Packages
    }
    build demo-app 1.0 'Depends: demo-lib\n'
    build demo-app 2.0 'Depends: demo-lib\n'
    build demo-lib 1.0 'Provides: demo-api (= 1)\n'
    echo 'deb [trusted=yes] file:/repo ./' > /etc/apt/sources.list
    apt-get -qq update 2> /dev/null
"""


def installed(host):
    query = "dpkg-query -Wf '${Package}=${Version} ${db:Status-Status}\\n' 'demo-*' 2>/dev/null"
    lines = host.shell(query + " || true").splitlines()
    return [line.removesuffix(" installed") for line in lines if "not-installed" not in line]


@pytest.fixture
def apt(project, host):
    """Converges one apt task, and returns the demo packages that the host then has."""
    host.shell(
        "dpkg --force-all --purge demo-app demo-lib >/dev/null 2>&1; rm -f /var/lib/apt/extended_states"
    )

    def run(changed=True, **args):
        converge(project, {"apt": args}, on=host, watch=lambda: installed(host), changed=changed)
        return installed(host)

    return run


def test_versions_upgrades_and_removal(apt):
    assert apt(name="demo-app=1.*") == ["demo-app=1.0", "demo-lib=1.0"]
    assert apt(name="demo-a*", state="latest") == ["demo-app=2.0", "demo-lib=1.0"]
    assert apt(name="demo-app", state="absent") == ["demo-app=2.0 config-files", "demo-lib=1.0"]
    assert apt(name="demo-app", state="absent", purge=True, autoremove=True) == []


def test_a_file_brings_its_dependencies(apt, project, host):
    assert apt(deb="/repo/demo-app_2.0.deb") == ["demo-app=2.0", "demo-lib=1.0"]
    older = {"deb": "file:///repo/demo-app_1.0.deb"}
    refused, allowed = outcomes(
        project, [{"apt": older}, {"apt": older | {"allow_downgrade": True}}], on=host
    )
    assert refused["msg"] == "A later version is already installed"
    assert allowed["changed"]
    assert apt(upgrade="dist") == ["demo-app=2.0", "demo-lib=1.0"]


def test_a_file_comes_over_https_once_the_host_trusts_the_authority(apt, project, host):
    server = host.shell(
        """
        cd /repo; exec 2> /dev/null
        new="openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes"
        $new -subj /CN=authority -keyout ca.key -out /usr/local/share/ca-certificates/test.crt
        $new -subj /CN=server -keyout server.key -out server.crt -addext subjectAltName=IP:127.0.0.1 \
            -CA /usr/local/share/ca-certificates/test.crt -CAkey ca.key
        openssl s_server -WWW -accept 127.0.0.1:8443 -cert server.crt -key server.key \
            < /dev/null > /dev/null &
        echo $!
        """
    )
    wait_until(lambda: host.shell("ss -Hltn sport = 8443"))
    url = "https://127.0.0.1:8443/demo-app_2.0.deb"
    refused = outcome(project, {"apt": {"deb": url}}, on=host)
    assert "certificate verify failed" in refused["msg"] and installed(host) == []
    host.shell("update-ca-certificates")
    assert apt(deb=url) == ["demo-app=2.0", "demo-lib=1.0"]
    host.shell(f"kill {server}")


def test_a_virtual_name_and_the_policy(apt, host):
    host.shell(
        "printf '#!/bin/sh\\nexit 7' > /usr/sbin/policy-rc.d; chmod +x /usr/sbin/policy-rc.d"
    )
    assert apt(name="demo-api", policy_rc_d=101) == ["demo-lib=1.0"]
    assert host.shell("cat /tmp/policy; tail -n1 /usr/sbin/policy-rc.d*") == "101\nexit 7"


def test_the_policy_of_a_killed_run_is_not_taken_for_the_real_one(apt, project, host):
    host.shell(
        r"""
        rm -f /usr/sbin/policy-rc.d
        printf '#!/bin/sh\nkill -9 $PPID' > /usr/local/sbin/apt-get; chmod +x /usr/local/sbin/apt-get
        """
    )
    killed = outcome(project, "apt: name=demo-lib policy_rc_d=101", on=host)
    host.shell("rm /usr/local/sbin/apt-get")
    assert "signal 9" in killed["msg"]
    assert apt(name="demo-lib", policy_rc_d=101) == ["demo-lib=1.0"]
    assert "policy-rc.d" not in host.shell("ls /usr/sbin")


def test_an_installation_outlives_its_task(apt, project, host):
    hook = "until [ -e /tmp/go ]; do sleep 0.05; done; echo on we go"
    host.shell(f"echo 'DPkg::Pre-Invoke {{\"{hook}\";}};' > /etc/apt/apt.conf.d/slow")
    try:
        assert outcome(project, {"apt": "name=demo-lib", "timeout": 2}, on=host)["failed"]
    finally:
        host.shell("rm /etc/apt/apt.conf.d/slow; touch /tmp/go")
    wait_until(lambda: installed(host) == ["demo-lib=1.0"])
    wait_until(lambda: not host.shell("pgrep -x apt-get || true"))


def test_broken_dependencies_are_fixed(apt, host):
    host.shell("dpkg --unpack /repo/demo-app_2.0.deb >/dev/null")
    assert apt(state="fixed") == ["demo-app=2.0", "demo-lib=1.0"]


def test_a_half_configured_package_is_completed(apt, host):
    host.shell(
        """
        dpkg --unpack /repo/demo-lib_1.0.deb > /dev/null
        sed -i 's/^Status: install ok unpacked/Status: install ok half-configured/' /var/lib/dpkg/status
        """
    )
    assert installed(host) == ["demo-lib=1.0 half-configured"]
    assert apt(name="demo-lib:native") == ["demo-lib=1.0"]


def test_a_host_without_lists_gets_them(apt, project, host):
    host.shell("rm /var/lib/apt/lists/*_Packages*")
    tasks = [{"apt": "name=demo-lib update_cache=no"}, {"apt": "name=demo-lib"}]
    forbidden, allowed = outcomes(project, tasks, on=host)
    assert "No package matching" in forbidden["msg"] and allowed["changed"]


def test_holds_marks_and_facts(apt, project, host):
    host.shell("apt-get -qqy install demo-app=1.0 >/dev/null 2>&1; apt-mark hold demo-app")
    held, named, forced, facts = outcomes(
        project,
        [
            {"apt": {"name": "demo-app>=2"}},
            {"package": {"name": "demo-lib"}},
            {"package": {"name": "demo-app>=2", "allow_change_held_packages": True}},
            {"package_facts": {}},
        ],
        on=host,
    )
    assert "Held packages were changed" in held["msg"]
    assert not named["changed"] and "demo-lib" in host.shell("apt-mark showmanual")
    assert forced["changed"]
    entry = {"name": "demo-app", "version": "2.0", "arch": "all", "category": "misc"}
    assert facts["ansible_facts"]["packages"]["demo-app"] == [
        entry | {"origin": "", "source": "apt"}
    ]


def test_the_databases_of_pacman_and_apk(project, host):
    host.shell(
        r"""
        mkdir -p /var/lib/pacman/local/zsh-5.9-1 /lib/apk/db
        printf '%s\n' %NAME% zsh '' %VERSION% 5.9-1 '' %ARCH% any '' %PROVIDES% sh=1 \
            > /var/lib/pacman/local/zsh-5.9-1/desc
        printf '%s\n' C:x P:musl V:1.2.5-r0 A:x86_64 '' > /lib/apk/db/installed
        """
    )
    task = {"package_facts": {"manager": "pacman,apk", "strategy": "all"}}
    zsh = {"name": "zsh", "version": "5.9-1", "arch": "any", "provides": ["sh"], "source": "pacman"}
    musl = {"name": "musl", "version": "1.2.5", "release": "r0", "source": "apk"}
    facts = outcome(project, task, on=host)["ansible_facts"]
    assert facts["packages"] == {"zsh": [zsh], "musl": [musl]}


def test_names_are_never_options_patterns_or_removals(apt, project, host):
    names = ["--purge", "sudo-", "demo.app", "$(touch /x); y", "~ndemo"]
    cases = [
        ({"apt": {"name": name}}, f"No package matching '{name}' is available") for name in names
    ]
    cases += [
        ({"apt": {"name": "none*"}}, "No package(s) matching 'none*' available"),
        ({"apt": {"name": "demo-app=3"}}, "no available installation candidate for demo-app=3"),
        ({"apt": {"name": "a=1=2"}}, "invalid package spec: a=1=2"),
        ({"apt": {"deb": "/etc/passwd"}}, "Unable to install package"),
        ({"package": {"name": "a", "use": "lola"}}, "Could not find a matching action"),
        ({"package_facts": {"manager": "rpm"}}, "Could not detect a supported package manager"),
    ]
    for (_, message), result in zip(
        cases, outcomes(project, [task for task, _ in cases], on=host), strict=True
    ):
        assert result.get("failed") and message in result["msg"], result
    assert installed(host) == []


def test_a_held_lock_is_waited_for(apt, project, host):
    hold = "echo held; while [ ! -e /tmp/release ]; do sleep 0.05; done"
    hook = f"APT::Install::Pre-Invoke::={hold}"
    command = [FLEET, "exec", host.folder, "h1", "apt-get", "-qqy", "-o", hook, "install", "sudo"]
    tasks = [
        {"apt": {"name": "demo-lib", "lock_timeout": 0}},
        {"shell": "(sleep 0.5; touch /tmp/release) >/dev/null 2>&1 &"},
        {"apt": {"name": "demo-lib"}},
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as holder:
        try:
            assert holder.stdout.readline() == b"held\n"
            impatient, _, patient = outcomes(project, tasks, on=host)
        finally:
            host.shell("touch /tmp/release")
    assert impatient["msg"].startswith("Failed to lock apt for exclusive operation")
    assert patient["changed"]


def test_nothing_to_change_starts_no_process(project, host):
    foreign = "Package: sudo\\nArchitecture: i386\\nAuto-Installed: 1\\n"
    host.shell(f"printf '{foreign}' > /var/lib/apt/extended_states")
    tasks = [
        {"apt": {"name": ["sudo", "apt>=2", "dpkg=1.*", "awk", "coreutil*"]}},
        {"apt": {"name": "sudo", "state": "latest"}},
        {"apt": {"name": ["none", "none*"], "state": "absent"}},
        {"apt": {"update_cache": True, "cache_valid_time": 3600}},
        {"package": {"name": "sudo"}},
    ]
    assert_no_process(project, tasks, host)


def test_stale_lists_are_updated_and_compressed_ones_are_read(apt, project, host):
    host.shell(
        """
        echo 'Acquire::GzipIndexes true;' > /etc/apt/apt.conf.d/compress
        echo 'deb [trusted=yes] copy:/repo ./' > /etc/apt/sources.list
        touch -d yesterday /var/lib/apt/lists
        """
    )
    assert outcome(project, {"apt": {"cache_valid_time": 60}}, on=host)["cache_updated"]
    assert "_Packages." in host.shell("ls /var/lib/apt/lists")
    assert outcome(project, {"apt": {"name": "demo-app=1.0"}}, "--check", on=host)["changed"]

    host.shell("mv /repo/Packages /tmp")
    result = outcome(project, {"apt": {"update_cache": True, "update_cache_retries": 1}}, on=host)
    host.shell("mv /tmp/Packages /repo")
    assert result["msg"].startswith("Failed to update apt cache")


def test_an_old_apt_that_only_warns_has_not_updated(project, host):
    host.shell(
        r"""
        printf '#!/bin/sh\nexec /usr/bin/apt-get -o Acquire::Retries=0 update' > /usr/local/bin/apt-get
        chmod +x /usr/local/bin/apt-get
        echo 'deb http://127.0.0.1:1/ ./' > /etc/apt/sources.list.d/closed.list
        """
    )
    result = outcome(project, {"apt": {"update_cache": True, "update_cache_retries": 1}}, on=host)
    host.shell("rm /usr/local/bin/apt-get /etc/apt/sources.list.d/closed.list")
    assert result["failed"] and "W: Failed to fetch" in result["msg"]
