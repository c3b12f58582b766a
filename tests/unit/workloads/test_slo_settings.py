"""`slo` and `load_from` as people write them, and what a plan makes of them."""

import json
from dataclasses import asdict

import pytest
import yaml
from ansible_collections.sidelab.fleet.plugins.module_utils.runner import cpu_log
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import planner
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning.time_estimates import TimeEstimate
from ansible_collections.sidelab.fleet.plugins.plugin_utils.workloads import generators, selection
from ansible_collections.sidelab.fleet.plugins.plugin_utils.workloads.workload import Workload
from support.errors import raises
from support.hosts import settings, survey, write_tree

OWN = "name: w, command: x, metrics: [{name: p99, unit: ms, pattern: 'p(.)'}, {name: n, unit: tps, pattern: 'n(.)'}]"
SLO = "slo: {metric: p99 latency, at_most: 10}"


def parse(entry, project=None):
    (workload,) = settings(*filter(None, [project]), workloads=[yaml.safe_load(f"{{{entry}}}")]).workloads
    return workload


@pytest.mark.parametrize(
    ("entry", "cause"),
    [
        (f"{OWN}, slo: 10", ["not-a-mapping", "slo"]),
        (f"{OWN}, slo: {{metric: p99}}", ["missing-value", "at_most"]),
        (f"{OWN}, slo: {{metric: p99, atmost: 1}}", ["unknown-key", "at_most"]),
        (f"{OWN}, slo: {{metric: p95, at_most: 1}}", ["unknown-metric", "p99"]),
        (f"{OWN}, slo: {{metric: n, at_most: 1}}", ["not-a-latency"]),
        (f"{OWN}, slo: {{metric: p99, at_most: 0}}", ["too-small"]),
        (f"{OWN}, slo: {{metric: p99, at_most: 1s}}", ["not-a-number", "in ms"]),
        (f"{OWN}, slo: {{metric: p99, at_most: 1, errors: lost}}", ["unknown-metric", "lost"]),
        (f"{OWN}, slo: {{metric: p99, at_most: 1, start: 50, max_rate: 40}}", ["reversed-range"]),
        ("name: w, command: x, slo: {metric: time, at_most: 1}", ["slo-without-metrics"]),
        (f"name: syscall, {SLO}", ["built-in-slo", "nginx"]),
        (f"name: redis, requests: 5, {SLO}", ["unknown-key", "requests"]),
        (f"name: postgress, {SLO}", ["unknown-choice", "postgres"]),
    ],
)
def test_a_bad_slo_is_refused_with_its_cause(entry, cause):
    with raises(*cause):
        parse(entry)


@pytest.mark.parametrize("name", ["postgres", "nginx", "redis"])
def test_a_built_in_server_is_split_between_its_host_and_its_generator(name):
    whole = parse(f"name: {name}, load_from: g, slo: {{metric: P99, at_most: 2.5 ms}}")
    assert Workload.from_stored(json.loads(json.dumps(whole.stored()))) == whole
    assert [metric.name for metric in whole.metrics] == ["rate at SLO"]
    assert (whole.job.slo["metric"], whole.job.slo["at_most"], whole.job.repeats) == ("p99 latency", 2.5, 1)
    half = generators.make_generator_half(whole, "10.0.0.1").job
    assert half.needs["programs"] == ["pgbench" if name == "postgres" else "cc"]
    assert "cc" not in whole.job.needs["programs"]
    assert half.steps.keys() <= {"prepare", "run"}
    local = parse(f"name: {name}, {SLO}").job
    assert {*local.needs["programs"]} == {*half.needs["programs"], *whole.job.needs["programs"]}


def test_a_definition_with_a_parameter_named_slo_keeps_it(tmp_path):
    write_tree(tmp_path, {"workloads/w/workload.yml": "parameters: {slo: 5}\nsteps: {linux: {run: x}}"})
    job = parse("name: w, slo: 7", tmp_path).job
    assert (job.env, job.slo) == ({"PARAM_SLO": "7"}, None)


@pytest.mark.parametrize("entry", [f"{OWN}, slo: {{metric: p99, at_most: 1}}", f"name: nginx, {SLO}"])
def test_windows_skips_it_and_says_why(tmp_path, entry):
    context = selection.Context(tmp_path, "~", None, None, 60, system="windows")
    (workload,) = selection.parse([yaml.safe_load(f"{{{entry}}}")], context)
    assert workload.optional
    assert "Windows" in asdict(workload.job)["needs"]["unmet"][0]


def test_the_plans_time_counts_every_step(tmp_path):
    given = settings(workloads=[yaml.safe_load(f"{{name: nginx, seconds: 20, {SLO}}}")])
    plan = planner.make_plan("db1", given, survey(), 7, None)
    assert TimeEstimate.estimate(plan, survey(), tmp_path, 600).known_work_s == pytest.approx(12 * 20, abs=5)


def test_a_generators_steps_get_the_cpu_use_of_the_measured_host_whose_clock_differs():
    # The measured host is idle for 10 s, then 30% busy for 10 s, then 80% busy. Its clock is 5,000 s ahead.
    log, busy = [], 0
    for tick in range(int(30 / cpu_log.EVERY_S)):
        log.append([5000 + tick * cpu_log.EVERY_S, busy, 100 * tick])
        busy += (0, 30, 80)[int(tick * cpu_log.EVERY_S // 10)]
    steps = [{"started": started, "seconds": 10} for started in (9.5, 20.5, 100)]
    served, generated = {"runs": [], "failure": None, "cpu_log": log}, {"runs": [{"steps": steps}], "failure": None}
    assert "cpu_log" not in generators.join_records(served, generated, "g", 5000)
    assert [step.get("cpu_pct") for step in steps] == [30, 80, None]
