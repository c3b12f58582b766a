"""The survey's ranking of pools, and the processes under SSBD or STIBP."""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import sampling
from ansible_collections.sidelab.fleet.plugins.module_utils.runner import speculation
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report import census as output
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.decisions import census
from support import hosts, this_kernel
from support.counted import HOST

IMMUNE = dict.fromkeys(hosts.MITIGATED, "Not affected")
IN_KERNEL = {"user_s": 6, "system_s": 12, "switches": 3e5}
FORCED = {"store_bypass": "thread force mitigated", "indirect_branch": "conditional force disabled"}


def sampled(counters, lines=None, restricted=(), **state):
    sample = {"seconds": 3, "counters": dict.fromkeys(HOST, 0) | counters, "restricted": restricted, "sees_all": True}
    return hosts.survey(hosts.state(lines=lines, **state)) | {"sample": sample}


def survey(tmp_path, fleet):
    taken = census.take(fleet, {}, None, {host: host.rstrip("12") for host in fleet})
    output.write(taken, tmp_path)
    return json.loads((tmp_path / "survey.json").read_text()), " ".join(output.render_printout(taken, None).split())


def test_pools_are_ranked_by_their_events_and_their_cpus_and_it_is_called_a_ranking(tmp_path):
    fleet = {
        "idle": sampled({"interrupts": 300}),
        "new": sampled(IN_KERNEL, IMMUNE),
        "render": sampled({"user_s": 23, "system_s": 0.2}),
        "db1": sampled(IN_KERNEL),
        "db2": sampled({name: 2 * each for name, each in IN_KERNEL.items()}, online_cpus=16),
        "exposed": sampled(IN_KERNEL, hosts.UNMITIGATED),
        "windows": hosts.survey(),
    }
    document, printed = survey(tmp_path, fleet)
    pools = document["ranking"]["pools"]
    assert [each["pool"].split()[0] for each in pools] == ["db", "exposed", "render", "idle", "new"]
    assert (pools[0]["score"], pools[0]["hosts"], pools[0]["kernel_pct"], pools[-1]["score"]) == (100, 2, 50, 0)
    assert document["ranking"]["not_sampled"] == ["windows"]
    assert (
        "db (Example CPU) stands to pay most, mainly for kernel entries. This is a ranking, not a measurement"
        in printed
    )
    assert "ranked low: idle (Example CPU)." in printed


def test_each_restricted_program_has_its_reason(tmp_path):
    program = {"name": "<b>\x1b[2Jjava", "controls": FORCED, "seccomp": True, "processes": 2, "cpu_s": 6, "switches": 0}
    old = hosts.MITIGATED | {"spec_store_bypass": "Mitigation: Speculative Store Bypass disabled via prctl and seccomp"}
    fleet = {
        "old": sampled({"user_s": 6}, old, [program]),
        "new": sampled({"user_s": 6}, restricted=[program | {"cpu_s": 3}]),
        "strict": sampled({}, per_process=hosts.UNRESTRICTED | {"store_bypass": "globally mitigated"}),
    }
    document, printed = survey(tmp_path, fleet)
    assert [(each["hosts"], each["under"], each["why"], each["cpus"]) for each in document["restricted"]] == [
        (["strict"], ["SSBD"], "kernel", None),
        (["old"], ["SSBD", "STIBP", "IBPB"], "seccomp", 2),
        (["new"], ["SSBD", "STIBP", "IBPB"], "prctl", 1),
    ]
    assert document["ranking"]["pools"][0]["cause"] == "SSBD and STIBP"
    assert "\x1b" not in printed
    assert "<b>" not in (tmp_path / "survey.md").read_text()


@pytest.mark.skipif(not this_kernel.CONTROLS_STORE_BYPASS, reason="this kernel has no per-process SSBD to switch on")
def test_a_real_process_under_ssbd_is_found_without_its_arguments(monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_S", 0.3)
    spin = "open('/proc/self/comm', 'w').write('spinner'); print(flush=True)\nwhile True: pass"
    restrict = partial(speculation.restrict, "store_bypass")
    with subprocess.Popen(
        [sys.executable, "-c", spin, "hunter2"], stdout=subprocess.PIPE, preexec_fn=restrict
    ) as child:
        try:
            child.stdout.readline()
            sample = sampling.take()
        finally:
            child.kill()
    (found,) = (each for each in sample["restricted"] if each["name"] == "spinner")
    assert (found["controls"], found["processes"]) == ({"store_bypass": "thread mitigated"}, 1)
    assert min(found["cpu_s"], sample["counters"]["user_s"], sample["counters"]["interrupts"]) > 0
    assert "hunter2" not in str(sample)


@pytest.mark.parametrize(
    ("line", "smt", "under"),
    [
        ("IBPB: conditional; IBRS_FW; STIBP: disabled", False, [("ssh", ["IBPB"])]),
        ("IBPB: conditional; STIBP: always-on", True, [(None, ["STIBP"]), ("ssh", ["IBPB"])]),
        ("IBPB: disabled; STIBP: disabled", True, []),
    ],
)
def test_a_process_is_under_only_what_the_kernel_really_runs(tmp_path, line, smt, under):
    controls = {"indirect_branch": "conditional disabled"}
    program = {"name": "ssh", "controls": controls, "seccomp": False, "processes": 1, "cpu_s": 1, "switches": 0}
    lines = hosts.MITIGATED | {"spectre_v2": f"Mitigation: Retpolines; {line}"}
    document, _ = survey(tmp_path, {"db": sampled({}, lines, [program], smt_active=smt)})
    assert [(each["program"], each["under"]) for each in document["restricted"]] == under


@pytest.mark.skipif(not this_kernel.CONTROLS_STORE_BYPASS, reason="this kernel has no per-process SSBD to switch on")
def test_one_worker_thread_under_ssbd_is_enough(monkeypatch):
    monkeypatch.setattr(sampling, "SAMPLE_S", 0)
    with ThreadPoolExecutor(1) as worker:
        worker.submit(speculation.restrict, "store_bypass").result()
        found = {each["name"]: each["controls"] for each in sampling.take()["restricted"]}
    assert found[Path("/proc/self/comm").read_text().strip()] == {"store_bypass": "thread mitigated"}
