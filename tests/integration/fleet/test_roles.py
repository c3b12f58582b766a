"""A trial runs the roles' own task files, so a task that is added to one takes effect."""

from support import microcode, rack
from support.collection import with_added_tasks
from support.rack import OFF, QUICK


def test_a_task_added_to_a_role_runs_in_each_trial_that_needs_the_role(project):
    playbook, log = with_added_tasks(project, "microcode", "kernel_cmdline", "reboot", "proof", "workloads", "bios")
    (project.path / "ucode").write_bytes(microcode.intel(microcode.KABY_LAKE, 0xF4))
    matrix = [OFF, {"name": "New", "microcode": "ucode"}]
    with rack.running("a") as racked:
        racked.fit_kaby_lake("a")
        done = project.play(racked.hosts("a"), playbook=playbook, **{**QUICK, "matrix": matrix, "rounds": 2})
        assert (done.returncode, racked.is_stock("a")) == (0, True), done.stdout
    lines = [line.split() for line in log.read_text().splitlines()]
    usual = ["kernel_cmdline", "reboot", "proof", "workloads"]
    assert [role for role, _, config in lines if config == OFF["name"]] == usual * 2
    assert [role for role, _, config in lines if config == "New"] == ["microcode", *usual] * 2
