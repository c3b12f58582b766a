"""Configs in one state, and sidelab_precision, from the plan to the report."""

from collections import Counter

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.analysis.run import analyse
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence import inputs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import precision
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.plan import Plan
from support import hosts, simulated
from support.errors import raises
from support.reports import report

WITH_EQUIVALENTS = ["on_off", {"name": "Stock"}]


def analysed(path, baseline=None):
    dataset = inputs.load([path])
    assert not dataset.gaps
    return analyse(dataset.samples, baseline)


def test_a_config_in_anothers_state_is_booted_twice_and_keeps_a_narrow_interval(tmp_path):
    _, booted = simulated.run(tmp_path, matrix=WITH_EQUIVALENTS)
    assert Counter(booted) == {"No mitigations": 6, "Mitigations on": 6, "Stock": 2}
    stock = analysed(tmp_path).rows.set_index("config").loc["Stock"]
    assert (stock["trials"], stock["df"], stock["verdict"]) == (2, 5, "slower")
    assert 24 < stock["ci_low_pct"] < 25 < stock["ci_high_pct"] < 26
    assert "'Mitigations on', whose later trials stand in" in stock["note"]
    assert simulated.run(tmp_path, matrix=WITH_EQUIVALENTS)[1] == []
    assert simulated.run(tmp_path, matrix=WITH_EQUIVALENTS, boot_same_state=True)[1] == ["Stock"] * 4


def test_a_baseline_reuses_trials_against_others_but_not_against_its_equivalent(tmp_path):
    simulated.run(tmp_path, matrix=WITH_EQUIVALENTS)
    rows = analysed(tmp_path, "Stock").rows.set_index("config")
    assert rows["df"].dropna().to_dict() == {"No mitigations": 5, "Mitigations on": 1}
    assert "noise floor" in rows.loc["Mitigations on", "note"]


def test_the_gate_does_not_doubt_a_config_for_reusing_trials(tmp_path):
    simulated.run(tmp_path, noise=0.02, matrix=[{"name": "Stock"}, {"name": "Auto", "cmdline": "mitigations=auto"}])
    assert main(["gate", str(tmp_path), "--budget", "1"]) == 0


@pytest.mark.parametrize(
    ("cmdline", "lines"),
    [
        ("l1d_flush=on", {}),
        ("transparent_hugepage=never", {}),
        ("spectre_bhi=off", {"spectre_v2": "Vulnerable: eIBRS with unprivileged eBPF"}),
    ],
)
def test_what_the_kernel_does_not_show_is_no_proof_of_sameness(tmp_path, cmdline, lines):
    matrix = [{"name": "Stock"}, {"name": "Other", "cmdline": cmdline}]
    assert len(simulated.run(tmp_path, lines=simulated.LINES | lines, matrix=matrix, rounds=3)[1]) == 6


def test_attribution_finds_the_parts_and_skips_a_rung_that_is_the_baseline(tmp_path):
    _, booted = simulated.run(tmp_path / "run", matrix="attribution")
    assert Counter(booted)["Every part off"] == 2
    found = report(tmp_path / "out", tmp_path / "run")["attribution"]
    ladder = {row["part"] or row["kind"]: row for row in found if row["view"] == "ladder"}
    costs = {name: row["cost_pct"] for name, row in ladder.items()}
    assert costs == pytest.approx({"PTI": 20, "Spectre v2": 5, "remainder": 0, "total": 25}, abs=0.5)
    assert (costs["remainder"], ladder["remainder"]["same_state"], ladder["PTI"]["rounds"]) == (0, True, 6)


def test_attribution_resumes_although_its_guests_have_gone(tmp_path):
    def lines(kvm):
        return simulated.LINES | {"itlb_multihit": f"KVM: Mitigation: {kvm}"}

    simulated.run(tmp_path, lines=lines("Split huge pages"), matrix="attribution", rounds=1, trials=0)
    # A stored trial makes it a run to resume.
    (tmp_path / "hosts/db1/trials").mkdir()
    (tmp_path / "hosts/db1/trials/r001-c01.void-1.json").write_text("{}")
    assert "kvm.nx_huge_pages=off" in simulated.run(tmp_path, lines=lines("VMX disabled"), matrix="attribution")[0]


def test_a_quiet_host_stops_after_its_first_rounds(tmp_path):
    plan, booted = simulated.run(tmp_path, matrix="on_off", precision="±1 %")
    assert "then as many as ±1% takes: at most 48 more trials" in plan
    assert len(booted) == 12


def test_a_noisy_host_stops_at_the_cap_and_goes_on_under_a_higher_one(tmp_path):
    settings = {"matrix": WITH_EQUIVALENTS, "precision": "1%", "noise": 0.015}
    simulated.run(tmp_path / "run", max_rounds=8, **settings)
    (capped,) = analysed(tmp_path / "run").precision.to_dict("records")
    assert (capped["outcome"], capped["rounds"]) == ("capped", 8)
    simulated.run(tmp_path / "run", max_rounds=200, trials=3, **settings)
    simulated.run(tmp_path / "run", max_rounds=200, rounds=7, **settings)
    document = report(tmp_path / "out", tmp_path / "run")
    (host,) = document["precision"]
    assert (host["outcome"], host["first_rounds"], host["rounds"]) == ("reached", 6, capped["rounds_needed"])
    from_csv = analyse(inputs.load([tmp_path / "out/samples.csv"]).samples).rows["ci_low_pct"].dropna().tolist()
    assert from_csv == pytest.approx([row["ci_low_pct"] for row in document["rows"][1:]])


@pytest.mark.parametrize(
    ("settings", "error"),
    [
        ({"precision": "tight"}, ["not-a-number", "sidelab_precision", "'tight'"]),
        ({"precision": 0}, ["out-of-range", "sidelab_precision"]),
        ({"precision": "1%", "rounds": 2}, ["rounds-conflict", "2", "3"]),
        ({"precision": "1%", "rounds": 40}, ["rounds-conflict", "40", "sidelab_max_rounds", "30"]),
        ({"matrix": "attribution", "kernels": ["6.12"]}, ["cannot-combine", "attribution", "sidelab_kernels"]),
        ({"matrix": [{"cross": ["threat_models", "per_process"]}]}, ["cannot-combine", "threat_models", "cross"]),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, error):
    with raises(*error):
        hosts.settings(**settings).validate()


def test_blocks_and_too_many_trials_are_refused(tmp_path):
    with raises("precision-in-blocks"):
        precision.apply_settings(Plan([], [], [], True, [], in_blocks=True), hosts.settings(precision=1))
    with raises("too-many-trials", "sidelab_max_rounds", "153"):
        simulated.run(tmp_path, lines=hosts.MITIGATED, matrix="attribution", precision=1, max_rounds=200)
