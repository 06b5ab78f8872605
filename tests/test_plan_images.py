"""The image builders: buildah and a registry are real, the other programs are stand-ins."""

import base64
import io
import json
import shutil
import subprocess
import tarfile
import uuid

import pytest

import web
from builds import Registry, Repository, use_buildah
from plans import action, eventually, noted

DIGEST = "sha256:" + "a" * 64


@pytest.fixture(scope="module")
def registry(tmp_path_factory):
    with Registry.started(tmp_path_factory.mktemp("registry")) as registry:
        yield registry


@pytest.fixture
def image(plans, registry):
    use_buildah(plans.project)
    plans.project.write("app/Dockerfile", "FROM scratch\nCOPY . /\n")
    plans.project.write("app/file", "one")
    return f"{registry.address}/{uuid.uuid4().hex}:1"


def write(plans, executor="buildah", name="demo", secrets=None, **spec):
    build = action("build", executor, {"context": "app"} | spec, state={"imageBuilt": True})
    plans.write([build, noted("use", dependsOn=["build"])], name=name, secrets=secrets or {})


def is_rebuilt(plans):
    plans.apply()
    return plans.ran() == ["use"]


def files_in(registry, image):
    layer = registry.blob(image, registry.manifest(image)["layers"][-1]["digest"])
    with tarfile.open(fileobj=io.BytesIO(layer)) as archive:
        return {item.name: archive.extractfile(item).read() for item in archive if item.isfile()}


def overwrite(plans, image):
    plans.project.write("other/Dockerfile", "FROM scratch\nCOPY Dockerfile /other\n")
    for command in ["build", "-t", image, "other"], ["push", "--tls-verify=false", image]:
        options = {"cwd": plans.folder, "env": plans.project.env | {"BUILDAH_FORMAT": "docker"}}
        subprocess.run(["buildah", *command], check=True, **options)


def test_only_new_inputs_or_a_changed_tag_are_built(plans, registry, image):
    plans.project.write("muster.yml", "executor_backends: [kaniko=buildah]")
    write(plans, "kaniko", dockerfile="Dockerfile", destination=image, cache=True)
    assert "is to be built" in plans.apply("--dry-run").out and not registry.digest(image)
    assert is_rebuilt(plans)
    assert plans.actions()["build"]["outputs"]["digest"] == registry.digest(image)
    (plans.folder / "app/file").touch()
    assert not is_rebuilt(plans)
    plans.project.write("app/file", "two")
    assert is_rebuilt(plans) and files_in(registry, image)["file"] == b"two"
    registry.delete(image)
    assert "was deleted" in plans.apply("--dry-run").out
    plans.apply()
    overwrite(plans, image)
    assert "was overwritten" in plans.apply("--dry-run").out
    plans.apply()
    assert files_in(registry, image)["file"] == b"two"


def test_arguments_target_platform_labels_and_tags(plans, registry, image):
    plans.project.write(
        "app/Containerfile",
        """\
        FROM scratch AS wanted
        ARG VERSION
        ENV VERSION=$VERSION
        COPY file /
        FROM wanted
        ENV VERSION=wrong
        """,
    )
    (plans.folder / "app/Dockerfile").unlink()
    options = {"target": "wanted", "platform": "linux/arm64", "labels": ["team=a, b"]}
    write(plans, destination=image, tags=["two"], buildArgs={"VERSION": "--1 0"}, **options)
    plans.apply()
    second = f"{image.rpartition(':')[0]}:two"
    config = json.loads(registry.blob(second, registry.manifest(second)["config"]["digest"]))
    assert "VERSION=--1 0" in config["config"]["Env"] and config["architecture"] == "arm64"
    assert config["config"]["Labels"]["team"] == "a, b"
    assert registry.digest(image) == registry.digest(second)


def test_a_base_image_on_loopback_and_a_build_secret(plans, registry, image):
    shutil.copy("/bin/busybox", plans.folder / "app/sh")
    write(plans, tags=[image])
    plans.apply()
    shutil.rmtree(plans.folder / "containers/root")
    script = json.dumps(["/sh", "-c", "read word < /run/secrets/key; echo ${#word} > /length"])
    plans.project.write("app/Dockerfile", f"FROM {image}\nRUN --mount=type=secret,id=key {script}")
    secret = {"secrets": {"word": {"env": "WORD"}}, "buildSecrets": {"key": "{{ .secrets.word }}"}}
    write(plans, tags=[image + "b"], **secret)
    plans.apply(env={"WORD": "hunter2"})
    assert files_in(registry, image + "b")["length"] == b"7\n"


