"""A damaged file in a run folder loses only its own data."""

import json

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.report.content import compose
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.evidence import runs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import HostFolder, RunFolder
from support.answers import OFF, STOCK, write_run


def without(*keys):
    def change(trial):
        for key in keys[:-1]:
            trial = trial[key]
        del trial[keys[-1]]

    return change


def edited(change):
    def damage(text):
        trial = json.loads(text)
        change(trial)
        return json.dumps(trial)

    return damage


@pytest.mark.parametrize(
    "damage",
    [
        lambda text: text[:100],
        lambda _: "[" * 200_000,
        lambda _: "{}",
        edited(without("settled")),
        edited(lambda trial: trial.update(before=5)),
        edited(without("workloads", "build", "noise_after")),
        edited(lambda trial: trial.update(round="first")),
        edited(lambda trial: trial.update(token=["a"])),
        edited(lambda trial: trial.update(failure={"a": 1})),
        edited(lambda trial: trial["workloads"]["build"].update(failure=["a"])),
        edited(lambda trial: trial["workloads"]["build"].update(runs=[])),
        edited(lambda trial: trial["workloads"]["build"]["runs"][0].update(seconds="long")),
        edited(lambda trial: trial["workloads"]["build"]["runs"][0].update(seconds=None)),
    ],
)
def test_a_damaged_trial_is_a_named_gap(tmp_path, damage):
    path = write_run(tmp_path / "run", [STOCK, OFF]) / "hosts/db1/trials/r001-c02.json"
    path.write_text(damage(path.read_text()))
    content = compose(runs.read(RunFolder(tmp_path / "run")))
    assert content.analysis.rows["trials"].tolist() == [4, 3]
    (gap,) = content.dataset.gaps
    assert (gap.config, gap.rounds, path.name in gap.reason) == ("Off", (1,), True)


def test_a_host_without_a_readable_status_keeps_its_trials_and_is_not_taken_for_stock(tmp_path, monkeypatch):
    run = write_run(tmp_path / "run", [STOCK, OFF])
    monkeypatch.setattr(HostFolder, "status", lambda _: {})
    content = compose(runs.read(RunFolder(run)))
    assert content.analysis.rows["trials"].tolist() == [4, 4]
    assert "Not proven to be back in the stock state: db1" in content.findings[0].text
