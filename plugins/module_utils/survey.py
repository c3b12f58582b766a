"""All that a plan must know of a host, read without changing anything."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING

from . import locks, packages, run_time, tuning
from .bootloaders import detect, one_shot
from .firmware import dmi, sysfs
from .journal import Journal
from .observe import guests, kernel_log, machine, microcode, services, state, storage
from .permanent import record
from .runner import needs, profiling
from .runner.job import Job

if TYPE_CHECKING:
    from .records.locks import Locks
    from .records.survey import RebootFacts, Survey

# These must survive a reboot: they hold the journal, the watchdog, and the files that keep services off.
MUST_LAST = ("/etc", "/var/lib")


def take(
    with_boot: bool,
    work_dir: str,
    jobs: Sequence[Job],
    login_uid: int | None,
    units: Sequence[str] = (),
    lock_dir: str = locks.FOLDER,
) -> Survey:
    boot: RebootFacts = _for_rebooting(work_dir, units) if with_boot else {}
    described = machine.describe()
    family = packages.find_family(described["system_ids"])
    found = {job.name: needs.check_needs(job, work_dir, login_uid, family) for job in jobs}
    running = state.running_state()
    log = kernel_log.read_whole() if with_boot else ""
    if kernel_log.is_whole(log):
        running["kernel_log"] = kernel_log.summarise(log)
    taken: Survey = {
        "machine": described,
        "state": running,
        # Containers share their host's boot id, and not its processes.
        "instance": f"{state.boot_id()} {_process_space()}",
        "boot": {"loader": detect.loader_name(), "touched": one_shot.touched(), "applied": record.exists(), **boot},
        "tuning": {"governors": tuning.offered_governors()},
        "left_switched": run_time.list_touched(),
        "unmet_needs": {name: each["unmet"] for name, each in found.items()},
        "installable": {name: each["missing"] for name, each in found.items() if each["missing"]},
        "root_has_files": os.path.exists(os.path.join(os.path.expanduser(work_dir), "sidelab-0")),
        "locks": find_locks(lock_dir, work_dir, with_boot),
    }
    if with_boot:
        taken["microcode"] = microcode.describe(log=log)
    if starts := {name: each["docker_starts"] for name, each in found.items() if "docker_starts" in each}:
        taken["docker_starts"] = starts
    if images := {name: each["image"] for name, each in found.items() if "image" in each}:
        taken["images"] = images
    if any(job.profile for job in jobs):
        taken["perf"] = profiling.check_access()
    return taken


def find_locks(lock_dir: str, work_dir: str, with_boot: bool) -> Locks:
    """Return the `folder` for our lock, and the locks `held`. A run with other settings may use another folder."""
    lasting = locks.folder_for(lock_dir, work_dir, storage.outlasts_a_boot(lock_dir))
    usual = locks.folder_for(lock_dir, work_dir)
    folders = sorted({usual, lasting, *map(os.path.dirname, Journal().lease_lines()[2:3])})
    held = [lock for folder in folders for lock in locks.held(folder)]
    return {"folder": lasting if with_boot else usual, "held": held}


def _for_rebooting(work_dir: str, units: Sequence[str]) -> RebootFacts:
    return {
        **one_shot.inspect(),
        "work_dir_lasts": storage.outlasts_a_boot(work_dir),
        "not_lasting": [folder for folder in MUST_LAST if not _keeps_changes(folder)],
        "services": services.describe(units),
        "guests": guests.running(),
        "identity": dmi.identity(sysfs()),
    }


def _keeps_changes(folder: str) -> bool:
    return storage.outlasts_a_boot(folder) and not os.statvfs(folder).f_flag & os.ST_RDONLY


def _process_space() -> str:
    return os.readlink("/proc/self/ns/pid") if os.path.exists("/proc/self/ns/pid") else ""
