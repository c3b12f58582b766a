"""`sidelab compare`."""

import json

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from support import hosts
from support.answers import OFF, STOCK, ask, config, said, write_csv, write_run


def test_a_new_kernel_shows_in_cost_and_in_state(capsys, tmp_path):
    old = write_run(tmp_path / "old", [STOCK, OFF], names=["db1", "db2"])
    lines = hosts.MITIGATED | {"gather_data_sampling": "Vulnerable: No microcode"}
    new = write_run(tmp_path / "new", [OFF, config("Stock", 110)], stock={"kernel": "6.12.0", "lines": lines})
    status, answer = ask(capsys, "compare", old, new)
    off, stock = answer["rows"]
    assert (status, off["verdict"], stock["verdict"], stock["shift_verdict"]) == (0, "inconclusive", "slower", "slower")
    figures = [stock[name] for name in ("overhead_pct", "old_overhead_pct", "new_overhead_pct", "shift_overhead_pct")]
    assert figures == pytest.approx([10, 25, 37.5, 10])
    (change,) = answer["states"]
    assert change["changes"] == [
        {"what": "Kernel", "old": "6.8.0", "new": "6.12.0"},
        {"what": "GDS (Downfall)", "old": "Mitigation: Microcode", "new": "Vulnerable: No microcode"},
    ]
    assert (change["opens"], answer["notes"]) == (["GDS (Downfall)"], ["Only the old run has the host db2."])

    assert "That opens GDS (Downfall)." in said(capsys, "report", new, "--since", old)
    assert json.loads((new / "overhead.json").read_text())["comparison"] == answer
    assert all("What changed since old" in (new / name).read_text() for name in ("report.md", "report.html"))


def test_the_same_state_in_other_boots_is_no_change(capsys, tmp_path):
    runs = [write_run(tmp_path / name, [OFF, STOCK]) for name in ("old", "new")]
    assert "2 without a clear change. * The state is the same." in said(capsys, "compare", *runs)


@pytest.mark.parametrize(("first", "changed"), [("U30", []), ("U30 v2.50", ["BIOS"])])
def test_a_proliants_bios_has_changed_only_if_both_runs_know_its_release(capsys, tmp_path, first, changed):
    runs = [write_run(tmp_path / bios, [STOCK], stock={"bios_version": bios}) for bios in (first, "U30 v2.60")]
    for path in (path for run in runs for path in run.glob("hosts/*/survey.json")):
        path.write_text(path.read_text().replace('"bios_vendor": "x"', '"bios_vendor": "HPE"'))
    states = ask(capsys, "compare", *runs)[1]["states"]
    assert [change["what"] for each in states for change in each["changes"]] == changed


@pytest.mark.parametrize(("later", "verdict"), [(102, "inconclusive"), (96, "inconclusive"), (115, "slower")])
def test_steady_trials_do_not_make_one_days_luck_a_change(capsys, tmp_path, later, verdict):
    paths = [
        write_csv(tmp_path / f"{level}.csv", [("A", n, level + n / 100) for n in range(12)], "config,round,time")
        for level in (100, later)
    ]
    (row,) = ask(capsys, "compare", *paths)[1]["rows"]
    assert row["verdict"] == verdict
    assert (100 + row["ci_high_pct"]) / (100 + row["overhead_pct"]) == pytest.approx(1.056, abs=0.001)


def test_unlike_work_is_not_compared(capsys, tmp_path):
    runs = [write_run(tmp_path / str(n), [STOCK], command=command) for n, command in enumerate(["make", "make -j9"])]
    units = [write_csv(tmp_path / f"{unit}.csv", [("A", 1, unit), ("A", 2, unit)]) for unit in ("s", "ms")]
    for pair, why in ((runs, "the workload was defined differently"), (units, "the units differ")):
        (row,) = ask(capsys, "compare", *pair)[1]["rows"]
        assert (row["overhead_pct"], row["note"]) == (None, why)


@pytest.mark.parametrize(
    ("release", "overhead", "note"), [("R20", pytest.approx(-60), None), ("R23", None, "the trials did different work")]
)
def test_scores_are_compared_only_on_one_releases_scale(capsys, tmp_path, release, overhead, note):
    header = "config,score,work_done"
    old = write_csv(tmp_path / "old.csv", [("A", 400, "Cinebench R20")], header)
    new = write_csv(tmp_path / "new.csv", [("A", 1000, f"Cinebench {release}")], header)
    (row,) = ask(capsys, "compare", old, new)[1]["rows"]
    assert (row["overhead_pct"], row["note"]) == (overhead, note)


def test_a_report_reads_the_earlier_file_as_it_was_told_to_read_the_new_one(capsys, tmp_path):
    old, new = (write_csv(tmp_path / f"{n}.csv", [("A", n)], "config,value") for n in ("1.000", "1.100"))
    said(capsys, "report", new, "--since", old, "--decimal", ",", "--better", "lower", "--out", tmp_path / "out")
    (row,) = json.loads((tmp_path / "out/overhead.json").read_text())["comparison"]["rows"]
    assert (row["old_value"], row["overhead_pct"]) == pytest.approx((1000, 10))


def test_runs_with_little_in_common(capsys, tmp_path):
    fleets = [write_run(tmp_path / a, [STOCK], names=[a, b]) for a, b in ("ab", "cd")]
    assert "[no-common-host]" in ask(capsys, "compare", *fleets)[1]
    configs = [write_csv(tmp_path / f"{name}.csv", [(name, 1, "s")]) for name in "AB"]
    assert "No result can be compared" in said(capsys, "compare", *configs)


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [([0] * 3, [4000, 0, 90], True), ([2, 2.1, 2.05], [6, 6.2, 6.1], True), ([0, 1, 0], [1, 0, 1], False)],
)
def test_a_secondary_metric_that_changed_is_named(capsys, tmp_path, old, new, named):
    paths = []
    for name, values in (("old", old), ("new", new)):
        rows = [("A", "api", "time", "lower", 100 + n / 10) for n in range(3)]
        rows += [("A", "api", "other", "lower", value) for value in values]
        paths.append(write_csv(tmp_path / f"{name}.csv", rows, "config,workload,metric,better,value"))
    printed = said(capsys, "compare", *paths)
    assert ("api: other" in printed, "changed clearly: other of api" in printed) == (named, named)


def test_it_says_when_the_runs_were_measured_or_that_they_are_the_same(capsys, tmp_path):
    old, new = write_run(tmp_path / "old", [STOCK]), write_run(tmp_path / "new", [config("Stock", 110)])
    assert "The old run was measured on" in said(capsys, "compare", old, new)
    assert "Both have the same trials" in said(capsys, "compare", old, old)


@pytest.mark.parametrize(("threads", "status"), [(1, 0), (16, 2)])
def test_results_are_compared_only_if_their_parameters_are_alike(capsys, tmp_path, threads, status):
    for name, count in (("old", 1), ("new", threads)):
        rows = "".join(f"Stock,{boot},{count},{(10 + boot / 10) / count}\n" for boot in range(4))
        (tmp_path / f"{name}.csv").write_text(f"config,boot,threads,seconds\n{rows}")
    assert main(["compare", str(tmp_path / "old.csv"), str(tmp_path / "new.csv")]) == status
    assert ("threads" in capsys.readouterr().err) == bool(status)
