"""Tables in the shapes that people have: wide, with their own headings, with totals, or in a workbook."""

import datetime
import io
import zipfile
from pathlib import Path

import openpyxl
import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import InputError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence import inputs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples import workbook
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples.hints import Hints, parse_columns
from hypothesis import given, settings
from hypothesis import strategies as st
from support.errors import raises

WIDE = "workload,off (s),on (s)\nbuild,10,11.5\nboot,20,21\n"
ROWS = [["build", "off", 10], ["build", "on", 11.5], ["boot", "off", 20], ["boot", "on", 21]]


def read(folder, content, *columns, **hints):
    (folder / "in").write_bytes(content if isinstance(content, bytes) else content.encode())
    return inputs.load([folder / "in"], Hints(columns=parse_columns(columns), **hints)).samples


def rows(samples, names="workload config value"):
    return samples[names.split()].to_numpy().tolist()


def book(change=None, **sheets):
    made = openpyxl.Workbook()
    made.remove(made.active)
    for title, content in sheets.items():
        sheet = made.create_sheet(title)
        for row in content:
            sheet.append(row)
    if change:
        change(made.worksheets[-1])
    made.save(data := io.BytesIO())
    return data.getvalue()


def with_sheet_xml(data, old, new):
    with zipfile.ZipFile(io.BytesIO(data)) as source, zipfile.ZipFile(out := io.BytesIO(), "w", 8) as target:
        for name in source.namelist():
            target.writestr(name, source.read(name).replace(old, new) if "sheet1" in name else source.read(name))
    return out.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        WIDE,
        WIDE.replace(",", ";").replace(".", ","),
        WIDE.replace("workload", ""),
        "test,off,on,on/off\nbuild,10 ± 0.2 s,11.5 s (± 2%),1.15\nboot,20 +/- 1 s,21 s,1.05",
        WIDE.replace("(s)", "（s）").replace("11.5", "１１．５"),
        WIDE.replace("workload", "Program"),
        WIDE.replace(" (s)", "_secs"),
        f"Results, May\n\n,Old kernel,New kernel\n{WIDE}\nTimes are from one machine\n",
        f"{WIDE}Average,15,16.25\nTotal,30,32.5\nMax,20,21\n",
        "Time in seconds (lower is better)\ntest,off,on\nbuild,10,11.5\nboot,20,21",
        "test,off,on\n,s,s\nbuild,10,11.5\nboot,20,21",
        "test,unit,off,on,Overhead,Change (%),Notes\nbuild,s,10,11.5,15%,15,ok\nboot,s,20,21,5%,5,",
        "| Test | off time | on time |\n|---|--:|--:|\n| build | 10 | 11.5 |\n| boot | 20 | 21 |",
        "test,off,on\nbuild,10 s,11.5 s\ntest,off,on\nboot,20 s,21 s",
        WIDE.replace("\n", "," * 16_381 + "\n"),
        "test,off (s),on (s)\nbuild,**10**,11.5 (+15%)\nboot,20*,21 (1.05x)",
        "test,off,on\nbuild,0:00:10,0:11.5\nboot,0m20.0s,0 min 21 s",
        "Year,test,off (s),on (s),Perf. hit\n2018,build,10,11.5,15\n2019,boot,20,21,5",
        "test,unit,off mean,off min,off max,on mean,on min,on max\nbuild,s,10,9,12,11.5,9,13\nboot,s,20,9,30,21,9,30",
    ],
    ids=range(19),
)
def test_a_column_for_each_config(tmp_path, content):
    found = read(tmp_path, content)
    assert (rows(found), set(found["better"])) == (ROWS, {"lower"})


