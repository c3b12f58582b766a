"""`sidelab gate`, and the preset that feeds it."""

from xml.etree import ElementTree

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.registry import describe_config
from ansible_collections.sidelab.fleet.plugins.plugin_utils.settings.questions import Budget, Questions
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store import host_state, questions
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder
from support import hosts
from support.answers import OFF, STOCK, ask, config, said, write_csv, write_run
from support.errors import raises
from support.reports import report

NEWER = config("New", 103, kernel="6.12.0")


def reasons(answer, outcome):
    return " | ".join(case["reason"] for case in answer["cases"] if case["outcome"] == outcome)


def gate(capsys, tmp_path, *configs, options=(), **run):
    return ask(capsys, "gate", write_run(tmp_path / "run", configs, **run), "--budget", 5, *options)


@pytest.mark.parametrize(("budget", "status"), [("5", 0), ("3,5 %", 0), ("2", 3), ("0", 3), ("3.05", 4), ("few", 2)])
def test_the_interval_is_compared_with_the_budget(capsys, tmp_path, budget, status):
    assert ask(capsys, "gate", write_run(tmp_path / "run", [STOCK, NEWER]), "--budget", budget)[0] == status


def test_a_csv_is_judged_on_cost_alone_and_a_lost_rate_is_extra_time(capsys, tmp_path):
    rows = [(name, value + wobble, "req/s") for name, value in (("A", 100), ("B", 70)) for wobble in (-0.1, 0, 0.1)]
    source = write_csv(tmp_path / "in.csv", rows)
    assert ask(capsys, "gate", source, "--budget", 35)[0] == 3
    status, answer = ask(capsys, "gate", source, "--budget", 45)
    assert status == 0
    assert "only the cost" in answer["notes"][0]


@pytest.mark.parametrize(
    "rows", [[("A", 1), ("B", 1)], [("A", 1), ("A", 2)], [("A", 1), ("A", 2), ("B", "")], [("A", 1), ("B", 0)]]
)
def test_too_little_evidence_never_passes(capsys, tmp_path, rows):
    assert ask(capsys, "gate", write_csv(tmp_path / "in.csv", rows, "config,time"), "--budget", 50)[0] == 4


def test_a_row_that_only_seems_over_among_many_is_not_a_failure(capsys, tmp_path):
    def rows(host, values):
        return [(host, "A", n, 100) for n in (1, 2, 3)] + [(host, "B", n, v) for n, v in enumerate(values, 1)]

    header, doubtful = "host,config,round,time", rows("h", (107, 108, 109))
    assert ask(capsys, "gate", write_csv(tmp_path / "one.csv", doubtful, header), "--budget", 5)[0] == 3
    others = [row for host in range(20) for row in rows(host, (100, 100.1, 100.2))]
    assert ask(capsys, "gate", write_csv(tmp_path / "many.csv", doubtful + others, header), "--budget", 5)[0] == 4


def test_a_faster_candidate_that_reopens_fails_unless_the_model_allows_it(capsys, tmp_path):
    status, answer = gate(capsys, tmp_path, STOCK, OFF)
    assert status == 3
    assert "Meltdown" in reasons(answer, "fail")
    status, answer = ask(capsys, "gate", tmp_path / "run", "--budget", 5, "--threat-model", "trusted single tenant")
    assert status == 0
    assert "Meltdown" in reasons(answer, "pass")


OLD_LINE = "Mitigation: IBRS; IBPB: conditional; STIBP: conditional"
OLD_KERNEL = {name: line for name, line in hosts.MITIGATED.items() if name != "retbleed"} | {"spectre_v2": OLD_LINE}
NEW_KERNEL = hosts.MITIGATED | {"spectre_v2": f"{OLD_LINE}; BHI: SW loop, KVM: SW loop"}


@pytest.mark.parametrize(
    ("then", "now", "status", "why"),
    [
        (NEW_KERNEL, NEW_KERNEL | {"gather_data_sampling": "Vulnerable: No microcode"}, 3, "reopens GDS"),
        (NEW_KERNEL, NEW_KERNEL | {"spectre_v2": f"{OLD_LINE}; BHI: Vulnerable"}, 3, "reopens Spectre v2 [BHI]"),
        (NEW_KERNEL, OLD_KERNEL, 3, "Spectre v2 [BHI: not reported] and Retbleed [not reported]"),
        (NEW_KERNEL, NEW_KERNEL | {"srbds": "Unknown: Dependent on hypervisor status"}, 4, "may reopen SRBDS"),
        # What an older kernel did not know of was open all along.
        (OLD_KERNEL, NEW_KERNEL | {"retbleed": "Vulnerable", "spectre_v2": f"{OLD_LINE}; BHI: Vulnerable"}, 0, ""),
        (OLD_KERNEL, NEW_KERNEL, 0, "closes Spectre v2 [BHI"),
    ],
)
def test_what_another_kernel_reports(capsys, tmp_path, then, now, status, why):
    found, answer = gate(capsys, tmp_path, STOCK, config("New", 100, lines=now, kernel="6.12.0"), stock={"lines": then})
    assert found == status
    assert why in reasons(answer, answer["outcome"])


