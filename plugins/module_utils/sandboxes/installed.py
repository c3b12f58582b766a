"""The files of the host's installed packages, from which a guest's system is made. Nothing is downloaded."""

from __future__ import annotations

import os
import re
import subprocess
from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from ..observe import commands


def list_files_needed(paths: Collection[Path]) -> list[Path]:
    """List the files of the packages that own these paths, and of all that those depend on."""
    real = {os.path.realpath(path) for path in paths}
    # A package may know /usr/bin/cat as /bin/cat.
    spellings = sorted({*map(str, paths), *real, *(path.removeprefix("/usr") for path in real)})
    return [Path(line) for line in (*_ask_dpkg(spellings), *_ask_rpm(spellings)) if line.startswith("/")]


def _ask_dpkg(paths: list[str]) -> list[str]:
    owners = (line.partition(": /")[0] for line in _query("dpkg-query", ["--search"], paths))
    waiting = [name.partition(":")[0] for line in owners if "diversion " not in line for name in line.split(", ")]
    # By name or virtual name, the installed packages. By package, its dependencies, each with its alternatives.
    providers: dict[str, list[str]] = defaultdict(list)
    depends = {}
    fields = "${db:Status-Status}\t${binary:Package}\t${Package}, ${Provides}\t${Pre-Depends}, ${Depends}\n"
    for line in _query("dpkg-query", ["--show"], [f"--showformat={fields}"]):
        status, package, names, needed = line.split("\t")
        if status == "installed":
            depends[package] = [_parse_names(each) for each in needed.split(",")]
            for name in _parse_names(names):
                providers[name].append(package)
    found: set[str] = set()
    while waiting:
        for package in set(providers[waiting.pop()]) - found:
            found.add(package)
            waiting += (next((name for name in choices if providers[name]), "") for choices in depends[package])
    return _query("dpkg-query", ["--listfiles"], found)


def _parse_names(field: str) -> list[str]:
    return re.findall(r"(?:^|[,|])\s*([a-z0-9][a-z0-9+.-]*)", field)


def _ask_rpm(paths: list[str]) -> list[str]:
    def name_packages(option: str, subjects: Iterable[str]) -> set[str]:
        # It also prints a sentence for each subject that it does not know.
        lines = _query("rpm", ["--query", "--queryformat=package:%{NAME}\n", option], subjects)
        return {line.removeprefix("package:") for line in lines if line.startswith("package:")}

    found: set[str] = set()
    new = name_packages("--file", paths)
    while new:
        found |= new
        required = _query("rpm", ["--query", "--queryformat=[%{REQUIRENAME}\n]"], new)
        new = name_packages("--whatprovides", set(required)) - found
    return _query("rpm", ["--query", "--list"], found)


def _query(program: str, options: list[str], subjects: Iterable[str]) -> list[str]:
    """Return a package tool's lines. Its status is ignored, as it fails if any one subject is unknown."""
    path, asked = commands.find(program), sorted(subjects)
    if not (path and asked):
        return []
    done = subprocess.run(
        [path, *options, *asked],
        env={**os.environ, "LC_ALL": "C"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    return os.fsdecode(done.stdout).splitlines()
