"""Rows or files with different parameters are kept apart, or refused with a message that names the difference."""

import json
import re
import shlex

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis.run import analyse
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence import inputs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples import parameters, writing
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples.hints import Hints, parse_columns
from hypothesis import given
from hypothesis import strategies as st
from support import outputs
from support.errors import raises
from support.outputs import crystaldiskmark, fio, fio_job
from support.reports import imported, write_run


def load(folder, *texts, columns=(), tell=lambda note: None):
    paths = [folder / f"in-{number}.csv" for number in range(len(texts))]
    for path, text in zip(paths, texts, strict=True):
        path.write_text(text)
    return inputs.load(paths, Hints(columns=parse_columns(columns), tell=tell)).samples


def costs(samples):
    """The trials and the overhead of each workload's primary metric."""
    rows = analyse(samples).rows
    rows = rows[rows["primary"] & ~rows["is_baseline"]]
    return {row.workload: (row.trials, round(row.overhead_pct, 1)) for row in rows.itertuples()}


def follow_refusal(folder, texts, code, *quoted):
    """Check that the texts are refused, and return the costs after passing the options that the message advises."""
    with raises(code, *quoted) as refusal:
        load(folder, *texts)
    advice = shlex.split(str(refusal.value).rpartition(" pass ")[2])
    return costs(load(folder, *texts, columns=advice[1::2]))


@pytest.mark.parametrize(
    ("heading", "low", "high"),
    [
        ("threads", "1", "16"),
        ("Fanout", "2", "4"),
        ("query", "select", "join"),
        ("load", "100", "200"),
        ("state", "cold", "warm"),
        ("run", "cold", "warm"),
        ("file", "a.bin", "b.bin"),
        ("index", "btree", "hash"),
        ("sample", "enwik8", "enwik9"),
        ("ratio", "0.1", "0.9"),
        ("read %", "30", "70"),
        ("skew", "0.5", "0.9"),
        ("rate (req/s)", "100", "200"),
        ("update mode", "sync", "async"),
        ("year", "2018", "2019"),
    ],
)
def test_a_column_that_tells_rows_apart_keeps_them_apart(tmp_path, heading, low, high):
    top, off, on = f"config,{heading},tps\n", f"off,{low},100\noff,{high},300\n", f"on,{low},80\non,{high},300\n"
    expected = {f"{heading} {low}": (1, 25), f"{heading} {high}": (1, 0)}
    assert costs(load(tmp_path, top + off + on)) == expected
    if heading != "rate (req/s)":
        assert costs(load(tmp_path, top + off, top + on)) == expected


@pytest.mark.parametrize(
    ("heading", "cells"),
    [
        ("Remarks", ["", "rerun", "", "rerun"]),
        ("date", ["1 May", "2 May", "1 May", "2 May"]),
        ("", [0, 1, 2, 3]),
        ("log", ["a.log", "b.log", "c.log", "d.log"]),
        ("job no", [71, 72, 73, 74]),
        ("Temp (°C)", [61, 62, 61, 63]),
        ("watts", [61.5, 62.1, 60.2, 63.8]),
        ("CPU (%)", [91.5, 92.1, 90.2, 93.8]),
        ("microcode", ["0x1", "0x1", "0x2", "0x2"]),
        ("threads", [4, 4, 4.0, 4]),
        ("iteration", [1, 2, 1, 2]),
        ("pool", ["db"] * 4),
    ],
)
def test_remarks_and_readings_split_nothing(tmp_path, heading, cells):
    rows = (f"{cell},{row},s" for cell, row in zip(cells, ["off,10", "off,10", "on,11", "on,11"], strict=True))
    assert costs(load(tmp_path, "\n".join([f"{heading},config,value,unit", *rows]))) == {"workload": (2, 10)}


def test_a_column_that_was_ignored_although_it_varies_is_named(tmp_path):
    said = []
    load(tmp_path, "config,n,seconds\noff,1,10\noff,2,20\non,3,30\non,4,40", tell=said.append)
    assert "the column 'n' was ignored" in said[0]


def test_rows_of_one_iteration_are_repeats(tmp_path):
    rows = "".join(f"{config},0,{value}\n" for config, value in [("off", 10), ("on", 11)] * 3)
    assert costs(load(tmp_path, f"config,iteration,seconds\n{rows}")) == {"workload": (1, 10)}


