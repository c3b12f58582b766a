"""List the workloads, with their parameters, needs and metrics."""

import argparse
import json
import textwrap
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..common.systems import LINUX, WINDOWS
from ..common.text import one_line
from ..workloads import definition
from ..workloads.definition import Definition

WIDTH = 110


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("names", nargs="*", metavar="WORKLOAD", help="a name or a folder (default: all, yours too)")
    parser.add_argument("--windows", action="store_true", help="as Windows hosts have them")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> None:
    project = Path.cwd()
    folders = [definition.find(name, project) for name in arguments.names] or definition.list_folders(project).values()
    found = {folder.name: definition.load(folder, WINDOWS if arguments.windows else LINUX) for folder in folders}
    if arguments.json:
        print(json.dumps({name: _describe_for_json(each) for name, each in found.items()}, indent=2, default=str))
    else:
        print("\n\n".join("\n".join(_describe_workload(name, each)) for name, each in found.items()))


def _describe_for_json(found: Definition) -> dict[str, Any]:
    shown = ("description", "parameters", "each", "needs", "metrics", "warmup", "repeats", "optional", "systems")
    return {key: value for key, value in asdict(found).items() if key in shown}


def _describe_workload(name: str, found: Definition) -> Iterator[str]:
    yield from _wrap(f"{name}: {found.description}" if found.description else name, "")
    for key, parameter in found.parameters.items():
        default = "required" if parameter.default is None else f"default {_format_default(parameter.default)}"
        choices = f"; {' or '.join(parameter.choices)}" if parameter.choices else ""
        several = " A list makes one workload of each." if key == found.each else ""
        yield from _wrap(f"{key} ({default}{choices}): {parameter.description}{several}", "  - ")
    yield f"  runs on: {' and '.join(system.title() for system in found.systems)}"
    needed = [need.replace("|", " or ") for need in found.needs["programs"]]
    yield from _wrap(f"needs: {', '.join(needed) or 'nothing to be installed'}", "  ")
    metrics = (
        f"{m.name}{'*' if m.primary else ''} ({', '.join(filter(None, [m.unit, m.better]))} is better)"
        for m in found.metrics
    )
    yield from _wrap(f"metrics (* primary): {', '.join(metrics)}", "  ")


def _format_default(default: object) -> str:
    return ", ".join(map(str, default)) if isinstance(default, list) else "none" if default == "" else str(default)


def _wrap(text: str, indent: str) -> list[str]:
    return textwrap.wrap(
        one_line(text), WIDTH, initial_indent=indent, subsequent_indent=" " * 6, break_on_hyphens=False
    )
