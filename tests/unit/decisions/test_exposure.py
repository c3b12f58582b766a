"""`sidelab exposure`: the kernel's report, checks, the second opinion and the cheapest safe config."""

import json

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.decisions import second_opinion
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder
from hypothesis import given, settings
from hypothesis import strategies as st
from support import hosts
from support.answers import NO_SMT, OFF, SAFE, STOCK, ask, config, said, write_csv, write_run
from support.reports import report

NO_PTI = config("No PTI", 115, "nosmt pti=off", NO_SMT | {"meltdown": "Vulnerable"}, **SAFE[2][2])


@pytest.fixture
def run(tmp_path):
    return write_run(tmp_path / "run", [STOCK, OFF, SAFE, NO_PTI])


def cheapest(capsys, run):
    return {row["threat_model"]: row for row in ask(capsys, "exposure", run)[1]["cheapest"]}


def store_checks(run, number, *runs):
    blank = {"digest": "", "second_opinion": False, "status": 0, "failure": None, "stdout": ""}
    RunFolder(run).host("db1").write(f"checks-c{number:02}", {"ran": True, "checks": [blank | each for each in runs]})


def test_each_model_has_its_cheapest_config_and_what_that_opens(capsys, run):
    found = cheapest(capsys, run)
    assert [row["config"] for row in found.values()] == ["Off", "No SMT", "No PTI", "No SMT"]
    assert found["untrusted_guests"]["opens"] == ["Meltdown"]
    assert found["untrusted_users"]["opens"] == []
    assert {"Meltdown", "Spectre v2", "MDS (ZombieLoad)"} < {*found["trusted_single_tenant"]["opens"]}
    advice = said(capsys, "exposure", run, "--threat-model", "untrusted guests")
    assert "is 'No PTI' (+15.0% against 'Stock'). It opens Meltdown, which the host has closed today." in advice


def test_the_report_has_it_in_every_format_and_no_saving_without_its_price(capsys, run, tmp_path):
    document = report(tmp_path / "out", run)
    assert document["exposure"] == ask(capsys, "exposure", run)[1]
    (warning,) = [text for text in document["findings"] if text.startswith("'Off' took less time")]
    assert "Meltdown" in warning
    for name in ("report.html", "report.md"):
        assert "leaves nothing open to untrusted users and guests is" in (tmp_path / "out" / name).read_text()


def test_where_nothing_is_safe_nothing_is_named(capsys, tmp_path):
    row = cheapest(capsys, write_run(tmp_path / "run", [OFF, STOCK]))["untrusted_users"]
    assert (row["config"], row["least_open"]) == (None, "Stock")
    assert "MDS (ZombieLoad) [SMT]" in row["left_open"]


def test_what_the_kernel_cannot_know_is_not_called_closed(capsys, tmp_path):
    lines = NO_SMT | {"mds": "Mitigation: Clear CPU buffers; SMT Host state unknown"}
    run = write_run(tmp_path / "run", [STOCK], stock={"lines": lines, "smt_active": False})
    assert cheapest(capsys, run)["untrusted_users"]["left_open"] == ["MDS (ZombieLoad) [SMT: unknown]"]


def test_a_protection_given_up_for_a_real_saving_is_said(capsys, tmp_path):
    configs = [config("SSBD", 100, per_process=["store_bypass"]), config("Stock", 95)]
    run = write_run(tmp_path / "run", configs, stock={"lines": NO_SMT})
    protection = "Speculative store bypass [the workloads' own protection]"
    assert f"Other measured configs close {protection}, which that threat model does not count." in said(
        capsys, "exposure", run
    )
    row = cheapest(capsys, run)["untrusted_users"]
    assert (row["config"], row["opens"], row["others_close"]) == ("Stock", [], [protection])


@pytest.mark.parametrize("luckiest", range(4))
def test_a_tie_goes_to_the_safer_config_and_then_to_stock(capsys, tmp_path, luckiest):
    off, auto, stock, safe = (100 - 0.3 * (at == luckiest) for at in range(4))
    configs = [(OFF[0], off, OFF[2]), config("Auto", auto, "mitigations=auto"), config("Stock", stock)]
    for name, more in (("Stock", []), ("No SMT", [(SAFE[0], safe, SAFE[2])])):
        row = cheapest(capsys, write_run(tmp_path / name, [*configs, *more]))["trusted_single_tenant"]
        assert row["config"] == name
        assert "Off" in row["ties"]


def test_a_config_without_a_result_is_never_the_cheapest(capsys, tmp_path):
    def crash(trial):
        trial["workloads"]["build"]["failure"] = "exited with status 1" if trial["config"] == "No SMT" else None

    assert (
        cheapest(capsys, write_run(tmp_path / "run", [STOCK, SAFE], change=crash))["untrusted_users"]["config"] is None
    )