def test_hosts_that_ran_different_sizes_share_no_workload(tmp_path):
    text = "host,config,size,seconds\na,off,1G,10\na,on,1G,11\nb,off,9G,90\nb,on,9G,90"
    assert costs(load(tmp_path, text)) == {"size 1G": (1, 10), "size 9G": (1, 0)}


@pytest.mark.parametrize(
    ("texts", "difference"),
    [
        (["config,threads,seconds\noff,1,10\non,16,11"], "threads (1 against 16)"),
        (["config,bios,seconds\noff,A1,10\noff,A2,10\non,A3,11"], "bios (A1 against A3)"),
        (["config,codec,seconds\noff,gzip,10\non,zstd,11"], "codec (gzip against zstd)"),
        (["config,size,seconds\noff,1G,10", "Config,seconds,Size\non,11,2G"], "size (1G against 2G)"),
        (["config,size,seconds\noff,1G,10\nconfig,seconds,size\non,11,2G"], "size (1G against 2G)"),
    ],
)
def test_configs_that_measured_different_things_are_not_compared(tmp_path, texts, difference):
    assert follow_refusal(tmp_path, texts, "different-parameters", difference) == {"workload": (1, 10)}


def test_a_config_with_two_command_lines_is_refused(tmp_path):
    text = "config,cmdline,seconds\noff,a,10\non,nosmt,11\non,nopti,11"
    assert follow_refusal(tmp_path, [text], "different-cmdlines", "'nosmt'", "'nopti'") == {"workload": (2, 10)}


def fio_with(kib=4000, shared=None, **options):
    document = json.loads(fio(fio_job("a", kib=kib) | {"job options": {"rw": "randread", **options}}))
    return json.dumps(document | {"global options": shared or {}})


def geekbench_on(processor, score):
    return outputs.geekbench().replace("1500", score).replace("Memory", f"CPU Information\n  Name  {processor}\nMemory")


def phoronix_on(processor, score):
    text = outputs.phoronix(("AES", "MB/s", {"a": score}))
    return text.replace("<Software>", f"<Hardware>Processor: {processor}</Hardware><Software>")


@pytest.mark.parametrize(
    ("before", "after", "difference"),
    [
        (crystaldiskmark(50, "F"), crystaldiskmark(40, "D"), "drive (F: against D:)"),
        (crystaldiskmark(50), crystaldiskmark(40).replace("1 GiB", "32 GiB"), "test size (1 GiB against 32 GiB)"),
        (crystaldiskmark(50), crystaldiskmark(40).replace("476", "931"), "drive size"),
        (crystaldiskmark(50), crystaldiskmark(40).replace("8.0.4", "7.0.0"), "version (8 against 7)"),
        (fio_with(bs="4k"), fio_with(bs="1M"), "bs (4 KiB against 1 MiB)"),
        (fio_with(), fio_with(shared={"fsync": "1"}), "fsync (default against 1)"),
        (outputs.fio_text(), outputs.fio_text(depth=32), "iodepth (1 against 32)"),
        (outputs.diskspd_text(), outputs.diskspd_text().replace("1GiB", "8GiB"), "file size"),
        (geekbench_on("Xeon 6130", "1500"), geekbench_on("EPYC 7451", "1400"), "processor"),
        (phoronix_on("Xeon 6130", 5), phoronix_on("EPYC 7451", 4), "processor"),
        (outputs.hyperfine_2(1), outputs.hyperfine_2(2, environment={"N": "8"}), "environment (none against N=8)"),
    ],
    ids=range(11),
)
def test_two_imports_of_unlike_files_are_refused_however_they_are_joined(tmp_path, capsys, before, after, difference):
    texts = [imported(capsys, tmp_path, config, text).out for config, text in (("old", before), ("new", after))]
    for joined in (texts, ["".join(texts)]):
        assert len(follow_refusal(tmp_path, joined, "different-parameters", difference)) == 1
    with raises("different-parameters", difference):
        parameters.require_alike(*(load(tmp_path, text) for text in texts))


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (fio_with(bs="4096", name="x"), fio_with(3200, iodepth="1", write_bw_log="new")),
        (outputs.fio_text(), fio_with(3200, size="1G")),
        (crystaldiskmark(50), crystaldiskmark(40).replace("1 GiB", "1024 MiB").replace("8.0.4", "8.0.6")),
        (phoronix_on("Xeon 6130 @ 3.70GHz (16 Cores / 32 Threads)", 5), phoronix_on("Xeon 6130 (16 Cores)", 4)),
    ],
    ids=range(4),
)
def test_other_spellings_and_what_a_config_changes_are_no_difference(tmp_path, capsys, before, after):
    texts = [imported(capsys, tmp_path, config, text).out for config, text in (("old", before), ("new", after))]
    assert list(costs(load(tmp_path, "".join(texts))).values()) == [(1, 25)]