def fall_back(trial):
    trial["before"] = trial["after"] = hosts.state(boot_id="another")


def hang(trial):
    trial.update(failure="it did not answer within 1200 s", lost=True, before=None)


@pytest.mark.parametrize("fault", [fall_back, hang])
@pytest.mark.parametrize(("struck", "status"), [({"New"}, 3), ({"New", "Stock"}, 4)])
def test_one_failed_boot_fails_a_candidate_if_the_baseline_has_none(capsys, tmp_path, fault, struck, status):
    def change(trial):
        if trial["config"] in struck and trial["round"] == 2:
            fault(trial)

    found, answer = gate(capsys, tmp_path, STOCK, NEWER, change=change)
    assert found == status
    assert "it failed to boot" in reasons(answer, answer["outcome"])


def test_a_candidate_that_is_never_what_it_should_be_fails(capsys, tmp_path):
    status, answer = gate(capsys, tmp_path, STOCK, config("New", 100, "pti=off"))
    assert status == 3
    assert "it never came up as asked" in reasons(answer, "fail")


def test_a_workload_that_broke_once_or_a_host_left_out_leaves_doubt(capsys, tmp_path):
    def crash(trial):
        if (trial["config"], trial["round"]) == ("New", 2):
            trial["workloads"]["build"]["failure"] = "exited with status 1"

    assert gate(capsys, tmp_path, STOCK, NEWER, change=crash)[0] == 4
    whole = write_run(tmp_path / "whole", [STOCK, NEWER])
    hosts.mark_refused(RunFolder(whole).host("db2"), "it has no kernel 6.12")
    assert ask(capsys, "gate", whole, "--budget", 5)[0] == 4


@pytest.mark.parametrize("refused", ["db2", "db3"])
def test_a_run_without_samples_is_not_taken_for_a_copy_of_another(capsys, tmp_path, refused):
    current, failed = RunFolder(tmp_path / "current"), RunFolder(tmp_path / "failed")
    current.create(1)
    failed.create(2)
    host_state.update(current.host("db2"), lambda state: state.stopping(f"{host_state.NO_CANDIDATE}: it has 6.12"))
    hosts.mark_refused(failed.host(refused), "it does not answer")
    runs = write_run(tmp_path / "run", [STOCK, NEWER]), current.path, failed.path
    status, answer = ask(capsys, "gate", *runs, "--budget", 5)
    assert (status, reasons(answer, "unknown")) == (4, "it was left out: it does not answer")


def test_a_candidate_cannot_pass_by_becoming_its_kernels_baseline(capsys, tmp_path):
    slow = [config(name, 200, kernel="6.12.0") for name in ("New", "New again")]
    assert gate(capsys, tmp_path, STOCK, config("Again", 100), *slow)[0] == 4


def test_only_the_named_config_is_judged(capsys, tmp_path):
    assert gate(capsys, tmp_path, STOCK, OFF, NEWER, options=["--config", "new"])[0] == 0
    _, message = ask(capsys, "gate", tmp_path / "run", "--budget", 5, "--config", "nev")
    assert "New, Off [unknown-config]" in message


def test_junit_has_every_outcome_and_keeps_names_as_text(capsys, tmp_path):
    awkward = '<b a="1">&]]>'
    configs = [STOCK, config(awkward, 120), config("Close", 105), config("Fine", 101)]
    gate(capsys, tmp_path, *configs, options=["--junit", tmp_path / "ci/gate.xml"])
    root = ElementTree.parse(tmp_path / "ci/gate.xml").getroot()
    assert (root.get("tests"), root.get("failures"), root.get("errors")) == ("9", "1", "1")
    assert [test.get("name") for test in root.iterfind(".//testcase[failure]")] == [f"{awkward}: cost of build"]
    assert [test.get("name") for test in root.iterfind(".//testcase[error]")] == ["Close: cost of build"]

    assert "! The gate fails" in said(capsys, "report", tmp_path / "run", "--budget", 5)
    assert (tmp_path / "run/gate.xml").read_bytes() == (tmp_path / "ci/gate.xml").read_bytes()
    assert awkward not in (tmp_path / "run/report.html").read_text() + (tmp_path / "run/report.md").read_text()