def test_a_check_that_fails_or_gives_no_answer_rules_a_config_out(capsys, run):
    store_checks(run, 1, {"name": "leak"})
    store_checks(run, 3, {"name": "leak", "status": 127, "failure": "exited with status 127"})
    store_checks(run, 4, {"name": "leak", "status": 1, "failure": "exited with status 1: it leaks"})
    rows = ask(capsys, "exposure", run)[1]["rows"]
    assert [row["checks"][0]["outcome"] for row in rows] == ["passed", "not run", "not run", "failed"]
    assert cheapest(capsys, run)["untrusted_guests"]["config"] is None
    assert ask(capsys, "gate", run, "--budget", 50, "--config", "No SMT")[0] == 4
    assert ask(capsys, "gate", run, "--budget", 50, "--config", "No PTI", "--threat-model", "untrusted_guests")[0] == 3


VERDICTS = [
    {"NAME": "MELTDOWN", "CVE": "CVE-2017-5754", "VULNERABLE": False, "INFOS": "PTI"},
    {"NAME": "MSBDS", "CVE": "CVE-2018-12126", "VULNERABLE": False, "INFOS": ""},
    {"NAME": "MFBDS", "CVE": "CVE-2018-12130", "VULNERABLE": True, "INFOS": "microcode is too old"},
    {"NAME": "ZENBLEED", "CVE": "CVE-2023-20593", "VULNERABLE": True, "INFOS": "no chicken bit"},
    {"NAME": "SSB", "CVE": "CVE-2018-3639", "VULNERABLE": None, "INFOS": ""},
]
DATED = [{"name": v["NAME"], "cve": v["CVE"], "vulnerable": v["VULNERABLE"], "info": v["INFOS"]} for v in VERDICTS]


@pytest.mark.parametrize(
    "printed",
    [
        "[warning] no kernel image\n" + json.dumps(VERDICTS),
        "\n".join(json.dumps(each, indent=2) for each in VERDICTS),
        json.dumps({"meta": {"format_version": 1}, "vulnerabilities": DATED}),
    ],
)
def test_the_second_opinion_in_each_releases_form(capsys, run, printed):
    for number in (2, 3):
        store_checks(run, number, {"name": "checker", "second_opinion": True, "status": 2, "stdout": printed})
    off, safe = (row["second_opinion"] for row in ask(capsys, "exposure", run)[1]["rows"][1:3])

    def disputes(opinion):
        return {each["title"]: (each["kernel"], each["vulnerable"]) for each in opinion["disagreements"]}

    unknown_to_the_kernel = {"ZENBLEED (CVE-2023-20593)": (None, True)}
    assert disputes(off) == {"Meltdown": ("Vulnerable", False)} | unknown_to_the_kernel
    assert disputes(safe) == {"MDS (ZombieLoad)": (NO_SMT["mds"], True)} | unknown_to_the_kernel
    assert {"Retbleed", "Speculative store bypass"} < {*safe["undecided"]}
    assert "spectre-meltdown-checker finds it vulnerable to MDS" in said(capsys, "exposure", run)


@settings(derandomize=True, max_examples=200)
@given(st.integers(0, 400), st.integers(0, 400), st.text('[]{}",:\n1', max_size=3))
def test_damaged_output_gives_an_opinion_or_says_that_it_has_none(start, end, noise):
    text = json.dumps(VERDICTS)
    run = {"stdout": text[:start] + noise + text[end:], "failure": None}
    opinion = second_opinion.judge(run, hosts.MITIGATED, [])
    assert bool(opinion.failure) != bool(opinion.agreed or opinion.disagreements)


def test_like_hosts_share_a_table_and_a_csv_is_refused(capsys, tmp_path):
    run = write_run(tmp_path / "run", [STOCK, SAFE], names=["a", "b", "c"])
    assert said(capsys, "exposure", run).count("pool Example CPU: overhead") == 1
    assert {row["host"] for row in ask(capsys, "exposure", run, "--host", "b")[1]["rows"]} == {"b"}
    status, message = ask(capsys, "exposure", run, "--host", "d")
    assert (status, "[unknown-host]" in message) == (2, True)
    assert "[needs-run-folder]" in ask(capsys, "exposure", write_csv(tmp_path / "in.csv", [("A", 1, "s")]))[1]


def test_cve_numbers_and_unknown_wordings_are_shown(capsys, tmp_path):
    lines = NO_SMT | {"meltdown": "Vulnerable", "mds": "Mitigation: Something new"}
    run = write_run(tmp_path / "run", [STOCK], stock={"lines": lines})
    text, (row,) = said(capsys, "exposure", run), ask(capsys, "exposure", run)[1]["rows"]
    assert "CVE-2017-5754" in text
    assert "does not know the wording of mds" in text
    assert [each["cves"] for each in row["open"]] == [["CVE-2017-5754"]]
    assert row["unknown_wordings"] == {"mds": "Mitigation: Something new"}
