import gzip

import numpy as np
import pandas as pd
import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common import numbers
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import InputError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples import frame, reading, writing
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples.reading import Hints
from hypothesis import given, settings
from hypothesis import strategies as st
from support.errors import raises
from support.reports import CYBERUS

CLEAN = "config,value,unit\nOff,1089.5,s\nCafé,1112.25,s\n"


def read(tmp_path, content, **hints):
    (tmp_path / "in.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
    return reading.read(tmp_path / "in.csv", Hints(**hints))


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-16-be", "cp1252")),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN + "Total,2201.75,\n",
        f"```csv\n{CLEAN}```\n",
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n\n,,,\n"),
        "sep=;\nCONFIG;Value;Unit\nOff;1089,5;s\nCafé;1.112,25;s",
        'Results, March\n\nconfig,value,unit\n# first boot\nOff,"1,089.5",s\nCafé,"1 112,25",\n',
        "config,value,unit\nOff,1089.5,s\nconfig,value,unit\nCafé,1.11225E+03,s\n",
        "config,value\nOff,1089.5 s\nCafé,1112.25s\n",
        "Configuration,Compile Time (s),Overhead (%)\nOff,1089.5,-\nCafé,1112.25,2.1\n",
        "| Configuration | Value [s] |\n|---|---:|\n| Off | 1089.5 |\n| Café | 1112.25 |\n",
        ',value,notes,config,host,unit\n0,1089.5,"a, b",Off,,s\n1,1112.25,,Café,,s\n',
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, content):
    found = read(tmp_path, content)[["config", "value", "unit", "better"]]
    assert found.to_numpy().tolist() == [["Off", 1089.5, "s", "lower"], ["Café", 1112.25, "s", "lower"]]


@pytest.mark.parametrize(
    ("content", "code", "quoted"),
    [
        ("", "empty", []),
        ("config,value\n\n", "no-values", []),
        ("Off,89\nOn,92", "no-header", ["Off,89"]),
        ("config,before,after\nA,1,2", "no-value-column", ["--column 'value=before'"]),
        ("config,value,Value\nA,1,2", "duplicate-column", ["'value'", "'Value'"]),
        ("config,value\nA,89\nB,92", "no-direction", ["--better lower"]),
        ("config,value,unit\nA,100,ns/day", "no-direction", ["--better lower"]),
        ("config,score\nA,1.2k\nB,950", "not-a-number", ["'1.2k'"]),
        ("config,value,better\nA,89,best", "bad-direction", ["line 2", "'best'"]),
        ("config,seconds\nA,89\nB,25,8", "too-many-cells", ["line 3"]),
        ("config,seconds\n" + "A,1\n" * 400 + "B,2,5,0", "too-many-cells", ["line 402"]),
        ("config,seconds\nA,89\n\nB,ninety", "not-a-number", ["line 4", "'ninety'"]),
        ("config,seconds\nA,True\nB,True", "not-a-number", ["'True'"]),
        ('config,score\nA,980\nB,"1,020"', "unclear-decimal", ["--decimal"]),
        ("config;score\nA;44.326\nB;45.292", "unclear-decimal", ["--decimal"]),
        ("config\tscore\nA\t980\nB\t1.020", "unclear-decimal", ["--decimal"]),
        ("config,seconds\nA,1\n,2", "missing-name", ["line 3", "no config"]),
        ("host,config,seconds\nx,A,1\n,B,2", "missing-name", ["line 3", "no host"]),
        ('config,seconds\n"A,1\nB,2', "unclosed-quote", []),
        (gzip.compress(CLEAN.encode(), mtime=0), "not-text-file", []),
    ],
)
def test_an_unclear_file_is_refused_with_its_cause(tmp_path, content, code, quoted):
    with raises(code, *quoted):
        read(tmp_path, content)


def test_hints_settle_what_a_file_does_not(tmp_path):
    found = read(tmp_path, "config;value\nA;980\nB;1.020", better="higher", decimal=",")
    assert (found["value"].tolist(), found["better"].tolist()) == ([980, 1020], ["higher"] * 2)


@pytest.mark.parametrize(
    ("heading", "better"),
    [
        ("seconds", "lower"),
        ("time_ms", "lower"),
        ("value (ns/op)", "lower"),
        ("Score", "higher"),
        ("value (MB/s)", "higher"),
        ("Uptime (higher is better)", "higher"),
    ],
)
def test_the_heading_can_settle_the_direction(tmp_path, heading, better):
    assert read(tmp_path, f"config,{heading}\nA,5")["better"].tolist() == [better]


def test_names_keep_their_first_spelling_and_are_never_taken_for_gaps(tmp_path):
    found = read(tmp_path, "config,seconds\nNone,1\nNA,n/a\nnone ,nan\n007,4")
    assert found["config"].tolist() == ["None", "NA", "None", "007"]
    np.testing.assert_array_equal(found["value"], [1, np.nan, np.inf, 4])


def test_a_file_past_the_limit_is_refused_unread(tmp_path):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(reading.MAX_MIB * 2**20 + 1)
    with raises("too-large"):
        reading.read(tmp_path / "huge.csv")


@given(st.integers(1, 10**9), st.sampled_from([",.", ".,", " ,", "'.", "\xa0,"]))
def test_a_number_reads_back_in_any_convention(cents, marks):
    text = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert numbers.parse_alone(text) == cents / 100


@settings(max_examples=40)
@given(
    st.text("ab=+-@'\",;|é #", min_size=1).map(lambda text: " ".join(text.split())).filter(lambda text: text.strip("-"))
)
def test_any_name_survives_our_own_csv_and_is_no_formula(tmp_path_factory, name):
    path = tmp_path_factory.mktemp("csv") / "samples.csv"
    labels = {"host": "h", "config": name, "workload": "w", "metric": "m", "better": "lower"}
    writing.write_samples(frame.complete(pd.DataFrame([{**labels, "value": 1.5}])), path)
    assert not pd.read_csv(path, dtype=str)["config"][0].startswith(tuple("=+-@"))
    assert reading.read(path)["config"].tolist() == [name]


@settings(max_examples=60)
@given(st.integers(0, len(CYBERUS)), st.text(',;"\n\t\0 .a1-', max_size=4))
def test_no_damage_crashes_the_reader(tmp_path_factory, at, damage):
    try:
        found = read(tmp_path_factory.mktemp("csv"), CYBERUS[:at] + damage + CYBERUS[at:])
    except InputError:
        return
    assert tuple(found.columns) == frame.COLUMNS


def test_labels_that_look_like_numbers_stay_as_typed(tmp_path):
    found = read(tmp_path, "kernel,host,config,seconds\n6.10,007,True,1\n6.1,08,FALSE,2")
    assert found[["kernel", "host", "config"]].to_numpy().tolist() == [["6.10", "007", "True"], ["6.1", "08", "FALSE"]]


def test_a_hint_does_not_overrule_a_unit(tmp_path):
    found = read(tmp_path, "workload,config,value,unit\nbuild,A,1,s\ngeek,A,1000,", better="higher")
    assert found["better"].tolist() == ["lower", "higher"]


@pytest.mark.parametrize("column", ["machine", "cpu"])
def test_machines_are_not_pooled_for_want_of_a_host_column(tmp_path, column):
    assert read(tmp_path, f"{column},config,seconds\nx,A,1\ny,A,2")["host"].tolist() == ["x", "y"]


def test_a_users_own_state_column_proves_no_two_configs_equal(tmp_path):
    assert read(tmp_path, "config,seconds,state\nA,2,ok\nB,3,ok")["state"].tolist() == ["", ""]