def test_exactly_the_files_that_buildah_copies_are_inputs(plans, registry, image):
    rules = "# note\n/top\n**/*.log\n!keep/*.log\nbuild/\n!build/a/b\nt?p.[a-c]\n{x,y}\ndocs/**\n"
    plans.project.write("app/.dockerignore", "file")
    plans.project.write("app/.containerignore", rules)
    names = "top sub/top a.log sub/deep/b.log keep/c.log build/x tmp.a tmp.d x {x,y} docs/a/b file"
    for name in names.split():
        plans.project.write(f"app/{name}", "old")
    write(plans, tags=[image])
    plans.apply()
    copied = files_in(registry, image)
    for name in names.split():
        plans.project.write(f"app/{name}", "new")
        assert ("is to be built" in plans.apply("--dry-run").out) == (name in copied), name
        plans.project.write(f"app/{name}", "old")


def test_healing_never_pushes_other_inputs(plans, registry, image):
    write(plans, tags=[image])
    with plans.applying("--watch", "--interval", "50ms"):
        plans.await_state("use", "Succeeded")
        applied = registry.digest(image)
        plans.project.write("app/file", "unreviewed")
        overwrite(plans, image)
        eventually(lambda: registry.digest(image) == applied)
        registry.delete(image)
        eventually(lambda: "inputs have changed" in plans.actions()["build"]["message"])
        assert not registry.digest(image)
        plans.project.write("app/file", "one")
        eventually(lambda: registry.digest(image))
    assert files_in(registry, image)["file"] == b"one" and plans.ran() == ["use"]


def test_a_failed_build_pushes_nothing(plans, registry, image):
    plans.project.write("app/Dockerfile", "FROM scratch\nCOPY absent /\n")
    write(plans, tags=[image])
    assert "buildah exited with status" in plans.apply(code=1).text
    assert not registry.digest(image) and plans.ran() == []


class TokenRegistry(web.Handler):
    """Has DIGEST under every tag, for those who log in as `server.scheme` asks."""

    def do_GET(self):
        given, scheme = self.headers["Authorization"], self.server.scheme
        form = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        knows = given == f"Basic {LOGIN}" or b"refresh_token=again" in form
        if self.server.refusals and (status := self.server.refusals.pop(0)):
            self.answer(status)
        elif self.path.startswith("/token"):
            asked = self.path + form.decode()
            knows &= "service=a+b" in asked and "scope=repository%3Ateam%2Fapp%3Apull" in asked
            self.answer(200 if knows else 403, b'{"access_token": "pass"}')
        elif knows if scheme == "Basic" else given == "Bearer pass":
            self.answer(200, headers=[("Docker-Content-Digest", DIGEST)])
        else:
            challenge = f'{scheme} realm="{self.server.url}/token",service="a b"'
            self.answer(401, headers=[("WWW-Authenticate", challenge)])

    do_HEAD = do_POST = do_GET


LOGIN = base64.b64encode(b"me:hunter2").decode()
STAND_IN = f"""\
    #!/bin/sh
    printf '%s\\n' "$@" > argv
    for word; do
        case $word in
        --metadata-file=*) echo '{{"containerimage.digest": "{DIGEST}"}}' > "${{word#*=}}" ;;
        --digest-file=*) printf {DIGEST} > "${{word#*=}}" ;;
        esac
    done
    """


@pytest.fixture
def stand_ins(plans):
    """Stands in for docker, kaniko and a registry, which it gives."""
    for name in "docker", "kaniko":
        plans.project.write(f"bin/{name}", STAND_IN, 0o755)
    plans.project.env["PATH"] = f"{plans.folder}/bin:/usr/bin:/bin"
    plans.project.write("app/Dockerfile", "FROM scratch\n")
    with web.Server(plans.folder) as server:
        server.RequestHandlerClass, server.scheme, server.refusals = TokenRegistry, "Bearer", []
        server.host = server.url.removeprefix("https://")
        server.image = f"{server.host}/team/app:1"
        auths = {"auths": {server.host: {"auth": LOGIN}}}
        plans.project.write("home/.docker/config.json", json.dumps(auths))
        yield server


@pytest.mark.parametrize(
    "executor, expected",
    [
        (
            "docker-buildx",
            "buildx build --tag={image} --file={app}/Dockerfile --platform=linux/arm64 {app}"
            " --output=type=image,push=true,registry.insecure=true",
        ),
        (
            "kaniko",
            "--destination={image} --context=dir://{app} --dockerfile={app}/Dockerfile"
            " --custom-platform=linux/arm64 --cache=true --insecure-registry={host}",
        ),
    ],
)
def test_the_other_command_lines(plans, stand_ins, executor, expected):
    options = {"target": "last", "platform": "linux/arm64", "cache": True, "insecure": True}
    write(plans, executor, tags=[stand_ins.image], buildArgs={"A": 1}, labels={"b": "c"}, **options)
    assert is_rebuilt(plans) and not is_rebuilt(plans)
    expected = expected.format(app=plans.folder / "app", **vars(stand_ins)).split()
    expected += ["--build-arg=A=1", "--label=b=c", "--target=last"]
    assert set(expected) <= set((plans.folder / "argv").read_text().splitlines())


