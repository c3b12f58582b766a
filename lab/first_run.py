"""`make run`: the main job, and a comparison on an emulated guest if this machine had nothing to compare."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from . import image, site

CHECKOUT = image.LAB.parent
GUEST = "emulated-guest"
PROGRAMS = ("qemu-system-x86_64", "qemu-img", "ssh")


def run(project: Path = CHECKOUT) -> int:
    reports = project / "reports"
    earlier = set(reports.glob("*/run.json"))
    status = _play(project, project)
    new = [header.parent for header in set(reports.glob("*/run.json")) - earlier]
    if status or len(new) != 1 or not _lacks_comparison(new[0]):
        return status
    if not (image.is_built() and all(map(shutil.which, PROGRAMS))):
        print(
            "\nThis machine has nothing to compare without a reboot. `make lab` compares on emulated guests.\n"
            "It needs root to install QEMU and build a disk image. After that, `make run` adds such a guest.\n"
            f"Report: {new[0] / 'report.html'}"
        )
        return 0
    return _add_guest(project, new[0])


def _lacks_comparison(folder: Path) -> bool:
    """Whether the run was this machine alone, and the plan had to leave out every per-process config."""
    if [host.name for host in folder.glob("hosts/*")] != ["localhost"]:
        return False
    plan = json.loads((folder / "hosts/localhost/plan.json").read_text())
    return len(plan["configs"]) == 1 and any("no per-process control" in note for note in plan["notes"])


def _add_guest(project: Path, folder: Path) -> int:
    """Only now: beside the emulator, this machine's own timings would be wrong."""
    print(
        "\nThis machine has nothing to compare without a reboot, so an emulated guest joins the report.\n"
        "Its timings are the emulator's. They show how Sidelab works, and not what any CPU pays.",
        flush=True,
    )
    try:
        with site.running(f"run-{os.getpid()}", [GUEST]) as config:
            settings = {"sidelab_run": folder.name, "ansible_ssh_common_args": f'-F "{config}"'}
            return play_on_guests(project, "emulated.yml", **settings)
    except (OSError, subprocess.CalledProcessError) as error:
        print(f"The guest did not start: {error}\nReport: {folder / 'report.html'}")
        return 0


def play_on_guests(project: Path, inventory: str, **settings: str) -> int:
    """From the lab's folder, as the project's group_vars are for its own hosts."""
    variables = json.dumps({**settings, "sidelab_reports_dir": str(project / "reports")})
    return _play(project, image.LAB, "--inventory", inventory, "--extra-vars", variables)


def _play(project: Path, folder: Path, *options: str) -> int:
    command = ["ansible-playbook", *options, str(project / "run-matrix.yml")]
    environment = {"ANSIBLE_CONFIG": str(project / "ansible.cfg"), **os.environ}
    with subprocess.Popen(command, cwd=folder, env=environment) as playbook:
        try:
            return playbook.wait()
        except KeyboardInterrupt:
            # It has had the same Ctrl-C, and still has things to say.
            return playbook.wait()
