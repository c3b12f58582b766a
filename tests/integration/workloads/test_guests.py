"""The workload `vm` on a container whose QEMU emulates. tests/lab/test_nested_kvm.py has it on real KVM."""

from pathlib import Path

import pytest
from support import boxes
from support.boxes import ONCE

from lab import image

pytestmark = pytest.mark.slow

SMALL = {"name": "vm", "cpus": 1, "memory_mib": 512, "disk_mib": 1024, "seconds": 0.1, "optional": False}
INSTALL = """apt-get -qq update && apt-get -qq --no-install-recommends install --reinstall qemu-system-x86 \
$(dpkg-query -W -f '${Package} ' 'linux-image-[0-9]*-cloud-amd64') || apt-get -qq install linux-image-cloud-amd64"""


@pytest.fixture(scope="module")
def box():
    with boxes.running("guests", "box") as started:
        started.run("box", INSTALL)
        emulating = Path(__file__).with_name("mocks") / "qemu-without-kvm"
        # The container has no such device. The workload only asks whether it may open it.
        started.run(
            "box",
            "install /dev/stdin /usr/local/bin/qemu-system-x86_64; ln -s /dev/null /dev/kvm",
            emulating.read_bytes(),
        )
        yield started


def test_a_user_builds_a_guest_from_the_hosts_packages_and_one_that_panics_fails_alone(project, box):
    box.run("box", "apt-get -qq --no-install-recommends install fio redis-server e2fsprogs")
    inner = [
        {"name": "redis", "requests": 500},
        {"name": "disk", "size_mib": 16, "seconds": 0.1},
        {"name": "panics", "command": "echo c >/proc/sysrq-trigger"},
    ]
    workloads = [{**SMALL, "cmdline": "spectre_v2=off", "workloads": inner}]
    done = project.play(box.host("box", ansible_user="tester"), workloads=workloads, **ONCE)
    values = project.values()
    assert all(values[key] > 0 for key in [("vm", "boot time"), ("vm redis", "GET")]), done.stdout
    assert values["vm disk", "RND4K Q1T1 read"] > 0
    assert project.gaps().keys() == {"vm panics"}
    assert "lost its guest, which ended early" in project.gaps()["vm panics"]
    assert "Kernel panic" in project.gaps()["vm panics"]
    assert project.report()["inside"][0]["vulnerabilities"]["spectre_v2"].startswith("Vulnerable")
    assert box.leftovers("box") == ""


def test_the_users_image_boots_its_own_kernel_and_is_not_written_to(project, box):
    box.run("box", "cat >'/boot/golden, 2.qcow2'", image.ensure_cloud().read_bytes())
    before = box.run("box", "cksum /boot/golden*")
    inner = {"name": "own", "command": "test -x /usr/bin/cloud-init && grep root=LABEL=root /proc/cmdline"}
    workloads = [{**SMALL, "image": {"on_host": "/boot/golden, 2.qcow2"}, "workloads": [inner]}]
    done = project.play(box.host("box"), workloads=workloads, **ONCE)
    assert done.returncode == 0, done.stdout
    assert {("vm", "exit to QEMU"), ("vm own", "time")} < project.values().keys()
    assert (box.leftovers("box"), box.run("box", "cksum /boot/golden*")) == ("", before)


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"image": "empty.raw"}, "could not start its guest. The image must boot with a BIOS"),
        ({"cmdline": "rdinit=/bin/cat", "timeout": 20}, "could not start its guest within 20 s"),
    ],
)
def test_a_guest_that_does_not_boot_stops_the_host_before_its_first_trial(project, box, keys, message):
    (project.path / "empty.raw").write_bytes(bytes(2**20))
    done = project.play(box.host("box"), workloads=[{**SMALL, "workloads": [], **keys}], **ONCE)
    assert message in " ".join(done.stdout.split())
    assert (project.trials("box"), box.leftovers("box")) == ({}, "")