def test_the_preset_update_is_stock_and_then_the_candidates():
    def matrix(candidate):
        return [
            (row.config.name, describe_config(row.config))
            for row in hosts.settings(matrix="Update", candidate=candidate).matrix
        ]

    assert matrix('{"kernel": "6.12"}') == [("Stock", "(stock)"), ("Candidate", "kernel 6.12")]
    assert [name for name, _ in matrix([{"kernel": "6.12"}, {"name": "Old", "microcode": "firmware"}])] == [
        *("Stock", "Candidate 1", "Old")
    ]


@pytest.mark.parametrize(
    ("settings", "code", "quoted"),
    [
        ({"matrix": "update"}, "no-candidate", "sidelab_candidate"),
        ({"candidate": {"kernel": "6.12"}}, "unused-candidate", "sidelab_matrix: update"),
        ({"matrix": "update", "candidate": {"name": "A"}}, "changes-nothing", "sidelab_candidate"),
        ({"matrix": "update", "candidate": {"kernal": "6.12"}}, "unknown-key", "sidelab_candidate: 'kernal'"),
        ({"budget": "-1"}, "not-a-number", "sidelab_budget: '-1'"),
        ({"since": "last week"}, "unknown-run", "last week"),
        ({"checks": ["./absent.sh"]}, "not-a-file", "absent.sh"),
        ({"checks": [{"command": "true", "rot": True}]}, "unknown-key", "'root'"),
        ({"second_opinion": "ture"}, "not-a-file", "sidelab_second_opinion"),
    ],
)
def test_faulty_settings_are_refused(settings, code, quoted):
    with raises(code, quoted):
        hosts.settings(**settings).validate()


STEADY = (100, 100.4, 99.7, 100.1, 99.5, 100.3)


def with_secondary(path, metric, old, new, better="lower"):
    """Throughput is level. The secondary metric has the given values."""
    rows = []
    for config_name, rates, values in (("Today", STEADY, old), ("New", STEADY[::-1], new)):
        for number, (rate, value) in enumerate(zip(rates, values, strict=True)):
            rows.append((config_name, "api", "throughput", "higher", number, rate))
            rows.append((config_name, "api", metric, better, number, value))
    return write_csv(path / "in.csv", rows, "config,workload,metric,better,round,value")


@pytest.mark.parametrize(
    ("metric", "old", "new", "status"),
    [
        ("p99", STEADY, [3 * each for each in STEADY[::-1]], 3),
        ("p99", STEADY, [60, 150, 90, 170, 80, 140], 0),
        ("p99", STEADY, [""] * 6, 4),
        ("p99", [2.1, *[""] * 5], [21.3, *[""] * 5], 4),
        ("p99", [2.1, *[""] * 5], [1.9, *[""] * 5], 0),
        ("p99", STEADY, [3 * each for each in STEADY], 3),
        ("p99", STEADY, [*STEADY[:5], "inf"], 4),
        ("errors", [0] * 6, [4000] * 6, 3),
        ("errors", [0] * 6, [0, 0, 900, 0, 0, 0], 3),
        ("errors", [0, 1, 0, 2, 0, 0], [400, 380, 420, 390, 410, 405], 3),
        ("errors", [0, 1, 0, 0, 0, 0], [0, 9000, 300, 0, 20000, 50], 3),
        ("errors", [0, 1, 0, 2, 0, 0], [1, 0, 0, 3, 0, 1], 0),
        ("errors", [0, 1, 0, 0, 0, 0], [1, 0, 0, 3, 0, 1], 0),
        ("errors", [0] * 6, [0] * 6, 0),
        ("errors", [7] * 6, [0] * 6, 0),
    ],
)
def test_every_metric_counts(capsys, tmp_path, metric, old, new, status):
    found, answer = ask(capsys, "gate", with_secondary(tmp_path, metric, old, new), "--budget", 3)
    assert found == status
    assert status == 0 or answer["cases"][0]["metric"] == metric


def test_a_secondary_rate_that_falls_to_zero_fails(capsys, tmp_path):
    assert ask(capsys, "gate", with_secondary(tmp_path, "hits", STEADY, [0] * 6, "higher"), "--budget", 3)[0] == 3


