"""`sidelab import`, and its output in a report."""

import csv
import io
import re

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from support import outputs
from support.hosts import write_tree
from support.outputs import crystaldiskmark, phoronix
from support.reports import analysed, imported, report


def column(text, name):
    return list(dict.fromkeys(row[name] for row in csv.DictReader(io.StringIO(text))))


def test_files_from_before_and_after_an_update_are_trials_however_they_are_joined(tmp_path, capsys):
    before = imported(capsys, tmp_path, "A13", *map(crystaldiskmark, (50, 50.5, 49.5))).out
    after = imported(capsys, tmp_path, "A15", *(crystaldiskmark(n).encode("utf-16") for n in (40, 40.4, 39.6))).out
    again = imported(capsys, tmp_path, "A15", crystaldiskmark(40)).out
    for texts in ([before + after], [before, after], [before + after + again], [before, after, again]):
        rows = analysed(tmp_path, *texts).rows
        row = rows[rows["primary"]].iloc[1]
        assert (row["metric"], row["config"], row["trials"], row["verdict"]) == ("RND4K Q1T1 read", "A15", 3, "slower")
        assert row["overhead_pct"] == pytest.approx(25)


@pytest.mark.parametrize("typed", ["Old BIOS", "Old BIOS/*.txt"])
def test_a_folder_or_a_quoted_pattern_stands_for_its_files(tmp_path, capsys, typed):
    files = {"b.txt": crystaldiskmark(41), "a.txt": crystaldiskmark(40), "desktop.ini": "", ".DS_Store": ""}
    write_tree(tmp_path / "Old BIOS", files)
    assert main(["import", str(tmp_path / typed), "--host", "h", "--config", "c"]) == 0
    assert column(capsys.readouterr().out, "file") == ["a.txt", "b.txt"]
    assert main(["import", str(tmp_path / "*.log"), "--host", "h", "--config", "c"]) == 2


def test_the_findings_name_their_metric_and_do_not_hide_another_that_is_slower(tmp_path):
    speeds = {("Old", "read"): 100, ("Old", "write"): 100, ("New", "read"): 100, ("New", "write"): 50}
    rows = [f"{c},disk,{m},{value * (1 + n / 1000)},MB/s" for (c, m), value in speeds.items() for n in range(6)]
    write_tree(tmp_path, {"in.csv": "\n".join(["config,workload,metric,value,unit", *rows])})
    assert report(tmp_path / "out", tmp_path / "in.csv")["findings"][:2] == [
        "'New' is as fast as 'Old' by read, to within ±1%.",
        "'New' is clearly worse in 1 other metric. The worst is disk's write (+100.0%).",
    ]


def test_runs_in_one_file_are_repeats_and_a_copy_counts_once(tmp_path, capsys):
    log = crystaldiskmark(40) + crystaldiskmark(41)
    printed = imported(capsys, tmp_path, "a", log, log.replace("\n", "\r\n"))
    assert len(column(printed.out, "boot")) == 1
    assert {"40", "41"} <= set(column(printed.out, "value"))
    assert "a-1.txt: it has the same results as" in printed.err
    assert "counts once" in imported(capsys, tmp_path, "a", outputs.geekbench(), outputs.geekbench_json()).err


def test_phoronix_systems_are_trials_only_if_alike(tmp_path, capsys):
    results = ("AES", "MB/s", {"x": 5, "y": 6}), ("SHA", "MB/s", {"x": 7, "y": None})
    printed = imported(capsys, tmp_path, "a", phoronix(*results))
    assert len(column(printed.out, "boot")) == 2
    assert "y: Crypt (SHA) failed: It ran out of memory" in printed.err
    assert "--system" in printed.err
    unlike = phoronix(*results, kernels={"y": 7})
    assert re.search(r"kernel.*\[different-systems\]", imported(capsys, tmp_path, "a", unlike).err)
    assert column(imported(capsys, tmp_path, "a", unlike, options=["--system", "y"]).out, "value") == ["6"]
    refusal = imported(capsys, tmp_path, "a", unlike, options=["--system", "z"]).err
    assert re.search(r"'z'.*\[unknown-system\]", refusal)


def test_scores_on_different_scales_give_no_overhead(tmp_path, capsys):
    texts = [imported(capsys, tmp_path, version, outputs.geekbench(version)).out for version in ("5.4.1", "6.2.1")]
    row = analysed(tmp_path, *texts).rows.iloc[1]
    assert row.isna()["overhead_pct"]
    assert "(Geekbench 5; Geekbench 6)" in row["note"]


def test_one_bad_file_is_named_and_nothing_is_printed(tmp_path, capsys):
    printed = imported(capsys, tmp_path, "a", crystaldiskmark(), crystaldiskmark()[:400])
    assert printed.out == ""
    assert re.fullmatch(r"sidelab: .*a-1\.txt: .*cut short.*\n", printed.err)


def test_a_huge_file_is_refused_unread(tmp_path, capsys):
    with (tmp_path / "big").open("wb") as file:
        file.truncate(65 * 2**20)
    assert main(["import", str(tmp_path / "big"), "--host", "h", "--config", "c"]) == 2
    assert re.search(r"64 MiB.*\[too-large\]", capsys.readouterr().err)


def test_names_stay_text(tmp_path, capsys):
    text = imported(capsys, tmp_path, "+ TAA", outputs.hyperfine('=cmd("a, b")')).out
    assert column(text, "workload") == ['\'=cmd("a, b")']
    assert analysed(tmp_path, text).rows.iloc[0][["config", "workload"]].tolist() == ["+ TAA", '=cmd("a, b")']
