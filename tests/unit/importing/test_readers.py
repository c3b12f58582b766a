"""Each tool's files, whole and damaged."""

import contextlib

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import InputError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.metric import Metric
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.importing import tools
from ansible_collections.sidelab.fleet.plugins.plugin_utils.workloads.parsers.base import Output
from ansible_collections.sidelab.fleet.plugins.plugin_utils.workloads.parsers.registry import PARSERS
from hypothesis import given
from hypothesis import strategies as st
from support import outputs
from support.errors import raises
from support.outputs import fio, fio_job, phoronix

FACTORIO = outputs.factorio([1_000_000, 3_000_000], [2_000_000, 4_000_000])
CINEBENCH = "Running Single CPU Render Test...\nRendering...\nCB 1234.56 (0.00)\n"
WHOLE = {
    "crystaldiskmark": outputs.crystaldiskmark(),
    "diskspd text": outputs.diskspd_text(),
    "diskspd xml": outputs.DISKSPD_XML,
    "fio": fio(fio_job("a")),
    "fio text": outputs.fio_text(),
    "fio terse": outputs.fio_terse(),
    "hyperfine 2": outputs.hyperfine_2(1, 2),
    "hyperfine csv": "command,mean,stddev,median,user,system,min,max\nmake,1.25,0.1,1.2,1,0.2,1.1,1.4\n",
    "cinebench": CINEBENCH,
    "cinebench r15": "CINEBENCH R15 Result\nRendering (Multiple CPU) : 812.50 pts\n",
    "geekbench text": outputs.geekbench(),
    "geekbench json": outputs.geekbench_json(),
    "phoronix": phoronix(("AES", "MB/s", {"a": 5})),
    "hyperfine": outputs.hyperfine("make"),
    "factorio": FACTORIO,
}


def values(text):
    found = {}
    for results in tools.read(text):
        for each in (each for measurements in results.workloads.values() for each in measurements):
            found.setdefault(each.metric.name, []).append(each.value)
    return found


def parse(parser, stdout, *declared):
    return PARSERS[parser](Output(1.0, stdout, ""), declared)


def test_crystaldiskmark_has_sections_and_leaves_out_what_was_not_run():
    found = values(outputs.crystaldiskmark())
    assert {name: value for name, value in found.items() if not name.endswith(("IOPS", "latency"))} == {
        "SEQ1M Q8T1 read": [3500.125],
        "RND4K Q1T1 read": [40],
        "SEQ128K Q32T1 write": [900.5],
        "RND4K Q1T1 mix 70/30": [55.25],
    }
    assert (found["RND4K Q1T1 read IOPS"], found["RND4K Q1T1 read latency"]) == ([9765.6], [102.25])
    assert "RND4K Q32T16 write" in tools.read(outputs.crystaldiskmark())[0].notes[0]
    assert values(outputs.crystaldiskmark().replace("8.0.4", "9.0.1").replace(".125", ",125")) == found


@pytest.mark.parametrize(
    ("version", "line", "name"),
    [
        ("3.0.3", "Sequential Read :", "SEQ1M Q1T1 read"),
        ("3.0.3", "Random Write 512KB :", "RND512K Q1T1 write"),
        ("3.0.3", "Random Read 4KB (QD=32) :", "RND4K Q32T1 read"),
        ("5.2.0", "Sequential Write (T= 1) :", "SEQ1M Q1T1 write"),
        ("6.0.0", "Sequential Read (Q= 32,T= 1) :", "SEQ128K Q32T1 read"),
        ("6.0.0", "Random Read 4KiB (Q=  8,T= 8) :", "RND4K Q8T8 read"),
        ("7.0.0", "[Write]\nSequential 1MiB (Q=  8, T= 1):", "SEQ1M Q8T1 write"),
    ],
)
def test_every_crystaldiskmark_names_a_profile_alike(version, line, name):
    assert values(outputs.old_crystaldiskmark(version, f"  {line}   123,456 MB/s")) == {name: [123.456]}


def test_diskspd_gives_the_same_as_text_and_as_xml():
    found = values(outputs.DISKSPD_XML)
    assert found["RND4K Q8T2 mix 75/25"] == [40]
    assert found["RND4K Q8T2 mix 75/25, write IOPS"] == [2560]
    assert found == values(outputs.diskspd_text()) == values(outputs.diskspd_text("4096", "MB/s"))
    assert values(outputs.diskspd_text() * 2)["RND4K Q8T2 mix 75/25"] == [40, 40]


def test_fio_keeps_its_units_across_versions_and_adds_up_clones():
    assert values(fio(fio_job("a", old=True))) == values("note: a remark\n" + fio(fio_job("a")))
    assert values(fio(fio_job("a"), fio_job("a"))) == {"a read": [8000], "a read IOPS": [2000], "a read latency": [250]}


