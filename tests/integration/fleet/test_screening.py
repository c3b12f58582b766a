"""The preset screening through the playbook, on more hosts than it needs."""

import pytest
from support import rack
from support.hosts import MITIGATED
from support.rack import QUICK, statuses, timed_workload

NAMES = [f"db{number}" for number in range(14)]
MORE = {
    "spectre_v1": ("nospectre_v1", MITIGATED["spectre_v1"]),
    "gather_data_sampling": ("gather_data_sampling=off", MITIGATED["gather_data_sampling"]),
    "vmscape": ("vmscape=off", "Mitigation: IBPB before exit to userspace"),
}
COSTS = {"Spectre v1": 1, "Buffer clearing": 6, "GDS microcode": 12, "VMSCAPE": 0}
# The time follows from the running kernel's report, and from the host's own speed.
WORK = """cd /sys/devices/system/cpu/vulnerabilities
on() { grep -c ^Mitigation $1; }
echo took $(( $(cat /var/lib/speed) * (100 + $(on spectre_v1) + 6 * $(on mds) + 12 * $(on gather_data_sampling)) ))"""


@pytest.mark.slow
def test_a_pool_shares_one_screening_and_the_other_hosts_are_never_touched(project):
    with rack.running(*NAMES) as hosts:
        for speed, name in enumerate(NAMES, 10):
            hosts.run(name, f"echo {speed} >/var/lib/speed")
            hosts.add_mitigations(name, MORE)
        work = timed_workload(WORK)
        settings = QUICK | {"matrix": "screening", "rounds": None, "workloads": work, "pool": "db", "at_once": 3}
        done = project.play(hosts.hosts(*NAMES), **settings, **rack.hooks(project), budget="3%")
        assert done.returncode == 0, done.stdout
        assert "In all: 24 trials and 36 reboots on 12 hosts." in done.stdout
        # Each host has booted twice before the run.
        reboots = {name: len(hosts.boots(name)) - 2 for name in NAMES}
        assert sorted(reboots.values()) == [0, 0, *[3] * 12]
        assert all(map(hosts.is_stock, NAMES))
    calls = rack.hook_calls(project)
    assert sorted(calls) == sorted(f"{hook} {name}" for hook in ("drain", "undrain") for name in NAMES if reboots[name])
    assert [call.split()[0] for call in calls] != ["drain", "undrain"] * 12, "every host waited for a canary"
    report = project.report()
    costs = {row["part"] or row["kind"]: row["cost_pct"] for row in report["screening"]["rows"]}
    assert costs == pytest.approx(COSTS | {"remainder": 0, "total": 19}, abs=1e-6)
    assert (report["rows"], report["gaps"], {*statuses(project).values()}) == ([], [], {"stock"})
    assert "GDS microcode" in done.stdout.rpartition("what each mitigation costs")[2]