def test_what_counts_as_an_input(plans, stand_ins):
    app = Repository(plans.folder / "app")
    app.commit({"file": "one", ".containerignore": "file"})
    write(plans, "kaniko", tags=[stand_ins.image])
    plans.apply()
    changes = [
        lambda: (app.folder / "file").write_text("kaniko reads no .containerignore"),
        lambda: (app.folder / "file").chmod(0o755),
        lambda: (app.folder / "file").rename(app.folder / "renamed"),
        lambda: (app.folder / "link").symlink_to("nowhere"),
        lambda: (app.folder / "empty").mkdir(),
        app.commit,
        lambda: write(plans, "kaniko", tags=[stand_ins.image], buildArgs={"A": "b"}),
    ]
    for change in changes:
        (plans.folder / "argv").unlink()
        app.git("tag", uuid.uuid4().hex)
        plans.apply()
        assert not (plans.folder / "argv").exists()
        change()
        plans.apply()
        assert (plans.folder / "argv").exists()


def test_an_approval_covers_the_context_of_a_later_build(plans, stand_ins):
    build = action("build", "kaniko", {"context": "app", "tags": [stand_ins.image]})
    plans.write([action("ask", "pause")], [build])
    app = plans.folder / "app"
    for name in "loop", "other-loop":
        (app / name).symlink_to(".")
    changes = [
        lambda: plans.project.write("app/a/file", "approved"),
        lambda: plans.project.write("app/a/file", "edited"),
        lambda: (app / "a").rename(app / "b"),
    ]
    for change in changes:
        change()
        with plans.applying() as process:
            plans.await_state("ask", "Waiting")
            plans.run("approve", "demo")
            assert process.wait(60) == 0


def test_a_busy_registry_is_asked_again(plans, stand_ins):
    write(plans, "kaniko", tags=[stand_ins.image])
    assert is_rebuilt(plans)
    stand_ins.refusals = [429, None, 503]
    assert not is_rebuilt(plans) and not stand_ins.refusals


@pytest.mark.parametrize("login", ["basic", "helper", "refresh", "wrong", "none"])
def test_logins(plans, stand_ins, login):
    answer = '{"Username": "me", "Secret": "hunter2"}'
    plans.project.write("bin/docker-credential-test", f"#!/bin/sh\necho '{answer}'", 0o755)
    host = stand_ins.host
    config = {
        "basic": {"auths": {f"https://{host}/v1/": {"auth": LOGIN}, f"{host}/te": {"auth": "x"}}},
        "helper": {"credHelpers": {host: "test"}},
        "refresh": {"auths": {host: {"identitytoken": "again"}}},
        "wrong": {"auths": {host: {"auth": "bm86bm8="}}},
    }.get(login, {})
    plans.project.write("home/.docker/config.json", json.dumps(config))
    stand_ins.scheme = "Basic" if login in ("basic", "none") else "Bearer"
    write(plans, "docker-buildx", tags=[stand_ins.image])
    assert is_rebuilt(plans)
    if login in ("wrong", "none"):
        assert ("status 403" if login == "wrong" else "log in to it") in plans.apply(code=1).text
    else:
        assert not is_rebuilt(plans)


@pytest.mark.parametrize(
    "spec, message",
    [
        ({"tags": []}, "needs a destination or tags"),
        ({"tags": ["v1"]}, "write REGISTRY/REPOSITORY:TAG"),
        ({"tags": [f"localhost/app@{DIGEST}"]}, "cannot push to"),
        ({"tags": ["--output=x"]}, "is not an image's name"),
        ({"buildArgs": ["FROM_ENVIRONMENT"]}, "a list of NAME=value"),
        ({"platform": "linux/amd64,linux/arm64"}, "only docker-buildx"),
        ({"buildSecrets": {"a": "b"}}, "has no buildSecrets"),
        ({"context": "git://127.0.0.1/app"}, "must be a folder"),
    ],
)
def test_bad_values(plans, spec, message):
    write(plans, "kaniko", **{"tags": ["localhost/app"]} | spec)
    assert message in plans.run("validate", "demo.yaml", code=2).text