def test_a_sweep_in_a_folder_is_a_workload_for_each_step_and_reads_back_so(tmp_path, capsys):
    old = imported(capsys, tmp_path, "old", fio_with(5000, iodepth="1"), fio_with(9000, iodepth="32")).out
    new = imported(capsys, tmp_path, "new", fio_with(4000, iodepth="1"), fio_with(8000, iodepth="32")).out
    samples = load(tmp_path, old + new)
    assert costs(samples) == {"fio (iodepth 1)": (1, 25), "fio (iodepth 32)": (1, 12.5)}
    writing.write_samples(samples, tmp_path / "samples.csv")
    assert costs(inputs.load([tmp_path / "samples.csv"]).samples) == costs(samples)


def test_drives_are_not_pooled_unless_named_as_one(tmp_path, capsys):
    files = crystaldiskmark(40, "C"), crystaldiskmark(90, "E")
    apart = load(tmp_path, imported(capsys, tmp_path, "a", *files).out)
    assert set(apart["workload"]) == {"crystaldiskmark (drive C:)", "crystaldiskmark (drive E:)"}
    named = load(tmp_path, imported(capsys, tmp_path, "a", *files, options=["--workload", "ssd"]).out)
    assert set(named["workload"]) == {"ssd"}


def test_two_commands_named_as_one_workload_may_be_two_configs_but_not_one(tmp_path, capsys):
    def run(config, *commands):
        return imported(capsys, tmp_path, config, *map(outputs.hyperfine, commands), options=["--workload", "w"]).out

    assert costs(load(tmp_path, run("a", "./old") + run("b", "./new"))) == {"w": (1, 0)}
    assert load(tmp_path, run("a", "./old", "./new"))["workload"].nunique() == 2


def test_fios_clients_are_not_one_host(tmp_path, capsys):
    jobs = [fio_job("a", kib=kib) | {"hostname": host} for host, kib in (("db1", 4000), ("db2", 8000))]
    text = fio(*jobs, fio_job("All clients")).replace('"jobs"', '"client_stats"')
    assert re.search(r"host name.*\[different-systems\]", imported(capsys, tmp_path, "a", text).err)
    assert load(tmp_path, imported(capsys, tmp_path, "a", text, options=["--system", "db2"]).out)["value"][0] == 8000


def test_the_same_files_are_not_two_configs(tmp_path, capsys):
    old = imported(capsys, tmp_path, "old", crystaldiskmark(40), crystaldiskmark(41)).out
    new = imported(capsys, tmp_path, "new", crystaldiskmark(39), crystaldiskmark(41).encode("utf-16")).out
    for texts in ([old + new], [old, new]):
        with raises("duplicate-import", "'old' on pc", "'new' on pc"):
            load(tmp_path, *texts)


def test_one_file_for_both_configs_is_refused_and_one_equal_step_of_a_sweep_is_named(tmp_path, capsys):
    same, said = fio_with(iodepth="32"), []
    with raises("duplicate-import"):
        load(tmp_path, *(imported(capsys, tmp_path, config, same).out for config in "ab"))
    texts = [imported(capsys, tmp_path, config, fio_with(kib), same).out for config, kib in (("a", 500), ("b", 400))]
    samples = load(tmp_path, *texts, tell=said.append)
    assert "fio (iodepth 32) cannot show a cost" in said[-1]
    assert analyse(samples).rows["ci_high_pct"].isna().all()


def test_an_import_may_be_appended_to_that_of_an_earlier_release(tmp_path, capsys):
    old, new = (imported(capsys, tmp_path, config, crystaldiskmark(n)).out for config, n in (("a", 50), ("b", 40)))
    earlier = "".join(f"{line.rsplit(',', 2)[0]}\n" for line in old.splitlines())
    assert costs(load(tmp_path, earlier + new)) == {"crystaldiskmark": (1, 25)}


