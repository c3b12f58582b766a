"""Parses `sidelab_workloads`."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ...module_utils.runner.job import Job
from ..common import values
from ..common.errors import InputError, located
from ..common.systems import LINUX, WINDOWS
from . import (
    artifacts,
    containers,
    definition,
    guests,
    needs,
    own_command,
    parameters,
    servers,
    shipping,
    slo,
    surroundings,
    variables,
)
from .definition import COMMON_KEYS, Definition
from .workload import Workload

MAX_WORKLOADS = 100


@dataclass(frozen=True)
class Context:
    """The run's settings that a workload uses unless it has its own."""

    project: Path
    # Where a user's command runs if it brings no files and names no folder.
    home: str
    warmup: int | None
    repeats: int | None
    timeout_s: float
    pin: list[int] = field(default_factory=list)
    background: dict[str, Any] | None = None
    system: str = LINUX
    # As in Job.
    profile: str = ""


def parse(typed: object, context: Context) -> list[Workload]:
    workloads: list[Workload] = []
    for number, entry in enumerate(values.items(typed)[: MAX_WORKLOADS + 1], 1):
        given = values.mapping(entry) if isinstance(entry, dict) else {"name": values.text(entry)}
        label = given.get("name")
        with located(f"workload '{label}'" if isinstance(label, str) else f"workload {number}"):
            _check_variables(given)
            found, chdir = _find_definition(given, context)
            if guests.is_guest_entry(given, context.project) and found.steps:
                workloads += _parse_guest(given, found, context)
                continue
            for name, each in _expand(given, found)[: MAX_WORKLOADS + 1 - len(workloads)]:
                workloads.append(_make_workload(name, len(workloads) + 1, each, found, chdir, context))
    if not 1 <= len(workloads) <= MAX_WORKLOADS:
        raise InputError(
            f"list 1 to {MAX_WORKLOADS} workloads, such as: {', '.join(definition.list_folders(context.project))}",
            code="workload-count",
        )
    values.require_distinct((workload.name for workload in workloads), "workload")
    return workloads


def _parse_guest(given: dict[str, Any], found: Definition, context: Context) -> list[Workload]:
    declared = dict(found.parameters)
    entries = guests.list_inner_entries(given, declared.pop(guests.INNER).default, context.project)
    first = _make_workload(values.name(given["name"]), 0, given, replace(found, parameters=declared), None, context)
    counts: dict[str, Any] = {key: getattr(first.job, key) for key in ("warmup", "repeats") if key in given}
    inside = replace(
        context, home=".", timeout_s=first.job.timeout_s, pin=first.job.pin, background=first.job.background, **counts
    )
    return guests.put_in_guest(first, parse(entries, inside) if entries else [])


def _check_variables(given: dict[str, Any]) -> None:
    """Check `env` first. A typo there can turn a secret into a key, which the unknown-key error would quote."""
    for key in ("env", "secret_env"):
        with located(key):
            variables.parse(given.get(key, {}))
    if any("=" in key for key in given):
        raise InputError(
            'one of its keys holds "=". Write variables as env: {NAME: "value"}, or under secret_env',
            code="misplaced-variable",
        )


def _runs_own_programs(steps: dict[str, str], files: dict[str, str], chdir: str | None) -> bool:
    """Return whether a workload brings, builds or names a program in its own folder."""
    text = "\n".join(steps.values())
    if chdir and "SIDELAB_DIR" not in text:
        return False
    named = re.search(r"(?<![\w.])\./|SIDELAB_DIR", text)
    return bool(named) or "prepare" in steps or any(map(shipping.is_program, files.values()))


def _find_definition(given: dict[str, Any], context: Context) -> tuple[Definition, str | None]:
    if "name" not in given:
        raise InputError("it has no name. Add one, such as name: checkout", code="missing-name")
    name = values.name(given["name"])
    # A bare name must be a definition's; with other keys it is more likely a command gone wrong.
    defined = "use" in given or name in definition.list_folders(context.project) or {*given} <= {*COMMON_KEYS, slo.KEY}
    if "command" in given or not defined:
        _check_keys(given, own_command.KEYS)
        # A container starts in its image's own folder.
        home = "." if containers.KEY in given else context.home
        return own_command.define(given, context.project, home, context.system)
    folder = definition.find(values.text(given.get("use", name)), context.project)
    found = definition.load(folder, context.system)
    if folder.parent == definition.BUILT_IN and given.keys() & {"load_from", slo.KEY}:
        found = servers.split(folder.name, found, slo.KEY in given, "load_from" in given)
    _check_keys(given, ["use", *found.parameters, *found.other_parameters])
    if context.system not in found.systems:
        # Its parameters are the other system's, and may mean nothing here.
        return replace(found, steps={}, parameters={}, each=None, files={}), None
    return found, None


