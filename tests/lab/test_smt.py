"""The default workloads on a real kernel: turning SMT off must show its cost. It needs two idle cores."""

import pytest
from support import guests

pytestmark = pytest.mark.slow


def test_the_all_cpu_workload_is_clearly_slower_under_nosmt(project):
    matrix = [{"name": "Stock"}, {"name": "No SMT", "cmdline": "nosmt"}]
    with guests.running() as guest:
        done = project.play(guest.hosts, matrix=matrix, reboot_ok=True, work_dir=None)
    assert done.returncode == 0, done.stdout
    (row,) = (row for row in project.report()["rows"] if (row["workload"], row["config"]) == ("all_cpus", "No SMT"))
    print(row)
    assert (row["verdict"], row["machine"]) == ("slower", "emulated")
