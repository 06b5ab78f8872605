"""Fixtures for the tests that drive the built program. See harness.py."""

import contextlib
import json
import os
import re
import subprocess
import tempfile
import uuid

import pytest

from centres import centre, centre_address  # noqa: F401
from cluster import Lab, Cluster, why_no_lab
from harness import Fleet, Project
from image import image  # noqa: F401
from operators import cluster_api, listener, new_space, operate, space  # noqa: F401
from plans import Plans
from postgres import Postgres
from pods import bare_image, operate_jobs, volume  # noqa: F401
from resources import Resources
from kube_mock import MockCluster
from server import Server


# Their time goes to other programs, or to work that is the same in every build.
SLOW_FILES = re.compile(
    r"test_(collections|firewalls|goherence_example|graphql_faults|package_\w+|page|python_\w+|sprig"
    r"|access_\w+|custom_executors|postgres\w*|serve\w+|triggers|webhook_wait|operator\w*|plan_remote"
    r"|system_tools|plan_(crashes|git|images|trivy))\.py"
)
# The tests of plans that also run on PostgreSQL. With MUSTER_TEST_POSTGRES=all, all do.
ON_POSTGRES_TOO = re.compile(
    r"test_(plan_commands|serve_api)\.py::(?!.*(flood|never_ends|tampering))"
)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail every test that is skipped")


def pytest_configure(config):
    # The workers inherit this name, so that they share the cluster that the first of them starts.
    if not hasattr(config, "workerinput"):
        os.environ["MUSTER_OWN_CLUSTER"] = f"{tempfile.gettempdir()}/muster-{uuid.uuid4().hex[:12]}"


def pytest_generate_tests(metafunc):
    test = metafunc.definition
    is_on_both = os.environ.get("MUSTER_TEST_POSTGRES") == "all" or ON_POSTGRES_TOO.search(
        test.nodeid
    )
    for fixture in sorted({"database", "shared_project"} & set(metafunc.fixturenames)):
        if only := test.get_closest_marker("only_on"):
            metafunc.parametrize(fixture, only.args, indirect=True)
        elif is_on_both:
            on_postgres = pytest.param("postgres", marks=pytest.mark.slow)
            metafunc.parametrize(fixture, ["sqlite", on_postgres], indirect=True)


def pytest_unconfigure(config):
    if not hasattr(config, "workerinput"):
        Lab(os.environ["MUSTER_OWN_CLUSTER"]).remove()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Even an idle cluster keeps a core busy, so the tests that need one come last."""
    items.sort(key=lambda item: "lab" in item.fixturenames)
    for item in items:
        if "lab" in item.fixturenames or SLOW_FILES.fullmatch(item.path.name):
            item.add_marker("slow")


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item):
    report = (yield).get_result()
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
        report.longrepr = f"no test may be skipped here: {report.longrepr}"


@pytest.fixture
def project(tmp_path):
    """A scratch folder in which muster runs as the current user, against this machine."""
    return Project(tmp_path)


@pytest.fixture(scope="session")
def own_postgres():
    server = Postgres()
    yield server
    server.remove()


@pytest.fixture
def postgres(own_postgres):
    """Each worker has one server, so a test may stop it."""
    own_postgres.start()
    return own_postgres


def new_database(request):
    if getattr(request, "param", "sqlite") == "sqlite":
        return None
    postgres = request.getfixturevalue("own_postgres")
    postgres.start()
    return postgres.new_state()


@pytest.fixture
def database(request):
    """The URL of an empty state in PostgreSQL, or None for SQLite."""
    return new_database(request)


@pytest.fixture(scope="module")
def shared_project(request, tmp_path_factory):
    """One project for a file's tests, with its state in either database."""
    project = Project(tmp_path_factory.mktemp("shared"))
    if url := new_database(request):
        project.env["MUSTER_STATE"] = url
    return project


@pytest.fixture
def plans(project, database, request):
    """With MUSTER_TEST_SERVER=all, its commands go through a server."""
    plans = Plans(project, database)
    if os.environ.get("MUSTER_TEST_SERVER") == "all":
        plans.use(request.getfixturevalue("serve")("--no-heal"))
    return plans


@pytest.fixture
def serve(project, database):
    """Starts `muster serve` in the project, until the test ends: `serve("--policy", path)`."""
    if database:
        project.env["MUSTER_STATE"] = database
    with contextlib.ExitStack() as servers:
        yield lambda *flags, **options: servers.enter_context(Server(project, *flags, **options))


@pytest.fixture(scope="module")
def server(shared_project):
    """One server for a file's tests, in `server.project`."""
    with Server(shared_project) as started:
        yield started


@pytest.fixture
def resources(project):
    return Resources(project)


@pytest.fixture
def new_fleet(tmp_path):
    """Starts throwaway hosts behind a real sshd: `new_fleet(2, systemd=True)`."""
    if os.geteuid() != 0:
        pytest.skip("test hosts need root")
    fleets = []

    def start(count=1, **options):
        fleets.append(Fleet(tmp_path / f"fleet{len(fleets)}", count, **options))
        return fleets[-1]

    yield start
    for fleet in fleets:
        fleet.down()


@pytest.fixture
def small_disk(tmp_path):
    if os.geteuid() != 0:
        pytest.skip("mounting a small disk needs root")
    folder = tmp_path / "disk"
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=8m", "none", folder], check=True)
    yield folder
    subprocess.run(["umount", folder], check=True)


@pytest.fixture
def target(project):
    """The folder that `converge` watches when a task runs on this machine."""
    folder = project.folder / "target"
    folder.mkdir()
    return folder


@pytest.fixture(scope="module")
def host(request, tmp_path_factory):
    """One throwaway host for a file's tests, which may set SYSTEMD, STOCK, PYTHON and PREPARE."""
    if os.geteuid() != 0:
        pytest.skip("test hosts need root")
    folder = tmp_path_factory.mktemp("host") / "fleet"
    asked = vars(request.module)
    options = {
        name.lower(): asked[name] for name in ("SYSTEMD", "STOCK", "PYTHON") if name in asked
    }
    fleet = Fleet(folder, 1, **options)
    try:
        fleet.shell("echo nameserver 127.0.0.1 > /etc/resolv.conf")
        fleet.shell(getattr(request.module, "PREPARE", ":"))
        yield fleet
    finally:
        fleet.down()


@pytest.fixture(scope="session")
def lab():
    """The run's one Kubernetes cluster. MUSTER_TEST_CLUSTER=DIR names one that is already up."""
    if folder := os.environ.get("MUSTER_TEST_CLUSTER"):
        return Lab(folder)
    if reason := why_no_lab():
        pytest.skip(reason)
    return Lab(os.environ["MUSTER_OWN_CLUSTER"]).up()


@pytest.fixture
def cluster(lab, project):
    """A new namespace in the lab. It is the default of `cluster.kubectl` and of `project.run`."""
    cluster = Cluster(lab, project.folder / "kubeconfig")
    project.env["KUBECONFIG"] = str(cluster.kubeconfig)
    project.env["PATH"] = f"{lab.bin}:{project.env['PATH']}"
    yield cluster
    cluster.kubectl("delete", "namespace", cluster.namespace, "--wait=false")


@pytest.fixture
def mock_cluster(project):
    """A scripted API server, which is the cluster of `project.run`."""
    with MockCluster() as server:
        project.write("home/.kube/config", json.dumps(server.kubeconfig()))
        yield server
        server.shutdown()
