"""Reports of runs with several kernels, with BIOS versions in blocks, or on Windows."""

import csv

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.registry import describe_config
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.config import Bios, Config
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report.content import compose
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence.dataset import Dataset, HostRecord
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples import reading
from support import answers, hosts, reports, windows_states


def test_each_kernel_has_its_baseline_and_a_lone_one_joins_the_first(tmp_path):
    def run_the_kernel(trial):
        kernel = trial["config"].rpartition(" ")[2] + ".0"
        lines = hosts.UNMITIGATED if trial["config"].startswith("Off") else hosts.MITIGATED
        for moment in ("before", "after"):
            trial[moment] |= {key: hosts.state(lines=lines)[key] for key in ("vulnerabilities", "flags")}
            trial[moment]["kernel"] = kernel
        seconds = {"6.8.0": 100, "6.12.0": 200, "7.0.0": 150}[kernel] * (1 if lines is hosts.UNMITIGATED else 1.1)
        trial["workloads"]["build"]["runs"][0]["seconds"] = seconds

    matrix = [{"name": "Off", "cmdline": "mitigations=off"}, {"name": "Stock"}, {"name": "On 7.0", "kernel": "7.0"}]
    run = reports.write_run(tmp_path / "run", change=run_the_kernel, matrix=matrix, kernels=["6.8", "6.12"])
    for source in (run, run / "samples.csv"):
        rows = reports.report(run if source == run else tmp_path / "again", source)["rows"]
        assert [(row["kernel"], row["config"], row["baseline"], round(row["overhead_pct"])) for row in rows] == [
            ("6.8.0", "Off", "Off", 0),
            ("6.8.0", "Stock", "Off", 10),
            ("6.8.0", "On 7.0", "Off", 65),
            ("6.12.0", "Off", "Off", 0),
            ("6.12.0", "Stock", "Off", 10),
        ]
    assert "<th>Stock, kernel 6.12</th>" in (run / "report.html").read_text()


@pytest.mark.parametrize(("late", "drift"), [((104, 104), "4.0% slower"), ((97, 97), "3.0% faster")])
def test_blocks_are_not_paired_and_their_drift_is_given(tmp_path, late, drift):
    trials = [("A14", 100), ("A14", 100), *(("A15", 110 + n) for n in range(4)), *(("A14", each) for each in late)]
    text = "".join(f"{config},{value},s,{number}\n" for number, (config, value) in enumerate(trials, 1))
    analysis = reports.analysed(tmp_path, f"config,value,unit,round\n{text}")
    assert analysis.rows["test"].tolist() == ["", "welch"]
    (said,) = (each.cause for each in analysis.suspicions if each.kind == "unshuffled")
    assert said.startswith("'A15' ran at other times than the baseline, not shuffled with it.")
    assert f"was {drift} than at the start" in said


@pytest.mark.parametrize(
    ("config", "state", "heading"),
    [
        (Config("B", ["nosmt"]), hosts.state(), "Command Line"),
        (Config("B", bios=Bios("A15")), windows_states.running(), "Switches"),
        (Config("B", windows={"meltdown": False}), None, "Switches"),
    ],
    ids=["Linux", "Windows", "Windows in a CSV"],
)
def test_a_windows_host_has_switches_and_no_command_line(config, state, heading):
    samples = reading.parse(f"config,seconds,cmdline\nA,1,(stock)\nB,2,{describe_config(config)}", reading.Hints())
    records = {"host": HostRecord("host", "stock", "", {"state": state})} if state else {}
    (host,) = compose(Dataset("", samples, records)).hosts
    assert host.tables[0].columns[1].heading == heading


def test_stibp_that_only_the_status_line_shows_may_slow_a_control(tmp_path):
    line = "Mitigation: Retpolines; IBPB: conditional; STIBP: "
    configs = [
        answers.config(name, 100, "", hosts.MITIGATED | {"spectre_v2": line + stibp})
        for name, stibp in (("First", "conditional"), ("Same", "conditional"), ("Always", "always-on"))
    ]
    run = answers.write_run(tmp_path / "run", configs)
    plan = run / "hosts/db1/plan.json"
    plan.write_text(plan.read_text().replace('"control": false', '"control": true'))
    reports.report(tmp_path / "out", run)
    with (tmp_path / "out/samples.csv").open() as file:
        controls = {row["config"]: row["control"] for row in csv.DictReader(file)}
    assert controls == {"First": "yes", "Same": "yes", "Always": "no"}