def test_a_zero_in_a_secondary_metric_is_simply_shown(tmp_path):
    found = report(tmp_path / "out", with_secondary(tmp_path, "errors", [0] * 6, [0] * 6))
    errors = [(row["value"], row["trials"], row["verdict"]) for row in found["rows"] if row["metric"] == "errors"]
    assert (errors, found["gaps"]) == ([(0, 6, "baseline"), (0, 6, "negligible")], [])


@pytest.mark.parametrize(
    ("budgets", "status"),
    [
        (["3"], 3),
        (["3", "P99 latency=20"], 0),
        (["3%,api/p99 latency=20%"], 0),
        (["p99 latency=ignore, default=3"], 0),
        (["{default: 3%, p99 latency: 20%}"], 0),
        (['{"default": 20, "p99 latency": 5}'], 3),
        (["p99 latency=20"], 2),
        (["3", "20"], 2),
        (["3", "p99 latency=5", "p99 latency=20"], 2),
        (["3", "p99 latncy=20"], 2),
    ],
)
def test_a_metric_may_have_its_own_budget(capsys, tmp_path, budgets, status):
    source = with_secondary(tmp_path, "p99 latency", STEADY, [1.1 * each for each in STEADY[::-1]])
    assert ask(capsys, "gate", source, *(f"--budget={each}" for each in budgets))[0] == status


@pytest.mark.parametrize(("new", "status"), [(30, 3), (20, 4), (15, 0)])
def test_coarse_values_are_judged_by_their_resolution(capsys, tmp_path, new, status):
    source = write_csv(tmp_path / "in.csv", [("A", 20, "s"), ("B", new, "s")] * 6)
    assert ask(capsys, "gate", source, "--budget", 3)[0] == status


def steady_rows(host, name, level=100):
    values = STEADY if name in ("Stock", "Before") else STEADY[::-1]
    return [(host, name, number, level * value) for number, value in enumerate(values)]


@pytest.mark.parametrize("options", [[], ["--baseline", "stock"], ["--config", "New"], ["--config", "Other"]])
def test_a_host_without_the_baseline_does_not_pass_against_a_candidate(capsys, tmp_path, options):
    rows = [row for name in ("Stock", "New", "Other") for row in steady_rows("db1", name)]
    rows += [row for name in ("New", "Other") for row in steady_rows("db2", name, 200)]
    source = write_csv(tmp_path / "in.csv", rows, "host,config,round,time")
    status, answer = ask(capsys, "gate", source, "--budget", 3, *options)
    assert (status, answer["cases"][0]["host"]) == (4, "db2")
    assert "no trial of the baseline" in reasons(answer, "unknown")


def test_hosts_may_have_configs_of_their_own(capsys, tmp_path):
    names = [("db1", "Stock"), ("db1", "New"), ("win1", "Before"), ("win1", "After")]
    source = write_csv(tmp_path / "in.csv", [r for each in names for r in steady_rows(*each)], "host,config,round,time")
    assert ask(capsys, "gate", source, "--budget", 3)[0] == 0


def test_a_candidates_empty_trial_leaves_doubt_but_a_shorter_column_does_not(capsys, tmp_path):
    rows = [*steady_rows("db1", "Stock"), *steady_rows("db1", "New")[:5], ("db1", "New", 5, "")]
    status, answer = ask(capsys, "gate", write_csv(tmp_path / "in.csv", rows, "host,config,round,time"), "--budget", 3)
    assert status == 4
    assert "time is empty in 1 row" in reasons(answer, "unknown").lower()
    wide = write_csv(tmp_path / "wide.csv", zip(STEADY, [*STEADY[:0:-1], ""], strict=True), "Stock (s),New (s)")
    assert ask(capsys, "gate", wide, "--budget", 3)[0] == 0


@pytest.mark.parametrize(("new", "status"), [([0, 0, 0], 3), ([100, 0, 100.1], 4)])
def test_a_candidate_that_does_no_work_fails(capsys, tmp_path, new, status):
    rows = [("A", value, "req/s") for value in STEADY] + [("B", value, "req/s") for value in new]
    assert ask(capsys, "gate", write_csv(tmp_path / "in.csv", rows), "--budget", 3)[0] == status


def test_the_verdict_names_the_hosts_whose_cost_it_did_not_judge(capsys, tmp_path):
    run = RunFolder(write_run(tmp_path / "run", [STOCK, NEWER], names=["db1", "web1"]))
    run.host("db1").write(questions.DOCUMENT, {"questions": Questions(budget=Budget(5)).stored(run.path), "looks": {}})
    verdict = "The gate passes, with a budget of 5%. No budget is set for web1, so the cost is not judged there."
    assert verdict in said(capsys, "gate", run.path)