def _check_keys(given: dict[str, Any], own: Iterable[str]) -> None:
    known = [*COMMON_KEYS, containers.KEY, slo.KEY, *own]
    for parent, keys in ((containers.KEY, containers.KEYS), (slo.KEY, slo.KEYS)):
        if parent in given and (key := next((key for key in keys if key in given and key not in known), None)):
            example = f"{key}: ..." if key == keys[0] else f"{keys[0]}: ..., {key}: ..."
            raise InputError(f"'{key}' belongs inside {parent}. Write {parent}: {{{example}}}", code="misplaced-key")
    values.mapping(given, known)


def _asks_for(key: str, given: dict[str, Any], found: Definition) -> bool:
    """Return whether an entry uses `slo` or `container`. A definition's own parameter of that name comes first."""
    return key in given and key not in (*found.parameters, *found.other_parameters)


def _expand(given: dict[str, Any], found: Definition) -> list[tuple[str, dict[str, Any]]]:
    """Return one entry for each item of the parameter that the definition names in `each`."""
    name = values.name(given["name"])
    if found.each is None:
        return [(name, given)]
    items = values.items(given.get(found.each)) or values.items(found.parameters[found.each].default)
    several = [(values.name(f"{name} {parameters.make_label(item)}"), {**given, found.each: item}) for item in items]
    return several or [(name, {**given, found.each: None})]


def _make_workload(
    name: str, number: int, given: dict[str, Any], found: Definition, chdir: str | None, context: Context
) -> Workload:
    settled = parameters.settle(found.parameters, given, context.project, context.system)
    files = found.files | settled.files
    entry = values.name(given["name"])
    with located("artifacts"):
        patterns = artifacts.parse(given.get("artifacts", found.artifacts))
    limit, metrics = None, found.metrics
    if _asks_for(slo.KEY, given, found):
        with located(slo.KEY):
            limit, metrics = slo.parse(given[slo.KEY], found)
        found = replace(found, repeats=1)
    job = Job(
        name=name,
        key=f"{number}-{re.sub(r'[^A-Za-z0-9]+', '-', name)[:40]}",
        steps=found.steps,
        needs=needs.merge([found.needs, *settled.needs]),
        env=settled.env | variables.conceal(variables.parse(given.get("env", {}))),
        chdir=chdir,
        keep_output=found.parser != "timed",
        secret_names=sorted({*given.get("secret_env", {}), *([servers.PASSWORD_VARIABLE] if found.client else [])}),
        client=found.client,
        slo=limit,
        entry=None if entry == name else entry,
        unprivileged=found.unprivileged,
        downloads=settled.downloads,
        checksums=settled.checksums,
        runs_own_programs=_runs_own_programs(found.steps, files, chdir),
        artifacts=patterns,
        profile=context.profile,
        **_parse_counts(given, context, found),
        **_parse_surroundings(given, context),
    )
    if job.load_from and "before" in job.steps:
        raise InputError(
            "'before' runs between the repeats, which load_from moves to another host. Use setup",
            code="before-with-load-from",
        )
    with located("optional"):
        optional = values.boolean(given.get("optional", found.optional))
    in_container = _asks_for(containers.KEY, given, found)
    if lacking := _explain_unsupported(job, context.system, in_container):
        job, optional = replace(job, needs={"programs": [], "unmet": [lacking]}, user=None, load_from=None), True
    elif context.system == WINDOWS:
        job = replace(job, background=surroundings.translate_for_windows(job.background))
    made = Workload(job, found.parser, metrics, found.control, files, shipping.compute_digest(files), optional)
    if in_container and not lacking:
        return containers.put_in_container(made, given[containers.KEY], context.project)
    return made


def _explain_unsupported(job: Job, system: str, in_container: bool) -> str | None:
    """Say why a system cannot run a workload. The plan then skips it, so one list can serve both systems."""
    if "run" not in job.steps:
        return f"it has no steps for {system.title()}"
    asked = [key for key in ("user", "load_from", slo.KEY) if getattr(job, key)]
    if in_container:
        asked.append(containers.KEY)
    return f"{asked[0]} does not work on Windows" if asked and system == WINDOWS else None


def _parse_counts(given: dict[str, Any], context: Context, found: Definition) -> dict[str, Any]:
    usual_warmup = found.warmup if context.warmup is None else context.warmup
    with located("warmup"):
        warmup = values.integer(given.get("warmup", usual_warmup), 0, definition.MAX_REPEATS)
    with located("repeats"):
        repeats = values.integer(given.get("repeats", context.repeats or found.repeats), 1, definition.MAX_REPEATS)
    with located("timeout"):
        timeout_s = values.seconds(given.get("timeout", context.timeout_s))
    return {"warmup": warmup, "repeats": repeats, "timeout_s": timeout_s}


def _parse_surroundings(given: dict[str, Any], context: Context) -> dict[str, Any]:
    parsers = {
        "pin": surroundings.parse_pin,
        "background": surroundings.parse_background,
        "user": values.name,
        "load_from": values.name,
    }
    found: dict[str, Any] = {"pin": context.pin, "background": context.background}
    for key in parsers.keys() & given.keys():
        with located(key):
            found[key] = parsers[key](given[key])
    return found
