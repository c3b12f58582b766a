"""`sidelab report`: what it reads, and what it writes."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report.plots import overhead
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence.dataset import HostRecord
from markdown_it import MarkdownIt
from support.hosts import MITIGATED
from support.reports import CYBERUS, report, write_run

from benchmarks import synthetic

AWKWARD = ["<script>", "=1+1", "{{ 7*7 }}", "$x$", "a|b", "_a_ *b* [c](d) `e` &amp; \\", "1. x", "日本語"]


@pytest.fixture
def no_plots(monkeypatch):
    """Most of a small report's time goes into drawing."""
    monkeypatch.setattr(overhead, "draw", lambda analysis: [])


def write(path, text):
    path.write_text(text)
    return path


def test_every_file_is_written_and_the_table_is_printed(tmp_path, capsys):
    found = report(tmp_path / "out", write(tmp_path / "cyberus.csv", CYBERUS))
    names = {path.name for path in (tmp_path / "out").glob("[!.]*")}
    assert names == {
        "report.html",
        "summary.html",
        "report.md",
        "samples.csv",
        "overhead.csv",
        "overhead.json",
        "metrics.prom",
        "plots",
    }
    assert {path.suffix for path in (tmp_path / "out/plots").iterdir()} == {".png", ".svg"}
    assert found["format"] == 1
    assert [found["rows"][4][key] for key in ("baseline", "trials", "ci_low_pct")] == [
        "No mitigations",
        1,
        None,
    ]
    lines = capsys.readouterr().out.splitlines()
    assert "+ NOSMT | 112 | 25.8 | 1 | inconclusive" in [" ".join(line.split()) for line in lines]
    assert lines[-1] == f"Report: {tmp_path}/out/report.html"


