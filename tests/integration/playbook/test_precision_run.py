"""sidelab_precision under real Ansible, on this machine."""

import pytest
from support.project import LOCAL, TWO_ALIKE

NOISY = {
    "name": "dice",
    "command": "echo $((100 + $(od -An -N2 -tu2 /dev/urandom)))",
    "metrics": [{"name": "time", "pattern": r"(\d+)", "unit": "s"}],
    "warmup": 0,
    "repeats": 1,
}


@pytest.mark.slow
def test_a_noisy_host_goes_on_to_the_cap_and_is_named(project):
    done = project.play(
        LOCAL, "-e", "sidelab_precision=0,1%", matrix=TWO_ALIKE, rounds=3, max_rounds=4, workloads=[NOISY]
    )
    assert done.returncode == 0, done.stdout
    assert "for the precision at most 2 more trials" in done.stdout
    assert "and the cap is 4" in done.stdout
    assert len(project.trials()) == 8
    assert [(host["host"], host["outcome"]) for host in project.report()["precision"]] == [("localhost", "capped")]
