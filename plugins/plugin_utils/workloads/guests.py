"""The workload `vm`. One entry gives a workload for the guest's exits and boot, and one for each that runs inside."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..common import values
from ..common.errors import InputError, located
from . import definition, needs
from .containers import KEY as CONTAINER
from .parameters import name_variable
from .workload import Workload

KIND = "guest"
# The parameter with the workloads that run inside.
INNER = "workloads"
_FOLDER = definition.BUILT_IN / "vm"
# These act on the host, or would need a network.
_NOT_INSIDE = (CONTAINER, "user", "pin", "background", "load_from")


def is_guest_entry(given: dict[str, Any], project: Path) -> bool:
    name = str(given.get("use", given.get("name"))).strip().lower()
    return "command" not in given and definition.list_folders(project).get(name) == _FOLDER


def list_inner_entries(given: dict[str, Any], default: object, project: Path) -> list[Any]:
    """Check an entry of `vm`, and return the entries that run inside its guest."""
    if CONTAINER in given:
        raise InputError(f"a guest cannot run in a container. Leave {CONTAINER} out", code="conflicting-keys")
    if "load_from" in given:
        raise InputError("a guest has no network. Leave load_from out", code="conflicting-keys")
    if given.get("image") and (built := [key for key in ("kernel", "cmdline") if given.get(key)]):
        raise InputError(f"an image boots its own kernel and options. Leave {built[0]} out", code="conflicting-keys")
    with located(INNER):
        entries = values.items(default if given.get(INNER) is None else given[INNER])
        for entry in (each if isinstance(each, dict) else {"name": each} for each in entries):
            if is_guest_entry(entry, project):
                raise InputError("a guest cannot run another guest. Leave vm out", code="not-in-a-guest")
            if outside := [key for key in _NOT_INSIDE if key in entry]:
                advice = "Leave it out" if outside[0] in (CONTAINER, "load_from") else "Move it to the guest's entry"
                raise InputError(f"{outside[0]} does not work inside a guest. {advice}", code="not-in-a-guest")
    return entries


def put_in_guest(first: Workload, inner: Sequence[Workload]) -> list[Workload]:
    """Return the entry's workloads. `first` is that of the definition, whose needs are those of the host."""
    key = _make_key(first.name)
    env = first.job.env
    shared: dict[str, Any] = {"kind": KIND, "first_key": key}
    shared |= {name: env[name_variable(name)] for name in ("image", "kernel", "cmdline")}
    shared |= {name: int(env[name_variable(name)]) for name in ("cpus", "memory_mib", "disk_mib")}
    own = shared | {"needs": needs.merge([]), "unprivileged": False}
    first = replace(first, job=replace(first.job, key=key, sandbox=own, runs_own_programs=True, profile=""))
    return [first, *(_move_inside(each, first, shared) for each in inner)]


def _make_key(name: str) -> str:
    """Name a folder without the workload's number. The others hold the first one's, so that must never change."""
    return f"guest-{hashlib.sha256(name.encode()).hexdigest()[:12]}"


def _move_inside(workload: Workload, first: Workload, shared: dict[str, Any]) -> Workload:
    job, name = workload.job, values.name(f"{first.name} {workload.name}")
    # A built guest takes its programs from the host. An image has its own.
    from_host = {"space_mib": job.needs.get("space_mib", 0)} if shared["image"] else job.needs
    job = replace(
        job,
        name=name,
        key=_make_key(name),
        entry=f"{first.name} {job.entry or job.name}",
        sandbox=shared | {"needs": job.needs, "unprivileged": job.unprivileged},
        needs=job.needs if "unmet" in job.needs else needs.merge([first.job.needs, from_host]),
        unprivileged=False,
        user=first.job.user,
        runs_own_programs=True,
        profile="",
    )
    # A host's mitigations can slow a guest that never enters its own kernel, so nothing here is a control.
    return replace(workload, job=job, control=False, optional=workload.optional or first.optional)