def test_awkward_names_stay_text_in_every_format(tmp_path, capsys):
    with (tmp_path / "in.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("config", "seconds"), *((name, 10 + n) for n, name in enumerate(AWKWARD))])
    out = tmp_path / "out"
    assert [row["config"] for row in report(out, tmp_path / "in.csv")["rows"]] == AWKWARD
    printed = capsys.readouterr().out
    assert all(f"\n{name} " in printed for name in AWKWARD)

    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse((out / "report.md").read_text())
    inline = [token.children for token in tokens if token.type == "inline"]
    assert {child.type for children in inline for child in children} == {"text"}
    assert set(AWKWARD) <= {"".join(child.content for child in children) for children in inline}

    for name in ("samples.csv", "overhead.csv"):
        cells = [cell for row in csv.reader((out / name).read_text("utf-8-sig").splitlines()) for cell in row]
        assert "'=1+1" in cells
        assert not any(cell.startswith(("=", "+", "@")) for cell in cells)
    assert ">$x$<" in next(out.glob("plots/*.svg")).read_text()


def test_a_large_fleet_has_few_figures_and_a_report_md_that_fits_a_ticket(tmp_path):
    synthetic.fleet(60, (0, 5), rounds=2, workloads=9, repeats=1).to_csv(tmp_path / "in.csv", index=False)
    report(tmp_path / "out", tmp_path / "in.csv")
    assert len(list(tmp_path.glob("out/plots/*.png"))) == overhead.MOST_FIGURES
    assert len((tmp_path / "out/report.md").read_text()) < 4000
    assert (tmp_path / "out/report-hosts.md").read_text().count("\n## host") == 60


@pytest.mark.usefixtures("no_plots")
class TestRuns:
    def test_a_run_and_its_own_samples_csv_give_the_same_rows_and_count_once(self, tmp_path):
        run = write_run(tmp_path / "run")
        rows = report(run, run)["rows"]
        assert [(row["verdict"], row["same_state_as"]) for row in rows] == [
            ("baseline", None),
            ("slower", None),
            ("slower", "Stock"),
        ]
        assert report(tmp_path / "a", run / "samples.csv")["rows"] == rows
        assert report(tmp_path / "b", run, run / "samples.csv", run)["rows"] == rows

    def test_like_runs_are_pooled_and_unlike_ones_are_kept_apart(self, tmp_path):
        runs = [
            write_run(tmp_path / "one"),
            write_run(tmp_path / "two"),
            write_run(tmp_path / "new", stock={"microcode": ["0xff"]}),
        ]
        rows = report(tmp_path / "out", *runs)["rows"]
        assert {(row["host"], row["trials"]) for row in rows} == {("db1", 6), ("db1 (new)", 3)}

    def test_a_config_that_only_the_later_run_proved_keeps_its_caveats(self):
        later = HostRecord("db1", "stock", "", states={"Off": {}}, caveats={"Off": ["SMT is not reported"]})
        pooled = HostRecord("db1", "stock", "").pooled_with(later)
        assert (pooled.states, pooled.caveats) == (later.states, later.caveats)

    def test_csvs_with_a_config_each_make_one_table(self, tmp_path):
        before = write(tmp_path / "before.csv", "config,seconds,boot,round\nA,10,1,1\nA,20,2,2")
        after = write(tmp_path / "after.csv", "config,seconds,boot,round\nB,11,1,1\nB,22.1,2,2")
        row = report(tmp_path / "out", before, after, shutil.copy(after, tmp_path / "copy.csv"))["rows"][1]
        assert (row["trials"], row["test"], round(row["overhead_pct"])) == (2, "paired", 10)

    def test_a_file_per_config_and_night_loses_no_round(self, tmp_path):
        nights = [("off", 100), ("on", 102), ("off", 101), ("on", 130)]
        texts = [f"config,seconds,round\n{config},{time},1\n{config},{time}.1,2" for config, time in nights]
        row = report(tmp_path / "out", *(write(tmp_path / f"{n}.csv", text) for n, text in enumerate(texts)))["rows"][1]
        assert (row["trials"], row["test"], round(row["overhead_pct"])) == (4, "paired", 15)

    def test_each_trial_is_proven_again_on_reading(self, tmp_path):
        def spoil(trial):
            if (trial["config"], trial["round"]) == ("Off", 2):
                trial["after"]["vulnerabilities"] = MITIGATED

        found = report(tmp_path / "out", write_run(tmp_path / "run", change=spoil))
        assert [row["trials"] for row in found["rows"]] == [2, 3, 3]
        assert "changed during the workloads" in found["gaps"][0]["reason"]

    def test_damaged_files_cost_only_their_own_trial_or_host(self, tmp_path):
        run = write_run(tmp_path / "run", names=["a", "b"])
        write(run / "hosts/a/trials/r001-c02.json", '{"round": 1, "conf')
        (run / "hosts/a/trials/r003-c03.json").unlink()
        write(run / "hosts/b/plan.json", "{}")
        found = report(run, run)
        assert [(row["host"], row["trials"]) for row in found["rows"]] == [("a", 3), ("a", 2), ("a", 2)]
        assert [(gap["config"], gap["rounds"]) for gap in found["gaps"]] == [("Stock", [1]), ("Auto", [3])]
        assert "damaged" in found["hosts"][1]["detail"]

    def test_the_hosts_counters_become_warnings(self, tmp_path):
        def disturb(trial):
            trial["workloads"]["build"]["noise_after"] = {
                "busy_ticks": 90,
                "steal_ticks": 10,
                "throttle_events": 4,
            }
            trial["settled"]["busy_cpus"] = 3

        found = report(tmp_path / "out", write_run(tmp_path / "run", change=disturb))
        assert [warning["kind"] for warning in found["warnings"]] == ["steal", "throttling", "busy"]

    def test_a_format_1_run_from_the_lab_still_opens_whole(self, tmp_path):
        found = report(tmp_path / "out", Path(__file__).parents[2] / "fixtures/run-format-1")
        assert found["gaps"] == []
        assert [(row["config"], row["trials"], row["verdict"]) for row in found["rows"]] == [
            ("No mitigations", 3, "baseline"),
            ("Stock", 3, "slower"),
        ]
        assert "not what a CPU pays" in found["findings"][-1]

    def test_a_file_whose_name_is_not_utf_8_gets_its_pages(self, tmp_path):
        source = write(tmp_path / "caf\udce9.csv", CYBERUS)
        report(tmp_path / "out", source)
        assert main(["summary", str(source), "--out", str(tmp_path / "page.html")]) == 0
        assert all("caf?" in (tmp_path / name).read_text() for name in ("out/report.html", "page.html"))

    def test_a_newer_format_is_refused(self, tmp_path, capsys):
        write(tmp_path / "run.json", json.dumps({"format": 99}))
        assert main(["report", str(tmp_path)]) == 2
        assert "[unknown-format]" in capsys.readouterr().err

    def test_findings_are_corrected_over_the_whole_report(self, tmp_path):
        synthetic.fleet(200, (0, 0), rounds=6).to_csv(tmp_path / "in.csv", index=False)
        found = report(tmp_path / "out", tmp_path / "in.csv")
        assert any(row["verdict"] in ("slower", "faster") for row in found["rows"])
        assert "clearly" not in found["findings"][0]

    def test_nothing_of_the_users_is_written_over(self, tmp_path, capsys):
        own = write(tmp_path / "samples.csv", CYBERUS)
        assert main(["report", str(write(tmp_path / "other.csv", CYBERUS)), "--out", str(tmp_path)]) == 2
        assert "[file-exists]" in capsys.readouterr().err
        report(tmp_path, own)
        assert main(["report", str(tmp_path / "other.csv"), "--out", str(tmp_path)]) == 2
        assert own.read_text() == CYBERUS


@pytest.mark.usefixtures("no_plots")
def test_load_and_clock_reach_the_samples_where_a_run_has_them(tmp_path):
    def change(trial):
        record = trial["workloads"]["build"]
        record["noise_before"] = {**record["noise_before"], "load": 0.1, "max_mhz": None}
        record["noise_after"] = {**record["noise_after"], "load": 1.5, "max_mhz": 3400.0}

    def columns(*sources):
        report(tmp_path / "out", *sources)
        with (tmp_path / "out/samples.csv").open() as file:
            return {(row.get("load"), row.get("mhz")) for row in csv.DictReader(file)}

    assert columns(write_run(tmp_path / "run", change=change)) == {("1.5", "3400.0")}
    saved = shutil.copy(tmp_path / "out/samples.csv", tmp_path / "saved.csv")
    own = write(tmp_path / "own.csv", "config,seconds,load\na,1,heavy\nb,2,heavy\n")
    assert columns(own) == {(None, None)}
    assert columns(saved, own) == {("1.5", "3400.0"), ("", "")}
