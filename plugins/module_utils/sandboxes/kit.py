"""The folder that a sandbox mounts: the workload's files, the runner, and this host's Python and shell.

The programs come with their libraries and their loader. So they run in any image, even one that has nothing else.
"""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterable
from importlib import resources
from pathlib import Path
from typing import Any

from ..launcher import PACKAGE
from ..observe import commands

# In a workload's folder: all that its sandbox is made from.
HOME = ".sandbox"
# Where a sandbox sees the kit.
MOUNT = "/run/sidelab"
_UNUSED = shutil.ignore_patterns(
    *("site-packages", "dist-packages", "test", "idlelib", "tkinter", "ensurepip", "lib2to3", "pydoc_data"),
    *("config-*", "_test*", "_tkinter*", "*.opt-?.pyc"),
)
_START = f"""import os, sys
sys.path.insert(0, os.path.dirname(__file__))
from {PACKAGE}.sandboxes import agent
if sys.argv[1:]:
    agent.main(sys.argv[1])
"""


def locate(folder: Path) -> Path:
    return folder / HOME / "kit"


def build_command(program: str, kit: str = MOUNT) -> list[str]:
    """Return the words that start the kit's `python` or `sh`."""
    return [f"{kit}/libraries/loader", "--library-path", f"{kit}/libraries", f"{kit}/bin/{program}"]


def build_agent_command(kit: str = MOUNT) -> list[str]:
    return [*build_command("python", kit), "-IS", "-X", "utf8", f"{kit}/start.py"]


def build(folder: Path, leave_out: str | None) -> None:
    """Make the kit for a workload's folder. `leave_out` names the file there that holds the sandbox's own image."""
    kit = locate(folder)

    def is_left_out(parent: str, names: list[str]) -> list[str]:
        return [name for name in names if Path(parent, name) in (folder / HOME, folder / (leave_out or HOME))]

    shutil.copytree(folder, kit / "files", copy_function=os.link, ignore=is_left_out)
    _copy_programs(kit)
    _copy_sources(resources.files(__name__.rsplit(".", 2)[0]), kit / PACKAGE)
    (kit / "start.py").write_text(_START)
    (kit / "bin/python3").write_text(f'#!/bin/sh\nexec {" ".join(build_command("python"))} "$@"\n')
    # This shows that the copy works, and compiles the runner once for all trials.
    commands.read_output(*build_agent_command(str(kit)))
    # An image may name any user. The folder above stays private.
    for path in [kit, *kit.rglob("*")]:
        path.chmod(0o755)


def list_libraries(programs: Iterable[Path]) -> list[Path]:
    """Return the shared libraries that these files load, with their loader. Scripts and static programs have none."""
    listed = subprocess.run(["ldd", *map(str, programs)], stdin=subprocess.DEVNULL, capture_output=True, check=False)
    return [Path(path) for path in sorted(set(re.findall(r"\s(/.+) \(0x", os.fsdecode(listed.stdout))))]


def _copy_programs(kit: Path) -> None:
    standard = Path(os.__file__).parent
    # Python finds its standard library from the place of its program.
    copied = kit.joinpath(*standard.parts[-2:])
    shutil.copytree(standard, copied, ignore=_UNUSED, ignore_dangling_symlinks=True)
    programs = {"python": Path(sys.executable).resolve(), "sh": Path("/bin/sh")}
    extensions = [standard / path.relative_to(copied) for path in copied.glob("lib-dynload/*.so")]
    libraries = list_libraries([*programs.values(), *extensions])
    # Before version 2.34, glibc loads this one by name to look up a user.
    libraries += [found for each in {path.parent for path in libraries} for found in each.glob("libnss_files.so.2")]
    targets = {f"bin/{name}": path for name, path in programs.items()}
    targets |= {f"libraries/{'loader' if path.name.startswith('ld-') else path.name}": path for path in libraries}
    for name, source in targets.items():
        (kit / name).parent.mkdir(exist_ok=True)
        shutil.copy(source, kit / name)


def _copy_sources(package: Any, target: Path) -> None:
    """Copy a package, which may be in a folder or in the archive of an Ansible module."""
    target.mkdir()
    for entry in package.iterdir():
        if entry.name.endswith(".py"):
            (target / entry.name).write_bytes(entry.read_bytes())
        elif entry.is_dir() and entry.name != "__pycache__":
            _copy_sources(entry, target / entry.name)
