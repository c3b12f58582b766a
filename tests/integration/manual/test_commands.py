"""Every command in the manual, as it is written there, in one project whose hosts' boots are simulated.

The files that the commands name are ours: the manual's own settings would take hours.
"""

import os
import re
import subprocess

import openpyxl
import pytest
import yaml
from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from support import manual, rack
from support.hosts import write_tree
from support.project import CHECKOUT, TOOLS_FIRST
from support.windows import CONNECTION_ENVIRONMENT, Windows

pytestmark = pytest.mark.slow

# test_installs.py runs these, and `make test-all` is what runs us. No test may install a timer on this machine.
RUN_ELSEWHERE = re.compile(r"^(make (?!setup)|pip install|cd ~|ln -s|sidelab init|sudo )", re.MULTILINE)
BUSY = {"name": "busy", "command": "for n in $(seq $SIDELAB_CPUS); do timeout 2 sha1sum /dev/zero & done; wait"}
# It varies too little to leave a budget of 3% in doubt.
STEADY = {
    "name": "steady",
    "command": "echo took 1000.$(shuf -i 100-999 -n 1)",
    "metrics": [{"name": "time", "unit": "ms", "pattern": "took (.+)"}],
}
NO_SMT = {"cmdline": "nosmt"}
DISK = """CrystalDiskMark 8.0.4 x64 (C) 2007-2021 hiyohiyo
[Read]
  RND    4KiB (Q=  1, T= 1):    {0}.000 MB/s [  12000.0 IOPS] <    80.00 us>

Profile: Default
   Test: 1 GiB (x5) [C: 20% (100/500GiB)]
   Mode: [Admin]
   Time: Measure 5 sec / Interval 5 sec
   Date: 2024/01/01 10:00:{0}
     OS: Windows 11
"""
FLEET_CSV = "pool,host,cpu,workload,config,value,unit\n" + "".join(
    f"{pool},{pool}1,{cpu},{workload},{config},{value},req/s\n"
    for pool, cpu in (("web", "Xeon 6130"), ("db", "EPYC 7302"))
    for workload in ("nginx", "postgres")
    for config, value in (("Stock", 100), ("Stock", 101), ("No SMT", 80), ("No SMT", 81))
)


def settings(**given):
    return yaml.safe_dump({f"sidelab_{name}": value for name, value in given.items()})


def write_workbook(path):
    book = openpyxl.Workbook()
    for row in [("Kernel", "Duration", "Session"), ("old", 10, 1), ("old", 11, 2), ("new", 12, 1), ("new", 13, 2)]:
        book.active.append(row)
    book.save(path)


def readers_own(page, marker, workload=BUSY):
    """The manual's own settings, with a workload that is over in two seconds."""
    (block,) = [text for _, text in manual.blocks(CHECKOUT / page, "yaml") if marker in text]
    # These hosts have no systemd.
    ours = {"sidelab_workloads": [workload], "sidelab_services": [], "sidelab_precision": None}
    return yaml.safe_dump(yaml.safe_load(block) | ours)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    assert main(["init", str(folder)]) == 0
    windows = Windows.install(tmp_path_factory.mktemp("windows") / "win1")
    with rack.running("db1", "db2") as racked:
        hosts = racked.hosts("db1", "db2")
        for name in hosts:
            racked.install_default_kernel(name, "6.1.0-9-amd64", newer="6.12.1-amd64")
        racks = {f"rack{number}": {"hosts": {f"db{number}": None}} for number in (1, 2)}
        quick = {
            "rounds": 2,
            "settle": 0,
            "warmup": 0,
            "repeats": 1,
            "reboot_ok": True,
            "pool": "db",
            "desired": NO_SMT,
        }
        write_tree(
            folder,
            {
                "inventory/hosts.yml": yaml.safe_dump({"fleet": {"hosts": hosts}, **racks}),
                "production.yml": yaml.safe_dump({"db": {"hosts": hosts, "vars": {"sidelab_reboot_ok": True}}}),
                "group_vars/fleet.yml": settings(**quick, matrix=[rack.OFF, rack.ON], workloads=rack.workload("true")),
                "windows.yml": yaml.safe_dump({"fleet": {"hosts": {"win1": windows.inventory()}}}),
                "smt.yml": readers_own("README.md", "sidelab_run: smt"),
                "kernel.yml": readers_own("README.md", "sidelab_run: kernel", STEADY),
                # Nothing here may need a boot: this one runs on the machine itself.
                "pc.yml": settings(matrix=[{"name": "Stock"}], rounds=1, workloads=rack.workload("true")),
                "fleet.csv": FLEET_CSV,
                **{f"before/{speed}.txt": DISK.format(speed) for speed in (50, 51)},
                **{f"after/{speed}.txt": DISK.format(speed) for speed in (40, 41)},
                # The README's commands are for a checkout that has been set up.
                "Makefile": "setup:\n",
                ".venv/bin/activate": "",
            },
        )
        write_workbook(folder / "results.xlsx")
        for name in ("november", "december"):
            run(f"ansible-playbook run-matrix.yml -e sidelab_run={name} -e sidelab_rounds=1", folder)
        yield folder
    windows.power_off()


def run(script, folder, **env):
    env = {name: value for name, value in os.environ.items() if name != "ANSIBLE_CONFIG"} | env
    env["PATH"] = TOOLS_FIRST
    # The gate's 4, for "cannot tell", is an answer too.
    script = re.sub(r"^(sidelab gate [^#\n]+)", r"\1 || [ $? = 4 ] ", script, flags=re.MULTILINE)
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=folder,
        env=env,
        input="a password\n" * 2,
        capture_output=True,
        text=True,
        check=False,
        start_new_session=True,
    )
    assert done.returncode == 0, f"{script}\n{done.stdout}\n{done.stderr}"


@pytest.mark.parametrize(
    "page",
    [page for page in manual.PAGES if any(manual.blocks(page, "sh"))],
    ids=lambda page: str(page.relative_to(CHECKOUT)),
)
def test_a_pages_commands_run_as_written(folder, page):
    """The README comes first, and later pages read its runs."""
    windows = {"ANSIBLE_INVENTORY": "windows.yml", **CONNECTION_ENVIRONMENT}
    for _, block in manual.blocks(page, "sh"):
        if not RUN_ELSEWHERE.search(block):
            run(block, CHECKOUT if page.stem == "contributing" else folder, **(windows if "win1" in block else {}))