@pytest.mark.parametrize(
    ("content", "names", "expected"),
    [
        ("threads,a (tps),b (tps)\n1,9,8\n8,7,6", "workload config", ["threads 1 a", "threads 1 b", "threads 8 a"]),
        ("test,4.10,4.15 (KPTI)\nx (s),1,2", "config unit", ["4.10 s", "4.15 (KPTI) s"]),
        (
            "test,a tps,b tps,a p99 (ms),b p99 (ms)\nx,1,2,3,4",
            "config unit better",
            ["a tps higher", "b tps higher", "a ms lower"],
        ),
        ("test,a (s),a (s),b (s)\nx,1,2,3", "config boot", ["a ", "a ", "b "]),
        ("test,a run 1 (s),a run 2 (s),b run 1 (s)\nx,1,2,3", "config boot", ["a 1", "a 2", "b 1"]),
        ("a (s),b (s),c (s)\n10,11,12\n11,12,13", "config workload", ["a workload", "b workload", "c workload"]),
        (
            "test,a (s),b (s)\nRead\n4k,1,2\nWrite\n4k,3,4",
            "workload",
            ["4k (section Read)"] * 2 + ["4k (section Write)"],
        ),
        (
            "config,Run 1 (s),Run 2 (s),Mean (s)\na,1,2,1.5\nb,3,4,3.5",
            "config boot value",
            ["a 1 1.0", "a 2 2.0", "b 1 3.0"],
        ),
        ("config,tps,latency (ms),errors\na,9,2,0", "metric better", ["tps higher", "latency lower", "errors lower"]),
        ("config,mean (ms),stddev,min,max\na,9,1,8,11", "value unit", ["9.0 ms"]),
        (",Read,,Write\ntest,a (s),b (s),a (s),b (s)\nx,1,2,3,4", "config metric", ["a Read", "b Read", "a Write"]),
        ("test,off,,on\n,tps,time,tps,time\nx,1,2,3,4", "config better", ["off higher", "off lower", "on higher"]),
        (",Read,Write\nconfig,IOPS,IOPS\na,1,2\nb,3,4", "metric", ["Read IOPS", "Write IOPS", "Read IOPS"]),
        (
            ",A13,,A15\ntest,Read (s),Write (s),Read (s),Write (s)\nx,1,2,3,4",
            "config metric",
            ["A13 Read", "A13 Write", "A15 Read"],
        ),
        (
            ",Before,,After\ntest,gcc (s),go (s),gcc (s),go (s)\nx,1,2,3,4",
            "config metric",
            ["Before gcc", "Before go", "After gcc"],
        ),
        (
            "run,a (s),b (s)\n1,1,2\n2,3,4\nMean,2,3\nMin,1,2",
            "workload boot",
            ["workload 1", "workload 1", "workload 2"],
        ),
        ("config,threads,time\na,4,1:02:03\nb,4,2:03.5", "value unit", ["3723.0 s", "123.5 s"]),
        ("config,time,score\na,14:02:03,5", "value", ["5.0"]),
        ("test,config,seconds\nx,a,1\n,b,2\ny,a,3\n,b,4", "workload config", ["x a", "x b", "y a"]),
        ("threads,config,tps\n1,a,1\n,b,2\n8,a,3\n,b,4", "workload", ["threads 1", "threads 1", "threads 8"]),
        ("Mitigations,seconds\noff,1\nauto,2", "config", ["off", "auto"]),
    ],
)
def test_headings_name_configs_metrics_and_trials(tmp_path, content, names, expected):
    assert [" ".join(map(str, row)) for row in rows(read(tmp_path, content), names)[:3]] == expected


@pytest.mark.parametrize(
    ("content", "code", "advice", "configs"),
    [
        ("run,iteration,value,unit\noff,0,1,s\non,0,2,s", "no-config-column", "config=run", ["off", "on"]),
        ("kernel,time (s),score\n4.14-a,1,5\n4.15-b,2,4", "no-config-column", "config=kernel", ["4.14-a", "4.15-b"]),
        ("name,redis (s),nginx (s)\nbefore,1,2\nafter,3,4", "no-config-column", "config=name", ["before", "after"]),
        ("n,old (s),new (s)\n1,10,11\n64,20,21", "unclear-column", "parameter=n", ["old", "new"]),
        ("test,read (MB/s),write (MB/s)\na,1,2\nb,3,4", "no-config-column", "config=test", ["a", "b"]),
        ("kernel,time (s)\n4.14,1\n4.15,2", "no-config-column", "config=kernel", ["4.14", "4.15"]),
        ("date,name,time (s)\n1 May,a,1\n2 May,b,2", "no-config-column", "config=name", ["a", "b"]),
        (",redis (s),nginx (s)\nbefore,1,2\nafter,3,4", "no-config-column", "config=column 1", ["before", "after"]),
        ("config,a,b,unit\noff,1,2,s", "no-value-column", "value=a", ["off"]),
    ],
)
def test_an_unclear_table_is_refused_with_the_option_that_reads_it(tmp_path, content, code, advice, configs):
    with raises(code, f"--column '{advice}'"):
        read(tmp_path, content)
    assert read(tmp_path, content, advice)["config"].unique().tolist() == configs


