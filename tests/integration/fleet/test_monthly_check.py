"""The monthly check of examples/monthly/, from one unchanged file, on racked hosts."""

import json
import signal

import pytest
import yaml
from support import monitoring, rack
from support.project import CHECKOUT
from support.rack import await_true, timed_workload

# A kernel's cost is in /var/lib/cost-RELEASE. `noisy` makes the rounds disagree.
COMMAND = """touch /var/lib/began; while [ -e /var/lib/wait ]; do sleep 0.1; done
cost=$(cat /var/lib/cost-$(cat /proc/sys/kernel/osrelease) || echo 0)
[ $cost != noisy ] || cost=$((SIDELAB_ROUND % 2 * 200 - 70))
echo took $((1000 + cost)).$((SIDELAB_ROUND * $(echo $SIDELAB_CONFIG | wc -c)))7"""
EXAMPLE = yaml.safe_load((CHECKOUT / "examples/monthly/kernel-check.yml").read_text())
MONTHLY = {name.removeprefix("sidelab_"): value for name, value in EXAMPLE.items()} | {
    "workloads": timed_workload(COMMAND),
    "run": None,
    "work_dir": None,
    "settle": 0,
    "rounds": 2,
}


def release(number):
    return f"6.1.0-{number}-amd64"


def install(racked, name, number, cost=0):
    racked.install_kernel(name, release(number))
    racked.run(name, f"echo {cost} >/var/lib/cost-{release(number)}")


def read_result(project):
    return json.loads((project.path / "reports/result.json").read_text())


def check(project, hosts, outcome, **more):
    done = project.play(hosts, **MONTHLY | more)
    print(done.stdout)
    result = read_result(project)
    assert (result["outcome"], done.returncode == 0) == (outcome, result["exit_status"] == 0), result
    metrics = (project.path / "reports/metrics.prom").read_text()
    assert f'sidelab_run_outcome{{outcome="{outcome}"}} 1' in metrics
    monitoring.run_promtool("check", "metrics", text=metrics)
    assert result["started"] <= result["ended"]
    return result, done.stdout


def test_no_new_candidate_reboots_nothing_and_is_no_failure(project):
    with rack.running("a") as racked:
        install(racked, "a", 9)
        racked.adopt_kernel("a", release(9))
        boots = racked.boots("a")
        result, printed = check(project, racked.hosts("a"), "no_candidate")
        assert ("No new candidate" in printed, "REFUSED" in printed) == (True, False)
        assert (racked.boots("a"), result["hosts_without_candidate"]) == (boots, ["a"])


@pytest.mark.slow
def test_a_year_of_checks_from_one_file(project):
    with rack.running("a", "b") as racked:
        hosts = racked.hosts("a", "b")
        for name in hosts:
            install(racked, name, 9)
            racked.adopt_kernel(name, release(9))
        untouched = racked.boots("b")

        # Only one host has a new kernel, and there is no earlier run to compare with.
        install(racked, "a", 10)
        first, _ = check(project, hosts, "pass")
        assert (first["kernels"], first["hosts_without_candidate"]) == ({release(10): ["a"]}, ["b"])

        racked.adopt_kernel("a", release(10))
        check(project, hosts, "no_candidate")

        # The comparison skips the month without trials.
        install(racked, "a", 11, cost=100)
        failed, _ = check(project, hosts, "fail")
        report = json.loads((project.path / "reports" / failed["run"] / "overhead.json").read_text())
        assert report["comparison"]["old"] == first["run"]

        install(racked, "a", 12, cost="noisy")
        check(project, hosts, "unknown")

        # The controller dies in a trial, and another kernel arrives before the next start.
        install(racked, "a", 13)
        racked.run("a", "rm /var/lib/began; touch /var/lib/wait")
        with project.start(hosts, **MONTHLY) as dying:
            await_true(lambda: racked.has_begun("a"))
            dying.send_signal(signal.SIGKILL)
        died = read_result(project)
        assert (died["outcome"], died["ended"]) == ("broken", None)
        install(racked, "a", 14)
        racked.run("a", "rm /var/lib/wait")
        resumed, _ = check(project, hosts, "unknown")
        assert (resumed["run"], resumed["kernels"]) == (died["run"], {release(13): ["a"]})
        assert (release(14) in resumed["message"], resumed["incomplete_hosts"]) == (True, [])
        assert check(project, hosts, "pass")[0]["kernels"] == {release(14): ["a"]}
        assert racked.boots("b") == untouched

        # A host that does not answer has not been found to lack a candidate.
        racked.adopt_kernel("a", release(14))
        hosts["b"] = {**hosts["b"], "ansible_python_interpreter": "/nonexistent"}
        assert check(project, hosts, "broken")[0]["incomplete_hosts"] == ["b"]

    history = json.loads(project.sidelab("history", "reports", "--json").stdout)
    outcomes = ["pass", "no_candidate", "fail", "unknown", "unknown", "pass", "broken"]
    assert [run["outcome"] for run in history["runs"]] == outcomes
    kernels = [each["new"] for change in history["changes"] for each in change["state"] if each["what"] == "Kernel"]
    assert kernels == [release(10), release(14)]
