"""plain_trial.yml repeats trial.yml for speed, and must not fall behind it."""

import yaml
from support.project import CHECKOUT

TASKS = CHECKOUT / "roles/trials/tasks"
ALWAYS = "__trials_trial['reboots']"
# turns.trials sends a trial to plain_trial.yml only if none of these holds. A new condition must be added there too.
NEVER = {
    "plan_result['sets_bios']",
    "plan_result['provisions']['tuning'] is truthy",
    "plan_result['provisions']['loads'] is truthy",
    "__trials_trial['config']['microcode'] is not none",
    "__trials_trial['untried']",
    "__sidelab_settings['checks']",
}


def run_in_a_plain_trial(tasks):
    for task in yaml.safe_load((TASKS / tasks).read_text()) if isinstance(tasks, str) else tasks:
        if set(task.get("when", ALWAYS).split(" or ")) <= NEVER:
            continue
        assert task.get("when", ALWAYS) == ALWAYS
        if "block" in task:
            yield {part: list(run_in_a_plain_trial(task.get(part, []))) for part in ("block", "rescue", "always")}
        elif file := task.get("ansible.builtin.import_tasks"):
            yield from run_in_a_plain_trial(file)
        else:
            yield {key: value for key, value in task.items() if key != "name"}


def test_a_plain_trial_leaves_out_only_tasks_that_would_be_skipped():
    (plain,) = run_in_a_plain_trial("plain_trial.yml")
    assert [plain] == list(run_in_a_plain_trial("trial.yml"))
    assert any("sidelab.fleet.measure" in task for task in plain["block"])