@pytest.mark.parametrize(
    "text",
    [
        outputs.fio_text(),
        outputs.fio_text(iops="1.0k"),
        "hostname=db1, be=0, 64-bit\n<db1> " + outputs.fio_text() + "All clients: (groupid=0, jobs=1): err= 0\n",
        outputs.fio_text().replace(
            "read: IOPS=1000, BW=3.9MiB/s (4.1MB/s)(19.5MiB/5000msec)",
            "read : io=20000KB, bw=4000.0KB/s, iops=1000, runt=  5000msec",
        ),
        fio(fio_job(" a ", error=0.0)).replace('"io_bytes": 0', '"io_bytes": "0"'),
        *(outputs.fio_terse(version=version) for version in (3, 4, 5)),
        fio(fio_job("a") | {"hostname": "db1"}, fio_job("All clients")).replace('"jobs"', '"client_stats"'),
    ],
    ids=range(9),
)
def test_fio_gives_the_same_in_every_format(text):
    assert values(text) == {"a read": [4000], "a read IOPS": [1000], "a read latency": [250]}


def test_fios_text_has_repeats_and_running_totals():
    text = outputs.fio_text()
    assert values(text + text)["a read"] == [4000, 4000]
    assert values(text + text.partition("process")[2])["a read"] == [4000]


@pytest.mark.parametrize(
    ("text", "times"),
    [
        (outputs.hyperfine_2(1, 2), [1, 2]),
        ("command,mean,stddev,median,user,system,min,max\nmake,1.5,0.1,1.4,1,0.2,1.1,1.9", [1.5]),
        ("sep=;\nCommand;Mean;Stddev;Median\nmake;1,5;0,1;1,4\n;;;\n", [1.5]),
        ("command,time_wall_clock_unit,time_wall_clock_mean,time_wall_clock_stddev\nmake,ms,1500,", [1.5]),
    ],
    ids=range(4),
)
def test_hyperfine_as_json_and_csv(text, times):
    assert values(text) == {"time": times, "mean time": [1.5]}


def test_phoronix_names_a_result_alike_on_its_console_and_in_its_xml():
    console, xml = (tools.read(text)[0] for text in (outputs.PHORONIX_CONSOLE, WHOLE["phoronix"]))
    assert console.workloads == xml.workloads
    assert console.notes == ["Timed Build failed: The test quit with a non-zero exit status."]


def test_fios_running_totals_are_not_repeats():
    first = fio(fio_job("a", kib=100))
    assert values(first + fio(fio_job("a"), at_ms=10**6 + 1000))["a read"] == [4000]
    assert values(first + fio(fio_job("a"), at_ms=10**6 + 6000))["a read"] == [100, 4000]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("CB 10,50 (0,00)\nCB 11,50 (0,00)", {"score": [10.5, 11.5]}),
        (
            CINEBENCH + "Running Multiple CPU Render Test...\nCB 9000.00 (0.00)",
            {"single-core score": [1234.56], "multi-core score": [9000]},
        ),
        (
            "CB 812.50 (0.00)\nRendering (Single   CPU) : 0.00 pts\nRendering (Multiple CPU) : 812.50 pts",
            {"multi-core score": [812.5]},
        ),
        (
            "Shading (OpenGL)     : 70.00 fps\nShading (OpenGL) Reference Match: 99.6 %",
            {"OpenGL score": [70]},
        ),
    ],
)
def test_cinebench(text, expected):
    assert values(text) == expected


def test_geekbench_as_text_json_and_compute():
    both = {
        "Single-Core Score": [1500],
        "Multi-Core Score": [6000],
        "Single-Core HTML5 Browser": [1510],
        "Multi-Core HTML5 Browser": [6100],
    }
    assert values(outputs.geekbench_json()) == both
    parts = {"Single-Core Integer Score": [1490], "Multi-Core Integer Score": [5900]}
    assert values(outputs.geekbench("4.4.0")) == both | parts
    compute = "Geekbench 5.4.1\nOpenCL\n  Sobel   900   1.2 Gpixels/sec\n\nBenchmark Summary\n  OpenCL Score   800\n"
    assert values(compute) == {"OpenCL Score": [800], "OpenCL Sobel": [900]}


def test_phoronix_tells_results_apart_by_their_scale():
    text = phoronix(("RSA", "sign/s", {"a": 5}), ("RSA", "verify/s", {"a": 70}), ("", "Seconds", {"a": 2}))
    assert values(text) == {"RSA (sign/s)": [5], "RSA (verify/s)": [70], "Seconds": [2]}


