"""Each built-in workload through run-matrix.yml, in containers that start with none of their tools."""

import hashlib
import io
import shutil
import tarfile
from pathlib import Path

import pytest
from support import boxes
from support.boxes import ONCE
from support.hosts import write_tree
from support.project import TWO_ALIKE

MOCKS = Path(__file__).with_name("mocks")
NOTING_MAKEFILE = """
all: ; test ! -e $(O)/vmlinux && echo $(filter -j%,$(MAKEFLAGS)) | tee $(O)/vmlinux >>/tmp/builds
%config: ; mkdir -p $(O) && touch $(O)/.config
"""


@pytest.fixture
def box():
    with boxes.running("built-in", "box") as started:
        yield started


def measured(project, box, workloads, **settings):
    done = project.play(box.host("box"), workloads=workloads, **{**ONCE, **settings})
    assert done.returncode == 0, done.stdout
    assert box.leftovers("box") == ""
    values = project.values()
    assert all(value > 0 for value in values.values()), values
    return values, done.stdout


def checked(path):
    return {"file": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}


def test_the_quick_ones_install_their_tools_run_and_leave_nothing(project, box):
    box.run("box", "mkdir '/boot/a b:c' && echo mine >'/boot/a b:c/sidelab-disk.mine'")
    workloads = [
        {"name": "os", "seconds": 0.03},
        {"name": "disk", "directories": ["/boot/a b:c"], "size_mib": 16, "seconds": 0.1},
        {"name": "redis", "requests": 5000},
        {"name": "nginx", "seconds": 1},
        {"name": "render", "width": 64},
        "vm_exit",
    ]
    values, output = measured(project, box, workloads)
    assert "installs, and leaves installed: fio, gcc," in output
    assert "qemu" not in output
    assert "workload 'vm_exit' is skipped: this host has no KVM" in output
    assert values["os", "system calls per second"] == pytest.approx(1e9 / values["os", "system call"], rel=1e-3)
    assert values["os", "fork"] > values["os", "context switch"] > values["os", "system call"]
    assert values["os", "geometric mean"] > values["os", "geometric mean, fastest batches"]
    disk = {metric: value for (workload, metric), value in values.items() if workload == "disk /boot/a b:c"}
    assert len(disk) == 16
    assert disk["RND4K Q8T8 write"] == pytest.approx(disk["RND4K Q8T8 write IOPS"] * 4096 / 1e6, rel=0.01)
    assert {("redis", "GET p99 latency"), ("nginx", "p99 latency"), ("render single", "render time")} < values.keys()
    assert box.run("box", "cat /boot/a*/*") == b"mine\n"
    assert b"nginx" not in box.run("box", "find /etc/systemd/system -type l")
    assert box.run("box", "find /etc/rc?.d -name 'S*nginx' -o -name 'S*redis*'") == b""
    assert b"/etc/rc2.d/K01nginx" in box.run("box", "find /etc/rc?.d")