def test_a_config_without_results_is_missing_not_absent(tmp_path):
    assert read(tmp_path, "test,a (s),b (s),c (s)\nx,1,,3")["config"].tolist() == ["a", "b", "c"]


def test_the_option_maps_any_heading_and_outranks_our_own(tmp_path):
    text = "Kern,SMT,config,Maschine,Dauer [s],value\n6.1,on,x,pc,10,1\n6.1,off,x,pc,12,1"
    found = read(tmp_path, text, "config=kern", "config=SMT", "host=Maschine", "value=Dauer", "ignore=value")
    assert rows(found, "host config value unit") == [["pc", "6.1, on", 10, "s"], ["pc", "6.1, off", 12, "s"]]
    for column, code, quoted in (
        ("boot=Lauf", "unknown-column", "Maschine"),
        ("confg=Kern", "unknown-role", "'config'"),
        ("Kern", "bad-format", "ROLE=HEADING"),
    ):
        with raises(code, quoted):
            read(tmp_path, text, column)


@pytest.mark.parametrize(
    "content",
    [
        "config,seconds\noff,1\non,2\nAverage,1.5\nTotal,=SUM(B2:B3)",
        "config,seconds\noff,1\noff Total,1\non,2\non Total,2\nGrand Total,3\n\nSource: our lab",
        "config,seconds\noff,1\non,2\nDifference,1\nOverhead (%),100%",
        "config;seconds\noff;1\non;2\nMittelwert;1,5\nSumme;3",
        "config,run,seconds\noff,1,1\noff,Mean,1\non,1,2\non,Mean,2",
        "workload,config,seconds\nx,off,1\nx,on,2\nGeometric mean,off,1\nGeometric mean,on,2",
        "metric,config,value,unit\ntotal,off,1,s\ntotal,on,2,s\nSum,,3,",
    ],
)
def test_summaries_are_no_measurements(tmp_path, content):
    said = []
    assert rows(read(tmp_path, content, tell=said.append), "config value") == [["off", 1], ["on", 2]]
    assert "left out, as summaries" in said[0]


def test_a_name_that_only_sounds_like_a_summary_stays(tmp_path):
    assert len(read(tmp_path, "config,seconds\nMin,1\nMax,2")) == 2
    assert len(read(tmp_path, "config,seconds\nNone,1\nNone,1\nTotal,2\nTotal,2")) == 4
    assert len(read(tmp_path, "workload,config,seconds\nsum,a,1\nsum,b,1\nsort,a,2\nsort,b,2")) == 4


@pytest.mark.parametrize(
    ("content", "code", "quoted"),
    [
        ("config,seconds\n" + "".join(f"c{n},1\n" for n in range(1001)), "too-many-configs", ["1,001"]),
        ("config,value," + ",".join(f"c{n}" for n in range(16_382)) + "\na,1", "too-many-columns", ["16,384"]),
        ("config,seconds\na,1," + "2," * 16_000, "too-many-cells", ["line 2"]),
        ("command,mean,stddev,user,system\nmake,1,2,3,4", "needs-import", ["sidelab import"]),
        ("test,a (s),b (s)\nx,1,2\ny,3,slow", "not-a-number", ["line 3", "'slow'"]),
        (b"\xd0\xcf\x11\xe0", "not-xlsx", [".xls workbook"]),
        (b"PK\x03\x04", "damaged", []),
        (book(a=[["config", "seconds"], ["x", "=1+1"]]), "unsaved-formula", ["B2"]),
        (book(a=[["config", "seconds"], ["x", "#DIV/0!"]]), "not-a-number", ["line 2", "'#DIV/0!'"]),
        (book(a=[["config", "seconds"], ["x", datetime.date(2024, 5, 1)]]), "not-a-number", []),
        (book(a=[["Dear diary"]]), "no-header", ["sheet 'a'"]),
        (
            with_sheet_xml(book(a=[[1]]), b"<row", b" " * 2**25 + b"<row"),
            "too-large",
            [f"{workbook.MAX_UNPACKED_MIB} MiB"],
        ),
        (with_sheet_xml(book(a=[[1]]), b"<pageM", b'<mergeCell ref="A1:XFD1048576"/><pageM'), "too-many-merged", []),
        ("test,off,on\nx,1:30,1:45", "unclear-time", ["line 2", "'1:30'"]),
        (book(a=[["config", "seconds"], ["x", 1.5], ["y", "1,456"]]), "unclear-decimal", ["--decimal"]),
    ],
    ids=range(15),
)
def test_what_cannot_be_read_is_refused_with_its_cause(tmp_path, content, code, quoted):
    with raises(code, *quoted):
        read(tmp_path, content)