def test_hyperfine_keeps_commands_apart():
    assert list(tools.read(outputs.hyperfine("ls -l", "ls -L"))[0].workloads) == ["ls -l", "ls -L #2"]
    assert values(outputs.hyperfine("ls")) == {"time": [0.25, 0.25, 1], "mean time": [0.5]}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (outputs.old_crystaldiskmark("3.0.3", "Sequential Read : 0.000 MB/s"), ["no-score"]),
        ("Command Line: diskspd t.dat\nError opening file: t.dat [2]", ["tool-failed", "Error opening file"]),
        (fio(fio_job("a", error=28)), ["tool-failed", "28", "'a'"]),
        ("fio: terminating on signal 2\n" + fio(fio_job("a")), ["tool-failed", "signal 2"]),
        (fio(fio_job("a", kib=0)), ["no-score"]),
        ("3;fio-3.33;a;0;0;4000", ["cut-short", "--output-format=json"]),
        ("Benchmark 1: ls\n  Time (mean ± σ): 1 ms", ["wrong-format", "--export-json"]),
        (outputs.hyperfine("make", code=2), ["tool-failed", "'make'", "2"]),
        (outputs.hyperfine_2(1, code=None), ["tool-failed", "killed"]),
        (outputs.fio_terse() * 2, ["several-runs"]),
        (outputs.fio_text().replace("err= 0", "err= 5"), ["tool-failed", "error 5"]),
        ("hostname=a, be=0\nhostname=b, be=0\n" + outputs.fio_text(), ["several-hosts"]),
        (outputs.PHORONIX_CONSOLE.replace("MB/s", "Ratio"), ["no-direction", "composite.xml"]),
        (outputs.PHORONIX_CONSOLE.partition("        The test quit")[0], ["cut-short"]),
        ("CINEBENCH started\n", ["no-score"]),
        ("CB 0.00 (0.00)\n", ["no-score"]),
        (CINEBENCH + "Running Multiple CPU Render Test...\n", ["cut-short"]),
        ("Geekbench 6.2.1 Preview\nSingle-Core\n  Running Clang\nUpload succeeded.\n", ["no-score"]),
        (outputs.geekbench_json(valid=0), ["tool-failed", "invalid"]),
        (outputs.geekbench().replace("1510", "   0"), ["tool-failed", "HTML5 Browser"]),
        (phoronix(("AES", "MB/s", {"a": None})), ["no-score", "ran out of memory"]),
        ('<!DOCTYPE a [<!ENTITY b "c">]>' + WHOLE["phoronix"], ["xml-entities"]),
        ('{"results": ' + "[" * 100_000, ["too-deep"]),
        (FACTORIO.replace("checksum: 77", "checksum: 78", 1), ["different-work"]),
        (FACTORIO.replace("t1,1,5,4000000,\n", ""), ["cut-short", "1 tick of 2"]),
        (FACTORIO.replace("000,\n", ",\n"), ["inconsistent-timings"]),
        (
            FACTORIO.splitlines()[0] + "\n   0.2 Error Util.cpp:83: No such map\n   0.3 Goodbye",
            ["tool-failed", "No such map"],
        ),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else value[0],
)
def test_a_file_without_a_sound_result_is_refused_with_the_cause(text, cause):
    with raises(*cause):
        tools.read(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("", "empty"), ("Dear diary", "none of the tools"), ("config,value\na,1", "samples CSV already")],
)
def test_a_file_that_no_tool_wrote_is_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        tools.read(text)


@pytest.mark.parametrize("tool", WHOLE)
def test_a_file_cut_anywhere_is_refused_unless_every_result_is_whole(tool):
    text, whole = WHOLE[tool], values(WHOLE[tool])
    for end in range(len(text)):
        with contextlib.suppress(InputError):
            assert values(text[:end]) == whole, text[:end]


@given(st.sampled_from(list(WHOLE.values())), st.data())
def test_damage_gives_numbers_or_a_message(text, data):
    start = data.draw(st.integers(0, len(text)))
    end = start + data.draw(st.integers(0, 20))
    patch = data.draw(st.sampled_from(["", "0", "-1", "9" * 400, "null", "\n", '"', "<", ",", "NaN"]))
    with contextlib.suppress(InputError):
        assert all(
            0 <= value < float("inf") for each in values(text[:start] + patch + text[end:]).values() for value in each
        )


def test_the_fio_workload_has_crystaldiskmarks_units():
    declared = Metric("RND4K Q1T1 write", "MB/s", "higher", primary=True)
    found = parse("fio", fio(fio_job("SEQ1M Q8T1 read"), fio_job(declared.name, "write")), declared)
    assert [(each.metric.name, each.value) for each in found] == [
        ("SEQ1M Q8T1 read", 4.096),
        ("RND4K Q1T1 write", 4.096),
        ("RND4K Q1T1 write IOPS", 1000),
    ]
    assert found[1].metric is declared
    with raises("missing-metric", "RND4K Q1T1 write"):
        parse("fio", fio(fio_job("SEQ1M Q8T1 read")), declared)


def test_the_factorio_workload_has_the_mean_the_fastest_and_the_ticks():
    mean, fastest = parse("factorio", FACTORIO)
    assert (mean.value, fastest.value) == (2.5, 2)
    assert (mean.ticks.runs, mean.ticks.minimum, mean.ticks.total) == (2, [1e6, 3e6], [3e6, 7e6])


def test_the_phoronix_workload_takes_its_metrics_from_the_file():
    placeholder = Metric("result", "", "higher", primary=True)
    found = parse("phoronix", phoronix(("Pack", "Seconds", {"a": 2}), ("AES", "MB/s", {"a": 5})), placeholder)
    assert [each.metric for each in found] == [
        Metric("Pack", "Seconds", "lower", True),
        Metric("AES", "MB/s", "higher"),
    ]
    with raises("tool-failed", "ran out of memory"):
        parse("phoronix", phoronix(("Pack", "Seconds", {"a": 2}), ("AES", "MB/s", {"a": None})), placeholder)
