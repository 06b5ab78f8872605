"""The trivy gate. The real trivy runs offline; a stand-in gives what its database cannot."""

import json

import pytest

from builds import use_trivy
from plans import action, noted


def write(plans, limit="HIGH", timeout=None, **spec):
    spec = {"offline": True} | (spec if "imageRef" in spec else {"path": "app"} | spec)
    fields = {"state": {"maxSeverity": limit}} | ({"timeout": timeout} if timeout else {})
    plans.write([action("scan", "trivy", spec, **fields)], [noted("deploy")])


def depend_on(plans, version):
    lock = {"lockfileVersion": 3, "packages": {"node_modules/lab-pkg": {"version": version}}}
    plans.project.write("app/package-lock.json", json.dumps(lock))


def test_high_fails_on_critical_whatever_else_is_configured(plans):
    use_trivy(plans.project)
    depend_on(plans, "1.0.0")
    plans.project.write(".trivyignore", "CVE-2099-0001\n")
    write(plans)
    plans.apply(code=1, env={"TRIVY_SEVERITY": "LOW", "TRIVY_OUTPUT": "elsewhere"})
    message = "1 finding above HIGH: CVE-2099-0001 (CRITICAL) in lab-pkg 1.0.0"
    assert plans.actions()["scan"]["message"] == message and plans.ran() == []
    write(plans, ignoreFile=".trivyignore")
    plans.apply()
    assert plans.actions()["scan"]["message"] == "nothing above HIGH: 1 HIGH"
    assert plans.actions()["scan"]["outputs"]["high"] == 1 and plans.ran() == ["deploy"]


@pytest.mark.parametrize(
    "name, value",
    [("SKIP_FILES", "package-lock.json"), ("PKG_TYPES", "os"), ("IGNORE_STATUS", "fixed")],
)
def test_the_environment_hides_nothing(plans, name, value):
    use_trivy(plans.project)
    depend_on(plans, "1.0.0")
    write(plans)
    assert "CVE-2099-0001" in plans.apply(code=1, env={f"TRIVY_{name}": value}).text


def test_files_in_the_folder_hide_nothing_unless_the_plan_names_them(plans):
    use_trivy(plans.project)
    depend_on(plans, "1.0.0")
    plans.project.write("app/settings", f"token = ghp_{'a1B2' * 9}\n")
    plans.project.write("trivy.yaml", "scan: {skip-files: [package-lock.json]}\n")
    plans.project.write("trivy-secret.yaml", "disable-rules: [github-pat]\n")
    write(plans, scanners=["vuln", "secret"])
    printed = plans.apply(code=1).text
    assert "CVE-2099-0001" in printed and "github-pat" in printed
    write(plans, scanners=["vuln", "secret"], configFile="trivy.yaml", timeout="1m")
    assert "no findings" in plans.apply(env={"TRIVY_TIMEOUT": "1ns"}).text


def test_a_scan_that_cannot_be_made_fails(plans):
    use_trivy(plans.project)
    depend_on(plans, "2.0.0")
    for spec, message in [
        ({"imageRef": "127.0.0.1:1/app:1"}, "connection refused"),
        ({"cacheDir": "empty"}, "cannot be specified on the first run"),
        ({"path": "absent"}, "there is no"),
    ]:
        write(plans, **spec)
        assert message in plans.apply(code=1).text and plans.ran() == []


def report(*severities):
    findings = [{"VulnerabilityID": "X", "PkgName": "p", "Severity": text} for text in severities]
    return json.dumps({"SchemaVersion": 2, "Results": [{"Vulnerabilities": findings}]})


@pytest.mark.parametrize(
    "printed, limit, spec, code, message",
    [
        ("", "HIGH", {}, 1, "no report"),
        ("{}", "HIGH", {}, 1, "no report"),
        ('{"SchemaVersion": 3}', "HIGH", {}, 1, "no report"),
        (report("UNKNOWN"), "low", {}, 0, "nothing above LOW: 1 UNKNOWN"),
        (report("UNKNOWN"), "NONE", {}, 1, "X (UNKNOWN) in p"),
        (report("UNKNOWN"), "HIGH", {"unknownSeverity": "CRITICAL"}, 1, "X (UNKNOWN) in p"),
        (report(*["HIGH"] * 11), "MEDIUM", {}, 1, "and more in the log"),
        (report("CRITICAL"), "CRITICAL", {}, 0, "1 CRITICAL"),
        (report(), "SEVERE", {}, 2, "maxSeverity must be one of"),
        (report(), "HIGH", {"scanners": ["none"]}, 2, "a scanner is vuln"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_reports(plans, printed, limit, spec, code, message):
    program = plans.project.write("app/trivy", f"#!/bin/sh\necho '{printed}'", 0o755)
    write(plans, limit, **spec)
    assert message in plans.apply(code=code, env={"PATH": f"{program.parent}:/bin"}).text
