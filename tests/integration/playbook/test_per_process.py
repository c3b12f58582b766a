"""Per-process configs against this machine's real kernel, which decides the test that can run."""

import pytest
from support import this_kernel
from support.project import LOCAL

SHIELDED = "grep -q 'Store_Bypass:.*thread mitigated' /proc/self/status"
TELLS = {
    "name": "tells",
    "command": f"if {SHIELDED}; then echo 2; else echo 1; fi",
    "metrics": [{"name": "time", "unit": "s", "pattern": r"(\S+)"}],
}
SETTINGS = {
    "matrix": [{"name": "Stock"}, {"name": "SSBD", "per_process": ["store_bypass"]}],
    "workloads": [TELLS],
    "checks": [{"name": "shielded", "command": SHIELDED}],
    "rounds": 1,
}


@pytest.mark.skipif(not this_kernel.CONTROLS_STORE_BYPASS, reason="this kernel has no per-process SSBD to switch on")
def test_the_control_reaches_the_workloads_and_checks_of_its_config_alone(project):
    done = project.play(LOCAL, **SETTINGS)
    assert done.returncode == 0, done.stdout
    report = project.report()
    assert {row["config"]: row["value"] for row in report["rows"]} == pytest.approx({"Stock": 1, "SSBD": 2})
    checked = {row["config"]: row["checks"][0]["outcome"] for row in report["exposure"]["rows"]}
    assert checked == {"Stock": "failed", "SSBD": "passed"}


@pytest.mark.skipif(this_kernel.CONTROLS_STORE_BYPASS, reason="this kernel has per-process SSBD, so nothing is refused")
def test_a_kernel_without_the_control_is_refused_and_gives_no_number(project):
    done = project.play(LOCAL, **SETTINGS)
    assert done.returncode != 0
    assert "config 'SSBD' cannot run: the kernel reports store_bypass as" in done.stdout
    assert (project.trials(), project.report()["rows"]) == ({}, [])
