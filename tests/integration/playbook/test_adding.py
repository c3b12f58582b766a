"""A workload that is added to a finished run, through the real playbook."""

from support.project import LOCAL, TWO_ALIKE


def noting(name):
    return {"name": name, "command": f'echo "{name} $SIDELAB_ROUND" >>ran'}


def test_only_the_new_workload_runs_in_the_old_rounds_and_both_in_a_new_one(project):
    once = {"matrix": TWO_ALIKE, "warmup": 0, "repeats": 1}
    assert project.play(LOCAL, workloads=[noting("old")], rounds=1, **once).returncode == 0
    stored = project.trials()
    done = project.play(LOCAL, workloads=[noting("new"), noting("old")], rounds=2, **once)
    assert done.returncode == 0, done.stdout
    assert (project.path / "ran").read_text().splitlines() == [*["old 1"] * 2, *["new 1"] * 2, *["new 2", "old 2"] * 2]
    assert stored.items() < project.trials().items()
    report = project.report()
    assert ({(row["workload"], row["trials"]) for row in report["rows"]}, report["gaps"]) == (
        {("old", 2), ("new", 2)},
        [],
    )