def test_a_workbook_with_a_title_merged_cells_formulas_and_a_coloured_last_cell(tmp_path):
    def change(sheet):
        sheet.merge_cells("B1:D1")
        sheet.merge_cells("B4:B5")
        sheet.merge_cells("B6:B7")
        sheet["XFD1048576"].number_format = "0.0"

    table = [[None, "May"], [], [None, "Test", "Config", "Time (s)"], *([None, *row] for row in ROWS)]
    table[3][3] = "=2*5"
    data = with_sheet_xml(book(change, Results=table), b"</f>", b"</f><v>10</v>")
    assert rows(read(tmp_path, data)) == ROWS


def test_a_cells_number_is_never_taken_for_thousands(tmp_path):
    def change(sheet):
        sheet["A2"].number_format = "0.00"

    table = [["config", "seconds"], [5.1, 1.234], ["b", "1,5"], ["c", datetime.timedelta(minutes=2)]]
    data = book(change, Cover=[["Our results"]], Results=table)
    for decimal in (None, ","):
        assert read(tmp_path, data, decimal=decimal)["value"].tolist() == [1.234, 1.5, 120]
    assert read(tmp_path, data)["config"][0] == "5.10"


def test_sheets_are_not_pooled(tmp_path):
    top = ["config", "seconds"]
    data = book(HDD=[top, ["off", 9], ["on", 9]], SSD=[top, ["off", 1], ["on", 2]])
    assert read(tmp_path, data)["workload"].unique().tolist() == ["sheet HDD", "sheet SSD"]
    assert read(tmp_path, data, sheet="ssd")["value"].tolist() == [1, 2]
    assert set(read(tmp_path, book(Old=[top, ["off", 1]], New=[top, ["on", 2]]))["workload"]) == {"workload"}


def test_a_unit_in_a_cells_format_counts(tmp_path):
    def change(sheet):
        sheet["C2"].number_format, sheet["C3"].number_format = '#,##0 "ms"', r"0.0\ \s"

    data = book(
        change, a=[["test", "config", "time"], ["x", "a", 900], ["y", "a", 1.5], ["z", "a", datetime.time(0, 2, 1)]]
    )
    assert rows(read(tmp_path, data), "value unit") == [[900, "ms"], [1.5, "s"], [121, "s"]]


def test_a_sheet_for_each_config(tmp_path):
    off, on = ([["test", "time (s)"], *([row[0], row[2]] for row in ROWS[at::2])] for at in (0, 1))
    assert sorted(rows(read(tmp_path, book(off=off, on=on)))) == sorted(ROWS)
    with raises("no-config-column", "--column config=sheet"):
        read(tmp_path, book(A13=off, A15=on))
    assert rows(read(tmp_path, book(A13=off, A15=on), "config=sheet"))[1:3] == [
        ["boot", "A13", 20],
        ["build", "A15", 11.5],
    ]


def test_a_file_for_each_config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seconds, name in enumerate(["before", "after", "a13"], 1):
        Path(f"{name}.csv").write_text(f"test,seconds\nx,{seconds}\n")
    paths = [Path("before.csv"), Path("after.csv"), Path("a13.csv")]
    assert rows(inputs.load(paths[:2]).samples) == [["x", "before", 1], ["x", "after", 2]]
    with raises("no-config-column", "--column config=file"):
        inputs.load(paths)
    assert rows(inputs.load(paths, Hints(columns=parse_columns(["config=file"]))).samples)[2] == ["x", "a13", 3]


WORDS = ["config", "value", "off", "on (s)", "test", "Total", "Run 1", "threads", "tps", "", "1", "2.5", "-", "state"]


@settings(max_examples=150, deadline=None)
@given(
    st.integers(2, 4).flatmap(lambda n: st.lists(st.lists(st.sampled_from(WORDS), min_size=n, max_size=n), max_size=3))
)
def test_any_table_gives_samples_or_a_message(tmp_path_factory, top):
    text = "\n".join(",".join(row) for row in top) + "\nx,1,2\ny,3,4"
    try:
        found = read(tmp_path_factory.mktemp("csv"), text, better="lower")
    except InputError:
        return
    assert found["value"].notna().any()
    assert (found["config"] != "").all()
