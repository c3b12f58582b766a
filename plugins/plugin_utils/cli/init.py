"""Write a starting project: this machine as its inventory, the settings, and the examples."""

import argparse
import shlex
from pathlib import Path

from ..common.errors import InputError
from ..common.text import some

STARTER = Path(__file__).with_name("starter")
COLLECTION = Path(__file__).resolve().parents[3]
# Ansible looks for group_vars next to the inventory and the playbook. Our playbooks are in the collection,
# so the inventory needs a link.
LINK, LINK_TARGET = Path("inventory/group_vars"), Path("../group_vars")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path(), metavar="DIR", help="where (default: here)")


def run(arguments: argparse.Namespace) -> None:
    folder = arguments.folder
    files = _read_files(STARTER, STARTER) | _read_files(COLLECTION / "examples", COLLECTION)
    if in_the_way := [str(name) for name in (*files, LINK) if _is_taken(folder, name, files.get(name))]:
        raise InputError(
            f"{folder.resolve()} already has {some(in_the_way)}, and nothing was written. "
            "Name a new folder: sidelab init DIR",
            code="file-exists",
        )
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    if not (folder / LINK).is_symlink():
        (folder / LINK).symlink_to(LINK_TARGET, target_is_directory=True)
    going_there = "" if folder.resolve() == Path.cwd() else f"  cd {shlex.quote(str(folder))}\n"
    print(
        f"Wrote a project in {folder.resolve()}. To measure this machine, with no root and no reboot:\n\n"
        f"{going_there}  ansible-playbook run-matrix.yml\n\n"
        "Your hosts go into inventory/hosts.yml, and settings into group_vars/fleet.yml."
    )


def _read_files(tree: Path, root: Path) -> dict[Path, bytes]:
    return {path.relative_to(root): path.read_bytes() for path in sorted(tree.rglob("*")) if path.is_file()}


def _is_taken(folder: Path, name: Path, content: bytes | None) -> bool:
    """Tell whether a path is in the way. An unchanged file from an earlier `init` is not."""
    path = folder / name
    if path.is_symlink():
        return (name, path.readlink()) != (LINK, LINK_TARGET)
    if any(parent.exists() and not parent.is_dir() for parent in path.parents):
        return True
    return path.exists() and (not path.is_file() or path.read_bytes() != content)
