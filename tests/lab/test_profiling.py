"""perf on a real kernel that has PTI, in three boots. The timings are an emulator's."""

import pytest
from support import boxes, guests
from support.guests import NAME, QUICK

pytestmark = pytest.mark.slow


def test_the_cost_of_pti_on_syscall_is_traced_to_the_entry_path(project):
    with boxes.running("perf", "box") as box:
        box.run("box", "apt-get -qq update && apt-get -qq --download-only --no-install-recommends install linux-perf")
        # Unpacked here, because that takes minutes in an emulator.
        box.run("box", "for deb in /var/cache/apt/archives/*.deb; do dpkg -x $deb /perf; done")
        files = box.run("box", "tar -c -C /perf usr/bin/perf usr/lib/x86_64-linux-gnu")
    matrix = [{"name": "No PTI", "cmdline": "pti=off"}, {"name": "Stock"}]
    with guests.running() as guest:
        guest.run("tar -x -C / && perf --version && sync", files)
        # A login that is not root: perf runs as root, and the workload does not.
        hosts = {NAME: guest.hosts[NAME] | boxes.SUDO}
        settings = QUICK | {"workloads": [{"name": "syscall", "seconds": 3}], "explain": True}
        done = project.play(hosts, matrix=matrix, **settings)
    assert done.returncode == 0, done.stdout
    (profile,) = project.report()["profiles"]
    print(profile)
    # The emulator's TLB is flushed on each entry, so the interpreter's own code gains nearly as much.
    largest = [(each["path"], each["mitigations"]) for each in profile["functions"][:2]]
    assert ("the kernel's entry and exit path", ["PTI"]) in largest
    assert "entry and exit path, where this config adds PTI" in profile["sentence"]
