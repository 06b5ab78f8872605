"""The .deb on a clean host, and what `make install` puts where."""

import os
import re
import subprocess

import pytest

from harness import BUILD, LAB, Fleet
from manual import broken_links

# A sanitized program is never packaged.
pytestmark = pytest.mark.plain_only


def cmake(*arguments, **options):
    subprocess.run(["cmake", *arguments], check=True, stdout=subprocess.DEVNULL, **options)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    root = tmp_path_factory.mktemp("root")
    cmake("--build", BUILD, "--target", "package_files")
    cmake("--install", BUILD, "--prefix", "/opt/m", env=os.environ | {"DESTDIR": str(root)})
    return root / "opt/m"


def output_of(*command, prefix):
    environment = {"PATH": f"{prefix}/bin:{os.environ['PATH']}", "HOME": str(prefix)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert not done.stderr
    return done.stdout


def test_the_links_stand_apart_and_the_notices_name_what_is_inside(prefix):
    assert [path.name for path in (prefix / "bin").iterdir()] == ["muster"]
    assert "[core " in output_of(
        prefix / "lib/muster/compat/ansible-playbook", "--version", prefix=prefix
    )
    named = re.findall(r"^==== (\S+)", (prefix / "share/doc/muster/NOTICES").read_text(), re.M)
    assert {"glibc", "openssl", "curl", "libarchive", "pcre2", "preact"} <= set(named)


def test_the_installed_manual_has_all_that_it_links_to(prefix):
    assert broken_links(prefix / "share/doc/muster") == []
    assert (prefix / "share/muster/deploy/chart/crds/plans.yaml").is_file()


def test_every_command_has_a_man_page_that_renders_without_a_warning(prefix):
    listing = output_of("muster", "--help", prefix=prefix).partition("\nexample:")[0]
    for family in set(re.findall(r"^  (\w+)", listing, re.M)):
        page = prefix / f"share/man/man1/muster-{family}.1"
        text = output_of(
            "groff", "-man", "-ww", "-Tutf8", "-P-cbou", "-rLL=200n", page, prefix=prefix
        )
        assert re.search(rf"Example:\n.*muster {family}", text), family


@pytest.mark.parametrize(
    "line, offers",
    [
        ("pl", ["plan", "play"]),
        ("plan app", ["apply", "approve"]),
        ("plan apply x --dr", ["--dry-run"]),
    ],
)
def test_completion(prefix, line, offers):
    share = prefix / "share"
    bash = f"""
        . {share}/bash-completion/completions/muster
        COMP_WORDS=(muster {line}) COMP_CWORD={len(line.split())}; _muster; echo "${{COMPREPLY[@]}}"
        """
    assert output_of("bash", "-c", bash, prefix=prefix).split() == offers
    zsh = f"""
        _describe() {{ print -- ${{offers%%:*}} }}
        words=(muster {line}) CURRENT={len(line.split()) + 1}; . {share}/zsh/vendor-completions/_muster
        """
    assert output_of("zsh", "-fc", zsh, prefix=prefix).split() == offers
    fish = f"source {share}/fish/vendor_completions.d/muster.fish; complete -C 'muster {line}' | cut -f1"
    assert output_of("fish", "--no-config", "-c", fish, prefix=prefix).split() == offers


def test_the_deb_on_a_clean_host_runs_a_playbook_a_plan_and_the_server(prefix, tmp_path):
    if os.geteuid() != 0:
        pytest.skip("test hosts need root")
    subprocess.run(
        ["cpack", "-G", "DEB", "-B", tmp_path], cwd=BUILD, check=True, capture_output=True
    )
    (package,) = tmp_path.glob("*.deb")
    depends = subprocess.check_output(["dpkg-deb", "-f", package, "Depends"], text=True)
    stock = [entry.split()[0] for entry in depends.split(",")]
    fleet = Fleet(tmp_path / "fleet", 1, systemd=True, stock=stock)
    try:
        for source, name in ((package, "muster.deb"), (fleet.folder / "key", "key")):
            command = LAB["host_command"](fleet.folder, "h1", "sh", "-c", f"cat > /tmp/{name}")
            subprocess.run(command, input=source.read_bytes(), check=True)
        output = fleet.shell(
            """
            apt-get -qq update
            apt-get -qq -y --no-install-recommends -o Dpkg::Options::=--force-unsafe-io \\
                -o Dpkg::Options::=--path-include='/usr/share/doc/muster/*' install /tmp/muster.deb >/dev/null 2>&1
            /usr/sbin/sshd -f /etc/fleet/sshd_config -oListenAddress=127.0.0.1 -p 2200
            systemctl start muster
            until journalctl -u muster | grep -q 'Listening on'; do systemctl is-active -q muster; sleep 0.1; done
            (cd /etc/muster && runuser -u muster -- muster token create ci --role admin) > /tmp/token
            runuser -l deploy -c 'set -e
                install -m 600 /tmp/key key; examples=/usr/share/doc/muster/examples
                ANSIBLE_HOST_KEY_CHECKING=no muster play -i 127.0.0.1:2200, --private-key key \\
                    /dev/stdin <<END
            [{hosts: all, become: true, tasks: [{copy: {dest: /etc/greeting, content: hello}}]}]
            END
                muster plan apply $examples/plans/static-site/plan.yaml --var root=$HOME/www
                muster plan apply $examples/plans/static-site/plan.yaml --var root=/var/lib/muster/www \\
                    --server http://127.0.0.1:8080 --token-file /tmp/token'
            cat /etc/greeting
            apt-get -qq -y remove muster >/dev/null 2>&1
            ls /var/lib/muster/www/current/ > /dev/null && ! systemctl is-active -q muster
            """
        )
    finally:
        fleet.down()
    assert output.count("static-site: Succeeded") == 2 and output.endswith("hello")
