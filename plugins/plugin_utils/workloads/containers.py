"""The key `container`, which runs a workload in the user's image, and the proof of what held inside."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from ...module_utils.records.measured import InsideState, WorkloadRecord
from ...module_utils.records.state import State
from ...module_utils.runner.speculation import RESTRICTED
from ...module_utils.sandboxes.engines import ENGINES
from ..common import values
from ..common.errors import InputError, located
from . import needs, parameters, shipping
from .parameters import Parameter
from .workload import Workload

KEY = "container"
KEYS = ("image", "archive", "engine", "options")
# For the copy of the host's Python.
KIT_MIB = 100
# Sidelab sets these itself, or they would cut it off from the container.
_OWN_OPTIONS = re.compile(
    r"-[dit]+|--(detach|tty|interactive|name|entrypoint|rm|restart|pull|log-driver|health-cmd)(=.*)?"
)
_ARCHIVE = "container_archive"


def put_in_container(workload: Workload, typed: object, project: Path) -> Workload:
    """Return the workload with its container. What it needs is then the image's matter, and not the host's."""
    with located(KEY):
        given = values.mapping(typed if isinstance(typed, dict) else {"image": typed}, KEYS)
        if ("image" in given) == ("archive" in given):
            raise InputError(
                "give either an image that the host has, or an archive from docker save", code="conflicting-keys"
            )
        with located("options"):
            options = _parse_options(given.get("options"))
        declared = {_ARCHIVE: Parameter("file")} if "archive" in given else {}
        sent = parameters.settle(declared, {_ARCHIVE: given.get("archive")}, project)
        job, files = workload.job, workload.files | sent.files
        # The load generator must reach the service.
        if job.load_from and not any(option.startswith("--net") for option in options):
            options.append("--network=host")
        sandbox = {
            "kind": KEY,
            "image": _parse_image(given["image"]) if "image" in given else None,
            "archive": sent.env.get(parameters.name_variable(_ARCHIVE)),
            "engine": values.choice(given["engine"], ENGINES, "engine") if "engine" in given else None,
            "options": options,
            "needs": job.needs,
            "unprivileged": job.unprivileged,
        }
    job = replace(
        job,
        sandbox=sandbox,
        needs=needs.merge([{"space_mib": KIT_MIB}]),
        unprivileged=False,
        downloads=job.downloads | sent.downloads,
        checksums=job.checksums | sent.checksums,
        runs_own_programs=True,
        profile="",
    )
    return replace(workload, job=job, files=files, files_digest=shipping.compute_digest(files))


def _parse_image(typed: object) -> str:
    name = values.text(typed).strip()
    if not re.fullmatch(r"\w[\w.:/@-]*", name, re.ASCII) or name.endswith((".tar", ".tar.gz", ".tgz", ".tar.xz")):
        raise InputError(
            f"'{name}' is not an image's name, such as shop:1.4. For a file, write {{archive: FILE}}", code="bad-image"
        )
    return name


def _parse_options(typed: object) -> list[str]:
    try:
        lines = [typed] if isinstance(typed, str) else values.items(typed)
        words = [word for line in lines for word in shlex.split(str(line))]
    except ValueError:
        raise InputError("it has a quote that is not closed", code="bad-option") from None
    if taken := next(filter(_OWN_OPTIONS.fullmatch, words), None):
        raise InputError(f"Sidelab starts and removes the container itself. Leave {taken} out", code="bad-option")
    if words and not words[0].startswith("-"):
        raise InputError("give only options of docker run, such as --cpus=2", code="bad-option")
    return words


def prove(record: WorkloadRecord, host: State, per_process: Sequence[str]) -> str | None:
    """Return why a workload's container was not in the config that the host was proven to be in, or None."""
    if "inside" not in record or record["inside"]["kind"] != KEY:
        return None
    return next(_list_mismatches(record["inside"]["state"], host, per_process), None)


def _list_mismatches(inside: InsideState, host: State, per_process: Sequence[str]) -> Iterator[str]:
    if inside["boot_id"] != host["boot_id"]:
        yield "ran in a container that is not on the host's own kernel. Use a local engine, with runc or crun"
        return
    for control, restricted in RESTRICTED.items():
        found = inside["per_process"].get(control)
        if control not in per_process:
            # Before Linux 5.16 that is how containers run, and so it is what the config costs them.
            if found != host["per_process"].get(control) and "force" not in (found or ""):
                yield f"has {control} '{found}' in its container, which the config did not ask for"
        elif "force" in (found or ""):
            yield (
                f"has {control} forced on in its container, in every config, so there is nothing to compare. "
                "Add --security-opt=seccomp=unconfined to the container's options"
            )
        elif found != restricted:
            yield f"has {control} '{found}' in its container, not '{restricted}'"