def test_those_whose_tools_cannot_be_had_drive_mocks(project, box):
    for name in ("qemu-system-x86_64", "phoronix-test-suite"):
        box.run("box", f"install /dev/stdin /usr/local/bin/{name}", (MOCKS / name).read_bytes())
    # The container has no such device; the workload only asks whether it may open it.
    box.run("box", "ln -s /dev/null /dev/kvm && ln -s /bin/cat /usr/local/bin/xz")
    write_tree(project.path, {"small.zip": "1000000", "large.zip": "3000000", "vmexit.flat": ""})
    with tarfile.open(project.path / "headless.tar.gz", "w:gz") as tar:
        tar.add(MOCKS / "factorio", "factorio/bin/x64/factorio")
    with tarfile.open(project.path / "full.tar.gz", "w:gz") as tar:
        tar.add(MOCKS / "factorio", "factorio/bin/x64/factorio")
        tar.add(MOCKS, "factorio/data/graphics", recursive=False)
    maps = [checked(project.path / name) for name in ("small.zip", "large.zip")]
    workloads = [
        {"name": "factorio", "game": checked(project.path / "headless.tar.gz"), "maps": maps, "ticks": 30, "runs": 3},
        {"name": "full", "use": "factorio", "game": checked(project.path / "full.tar.gz"), "maps": maps[0], "runs": 1},
        {"name": "vm_exit", "flat": "vmexit.flat"},
        {"name": "phoronix", "tests": ["pts/zip-1.0.0", "pts/broken-1.0.0"]},
    ]
    done = project.play(box.host("box"), workloads=workloads, **{**ONCE, "matrix": TWO_ALIKE})
    values = project.values()
    assert values["factorio large", "tick time, fastest run"] == pytest.approx(3), done.stdout
    assert values["factorio small", "tick time, mean of runs"] == pytest.approx(2)
    assert {(each["minimum_pct"], each["sum_pct"]) for each in project.report()["per_tick"]} == {(0, 0)}
    assert len(list(project.run_dir.glob("plots/*ticks*factorio*.png"))) == 2
    assert 'alt="factorio large on box' in (project.run_dir / "report.html").read_text()
    assert values["full small", "tick time, fastest run"] == pytest.approx(1)
    assert values["vm_exit", "port read in QEMU"] == 15662
    assert [value for (name, _), value in values.items() if name == "phoronix pts/zip-1.0.0"] == [50]
    assert project.gaps().keys() == {"phoronix pts/broken-1.0.0"}
    assert "The test quit" in project.gaps()["phoronix pts/broken-1.0.0"]


@pytest.mark.slow
def test_postgres_runs_as_nobody_for_root_and_as_itself_for_a_user(project, box):
    small = {"use": "postgres", "scale": 1, "seconds": 2, "clients": 4}
    values, _ = measured(project, box, [{"name": "read", **small}, {"name": "write", "mode": "read_write", **small}])
    assert values["read", "transactions"] > values["write", "transactions"]
    assert values["read", "p99 latency"] < values["write", "p99 latency"]
    done = project.play(box.host("box", ansible_user="tester"), workloads=[{"name": "w", **small}], **ONCE, run="again")
    assert done.returncode == 0, done.stdout
    assert box.leftovers("box") == ""


@pytest.mark.slow
def test_a_kernel_compiles_from_the_distributions_source_and_from_a_tarball(project, box):
    small = {"use": "kernel_compile", "size": "small"}
    # A volume: on some engines' overlays a build takes many times as long.
    values, _ = measured(project, box, [{"name": "kernel", **small}], work_dir="/boot")
    assert box.run("box", "find /boot -name 'sidelab*'") == b""
    assert values["kernel", "compile time"] > 5
    # The real tree was unpacked the same way, so one that only notes its builds will do.
    tree = write_tree(project.path / "linux-9.9", {"Makefile": NOTING_MAKEFILE, "scripts/config": "#!/bin/sh"})
    (tree / "scripts/config").chmod(0o755)
    tarball = Path(shutil.make_archive(str(tree), "xztar", project.path, tree.name))
    box.run("box", "rm /usr/src/linux-source-*.tar.xz")
    own = {"name": "own", "tarball": checked(tarball), "repeats": 2, **small}
    done = project.play(box.host("box"), workloads=[own, {**own, "name": "one", "pin": 0}], **ONCE, run="own")
    assert done.returncode == 0, done.stdout
    assert "installs" not in done.stdout
    cpus = int(box.run("box", "nproc"))
    assert box.run("box", "cat /tmp/builds").decode().split() == [f"-j{cpus}", f"-j{cpus}", "-j1", "-j1"]


@pytest.mark.slow
def test_a_host_without_internet_installs_from_the_controllers_files(project, box):
    fetch = "apt-get -qq update && apt-get -qq -d --no-install-recommends install redis-server"
    packed = box.run("box", f"({fetch}) >&2 && cd /var/cache/apt/archives && tar -c *.deb && rm *.deb")
    box.run("box", "rm -rf /etc/apt/sources.list* /var/lib/apt/lists/*")
    with tarfile.open(fileobj=io.BytesIO(packed)) as tar:
        tar.extractall(project.path / "debs", filter="data")
    workloads = [{"name": "redis", "requests": 5000}]
    done = project.play(box.host("box"), workloads=workloads, **ONCE, run="without")
    assert "use sidelab_package_files" in " ".join(done.stdout.split())
    measured(project, box, workloads, package_files="debs")