def test_a_runs_own_csv_reads_back_whole_with_hosts_that_differ_in_case(tmp_path):
    samples = inputs.load([write_run(tmp_path / "run", names=("DB1", "db1"))]).samples
    writing.write_samples(samples.iloc[1:], tmp_path / "samples.csv")
    again = inputs.load([tmp_path / "samples.csv"]).samples
    for name in ("host", "config", "workload", "metric", "value", "boot", "round", "state", "cmdline"):
        assert again[name].tolist() == samples[name].tolist()[1:]


def test_a_typed_name_in_another_case_is_a_typo_unless_it_has_trials_of_its_own(tmp_path):
    top = "host,config,seconds\nDB1,off,1\nDB1,on,2\ndb1,off,1\n"
    assert set(load(tmp_path, top + "DB1,on,2")["host"]) == {"DB1"}
    assert set(load(tmp_path, top + "db1,on,2")["host"]) == {"DB1", "db1"}
    said = []
    assert set(load(tmp_path, top + "db1,on,2\ndb1,on,3", tell=said.append)["host"]) == {"DB1", "db1"}
    assert "'DB1' and 'db1' are kept apart" in said[0]


def test_remarks_that_every_config_shares_keep_rows_apart(tmp_path):
    text = "config,Notes,tps\noff,1 thread,100\non,1 thread,80\noff,8 threads,300\non,8 threads,300"
    assert costs(load(tmp_path, text)) == {"Notes 1 thread": (1, 25), "Notes 8 threads": (1, 0)}


@pytest.mark.parametrize(
    "text",
    [
        "{}\nconfig,seconds\noff,10\non,11\n\n{}\nconfig,seconds\noff,100\non,110",
        "config,seconds\n{},\noff,10\non,11\n{},\noff,100\non,110",
        "unit,config,value\n{},,\ns,off,10\ns,on,11\n{},,\ns,off,100\ns,on,110",
        "{}\nunit,off,on\ns,10,11\n{}\ns,100,110",
    ],
)
def test_tables_under_titles_are_not_pooled_unless_the_titles_count_trials(tmp_path, text):
    assert costs(load(tmp_path, text.format("PC", "Server"))) == {"section PC": (1, 10), "section Server": (1, 10)}
    assert costs(load(tmp_path, text.format("Boot 1", "Boot 2"))) == {"workload": (2, 10)}


def test_a_config_without_a_value_is_no_title(tmp_path):
    found = load(tmp_path, "config,seconds\noff,1\nnosmt,\non,2\nnopti,\noff,1\non,2")
    assert (set(found["config"]), set(found["workload"])) == ({"off", "on", "nosmt", "nopti"}, {"workload"})


def test_kernels_that_each_have_their_own_config_are_compared(tmp_path):
    assert costs(load(tmp_path, "config,kernel,seconds\nold,4.14,10\nnew,4.15,12")) == {"workload": (1, 20)}
    assert set(load(tmp_path, "config,kernel,seconds\na,4.14,10\nb,4.14,11\na,4.15,12")["kernel"]) == {"4.14", "4.15"}


def test_a_result_saved_in_another_layout_is_still_the_same_file(tmp_path, capsys):
    result = {"command": "make", "mean": 1.2345678912, "times": [1.2045678912, 1.2645678912], "exit_codes": [0, 0]}
    text, again = json.dumps({"results": [result]}), "Again:\n" + json.dumps({"results": [result]}, indent=1)
    assert "counts once" in imported(capsys, tmp_path, "a", text, again).err
    with raises("duplicate-import"):
        load(tmp_path, imported(capsys, tmp_path, "b", text).out, imported(capsys, tmp_path, "c", again).out)
    appended = imported(capsys, tmp_path, "d", text).out + imported(capsys, tmp_path, "d", again).out
    assert load(tmp_path, appended)["boot"].nunique() == 1


def test_two_runs_may_have_the_same_short_score(tmp_path, capsys):
    logs = [f"CINEBENCH R15, on {day}\nRendering (Multiple CPU) : 900.00 pts\n" for day in ("Monday", "Friday")]
    assert load(tmp_path, imported(capsys, tmp_path, "a", *logs).out)["boot"].nunique() == 2


def test_a_second_tools_results_in_one_file_are_named(tmp_path, capsys):
    printed = imported(capsys, tmp_path, "a", crystaldiskmark(40) + "CB 6258.00 (0.00)\n")
    assert "its results of cinebench were left out" in printed.err


@given(st.dictionaries(*[st.text('ab=|"\\ ,', min_size=1).map(str.strip).filter(bool)] * 2))
def test_any_parameters_survive_their_column(entries):
    assert parameters.parse(parameters.write(entries)) == entries
