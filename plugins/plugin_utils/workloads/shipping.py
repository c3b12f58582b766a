"""The files that go to a host with a workload."""

import hashlib
import os
import tarfile
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ...module_utils.payload import checksum
from ..common import values
from ..common.errors import InputError
from .workload import Workload

MAX_FILES = 10_000
# The digest is computed for every host's plan, so it reads only a large file's size and start.
_DIGESTED_BYTES = 4 * 2**20


def list_files(folder: Path, skip: str = "") -> dict[str, str]:
    found = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    paths = list(islice(found, MAX_FILES + 1))
    if len(paths) > MAX_FILES:
        raise InputError(
            f"{folder} holds more than {MAX_FILES:,} files. Pack them into an archive", code="too-many-files"
        )
    return {str(path.relative_to(folder)): str(path) for path in sorted(paths) if path != folder / skip}


def find_named_files(paths: object, project: Path) -> dict[str, str]:
    """Map names on the host to files. A file in the project keeps its relative path; any other, its base name."""
    files: dict[str, str] = {}
    for typed in map(values.text, values.items(paths)):
        source = Path(os.path.normpath(project / Path(typed).expanduser()))
        target = source.relative_to(project) if source.is_relative_to(project) else Path(source.name)
        if source.is_dir():
            files |= {str(target / name): path for name, path in list_files(source).items()}
        elif source.is_file():
            files[str(target)] = str(source)
        else:
            raise InputError(
                f"{source} does not exist. Relative paths start where ansible-playbook runs", code="missing-file"
            )
    return files


def compute_digest(files: dict[str, str]) -> str:
    total = hashlib.sha256()
    for name, source in sorted(files.items()):
        try:
            with open(source, "rb") as file:
                total.update(f"{name}\0{os.path.getsize(source)}\0".encode() + file.read(_DIGESTED_BYTES))
        except OSError as error:
            raise InputError(f"{source} cannot be read: {error.strerror}", code="unreadable-file") from None
    return total.hexdigest()[:16]


def is_program(source: str) -> bool:
    with suppress(OSError), open(source, "rb") as file:  # `compute_digest` reports a file that cannot be read
        return file.read(4).startswith((b"#!", b"\x7fELF"))
    return False


def pack(workloads: Iterable[Workload], archive: Path) -> None:
    with tarfile.open(archive, "w", dereference=True) as tar:
        for workload in workloads:
            folder = tarfile.TarInfo(workload.job.key)
            folder.type, folder.mode = tarfile.DIRTYPE, 0o755
            tar.addfile(folder)
            for name, source in workload.files.items():
                tar.add(source, f"{workload.job.key}/{name}", filter=_remove_owner)


def pack_zip(workloads: Iterable[Workload], archive: Path) -> None:
    """Pack the workloads for Windows, whose older versions have no tar."""
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as packed:
        for workload in workloads:
            packed.mkdir(workload.job.key)
            for name, source in workload.files.items():
                packed.write(source, f"{workload.job.key}/{name}")


def pack_flat(paths: Iterable[Path], archive: Path) -> None:
    with tarfile.open(archive, "w", dereference=True) as tar:
        for path in paths:
            tar.add(path, path.name, filter=_remove_owner)


def list_files_to_verify(workloads: Iterable[Workload]) -> dict[str, str]:
    """Return the checksum of each file on the controller that has one."""
    return {
        each.files[name]: wanted
        for each in workloads
        for name, wanted in each.job.checksums.items()
        if name in each.files
    }


def verify(source: str, wanted: str) -> None:
    found = checksum(Path(source), len(wanted))
    if found != wanted:
        raise InputError(
            f"{source} has the checksum {found}, not {wanted}. Get the right file, or correct the checksum",
            code="wrong-checksum",
        )


def _remove_owner(member: tarfile.TarInfo) -> tarfile.TarInfo:
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    # A script may have lost its execute bit when it was copied into the project.
    member.mode = 0o755
    return member
