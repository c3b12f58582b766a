"""All that a plan must know of a host, read without changing anything."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

from . import locks, packages, tuning
from .bootloaders import detect, one_shot
from .firmware import dmi, sysfs
from .observe import guests, machine, microcode, services, state, storage
from .runner import needs
from .runner.job import Job


def take(
    with_boot: bool,
    work_dir: str,
    jobs: Sequence[Job],
    login_uid: int | None,
    units: Sequence[str] = (),
    lock_dir: str = locks.FOLDER,
) -> dict[str, Any]:
    boot = _for_rebooting(work_dir, units) if with_boot else {}
    lock_folder = locks.folder_for(lock_dir, work_dir)
    described = machine.describe()
    family = packages.family_of(described["system_ids"])
    found = {job.name: needs.of(job, work_dir, login_uid, family) for job in jobs}
    return {
        "machine": described,
        "state": state.running_state(),
        "boot": {"loader": detect.loader_name(), "touched": one_shot.touched(), **boot},
        **({"microcode": microcode.describe()} if with_boot else {}),
        "tuning": {"governors": tuning.offered_governors(), "touched": tuning.touched()},
        "unmet_needs": {name: each["unmet"] for name, each in found.items()},
        "installable": {name: each["missing"] for name, each in found.items() if each["missing"]},
        "root_has_files": os.path.exists(os.path.join(os.path.expanduser(work_dir), "sidelab-0")),
        "locks": {"folder": lock_folder, "held": locks.held(lock_folder)},
    }


def _for_rebooting(work_dir: str, units: Sequence[str]) -> dict[str, Any]:
    return {
        **one_shot.inspect(),
        "work_dir_lasts": storage.outlasts_a_boot(work_dir),
        "services": services.describe(units),
        "guests": guests.running(),
        "identity": dmi.identity(sysfs()),
    }
