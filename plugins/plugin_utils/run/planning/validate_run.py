"""Errors that stop the whole run. Each is reported once, however many hosts have it."""

import shlex
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from ...axes.microcode import library
from ...common.clock import format_moment
from ...common.errors import InputError, located
from ...common.text import some
from ...common.values import choices_hint
from ...settings.parsing import Settings
from ...store.run_folder import RunFolder
from ...workloads import shipping
from ...workloads.workload import Demands


class FilesToVerify(TypedDict):
    # The wanted checksum of each file on the controller.
    checksums: dict[str, str]
    microcode: list[str]


class BadSettings(TypedDict):
    problem: str


class SettingsSummary(Demands, FilesToVerify):
    """What one host's settings ask for, if they are valid."""

    problem: None
    # The names of all configs, and of those that need a person.
    configs: list[str]
    manual: list[str]
    sets_bios: bool
    # Whether the governor or turbo is set.
    tunes: bool
    checks: bool
    checks_need_root: bool
    may_reboot: bool
    lacks_consent: bool
    # Whether the inventory refuses the consent, which wins over -e.
    vetoes: bool
    jobs: list[dict[str, Any]]
    services: list[str]
    hooks: list[str]
    deadline: str | None
    # A digest of what is measured.
    request: str
    # Whether a config has `kernel: latest`.
    follows_latest: bool


# By host.
Checked = Mapping[str, SettingsSummary]


def require_valid_settings(checked: Mapping[str, SettingsSummary | BadSettings]) -> None:
    hosts_by_problem = defaultdict(list)
    for host, result in checked.items():
        if result["problem"]:
            hosts_by_problem[result["problem"]].append(host)
    if hosts_by_problem:
        lines = [f"{problem} (on {some(hosts)})" for problem, hosts in hosts_by_problem.items()]
        if len(lines) > 10:
            lines[10:] = [f"And {len(lines) - 10:,} more."]
        raise InputError("\n".join([*lines, "No host was changed."]), code="bad-settings")


def describe_stray_argument(text: str) -> str:
    """Explain that Ansible ignores a part of -e. Only a file's name is repeated, as other text may be a secret."""
    if text.lower().endswith((".yml", ".yaml", ".json")):
        return f"Ansible ignores `-e {text}`. To read that file, put @ before its name: -e @{text}"
    return (
        "Ansible ignores a part of -e that is not NAME=VALUE. To read a file, write -e @FILE. "
        """For a value with spaces, write -e 'NAME="two words"'"""
    )


def describe_unread(unread: Mapping[str, Sequence[str]], inventory_folders: Sequence[Path]) -> str:
    """Explain that Ansible does not read these settings. They may include hooks or a deadline, so the run stops."""
    folder, names = next(iter(unread.items()))
    said = f"{Path.cwd() / folder} sets {some(sorted({*names}))}, but Ansible reads {folder} only beside the inventory"
    if not inventory_folders:
        return f"{said}. Put your hosts into an inventory file in this folder"
    if (there := inventory_folders[0] / folder).exists():
        return f"{said}. Move those settings into {there}"
    return f"{said}. Link it there: {shlex.join(['ln', '-s', str(Path.cwd() / folder), str(there)])}"


def require_known_baseline(checked: Checked, baseline: str | None) -> None:
    names = {name for result in checked.values() for name in result["configs"]}
    if baseline and baseline.casefold() not in map(str.casefold, names):
        raise InputError(
            f"sidelab_baseline: no config is named '{baseline}'. {choices_hint(baseline, names)}",
            code="unknown-baseline",
        )


def require_spare_generators(checked: Checked, inventory: Collection[str]) -> None:
    for name, generator in {(load["name"], load["host"]) for result in checked.values() for load in result["loads"]}:
        whose = f"sidelab_workloads: workload '{name}': load_from: '{generator}'"
        if generator in checked:
            raise InputError(
                f"{whose} is measured in this run itself. Choose a host outside the run", code="generator-measured"
            )
        if generator not in (*inventory, "localhost"):
            raise InputError(
                f"{whose} is not in the inventory. Add it, outside the group that is measured", code="unknown-host"
            )


def list_files(settings: Settings) -> FilesToVerify:
    return {
        "checksums": shipping.list_files_to_verify(settings.workloads),
        "microcode": [*map(str, settings.microcode_paths)],
    }


def require_right_files(checked: Mapping[str, FilesToVerify]) -> None:
    """Verify checksums and microcode files once for the whole fleet, because the files can be large."""
    for source, wanted in {pair for result in checked.values() for pair in result["checksums"].items()}:
        shipping.verify(source, wanted)
    for path in sorted({path for result in checked.values() for path in result["microcode"]}):
        with located("sidelab_matrix: microcode"):
            library.read(Path(path))


def require_nothing_by_hand(checked: Checked) -> None:
    if manual := [name for result in checked.values() for name in result["manual"]]:
        raise InputError(
            f"sidelab_matrix: config '{manual[0]}' has a manual instruction, and a playbook has nobody to show it to. "
            "Run `sidelab step` on that machine.\nNo host was changed.",
            code="needs-step",
        )


def require_open_windows(windows: Mapping[str, Sequence[float]], inherited: Collection[str]) -> None:
    for typed, (opens, closes) in windows.items():
        if closes > time.time():
            continue
        if typed not in inherited:
            raise InputError(
                f"sidelab_deadline: {format_moment(closes)} has passed. Give a later one.\nNo host was changed.",
                code="deadline-passed",
            )
        example = time.strftime("%Y-%m-%dT%H:%M", time.localtime(time.time() + closes - opens + 60))
        raise InputError(
            f"sidelab_deadline: this run's deadline, {format_moment(closes)}, has passed, "
            "and a resume does not move it. "
            f"Start it again in its next window, from {time.strftime('%H:%M', time.localtime(opens))}, "
            f"or give a deadline with a date, such as -e sidelab_deadline={example}\nNo host was changed.",
            code="deadline-passed",
        )


def require_room(run: RunFolder) -> None:
    if not run.has_room():
        raise InputError(
            f"The disk that holds {run.path.parent} is full. Make room, or set sidelab_reports_dir.\n"
            "No host was changed.",
            code="disk-full",
        )


def require_no_veto_by_another_name(vetoed: Mapping[str, str]) -> None:
    if vetoed:
        host, other = next(iter(vetoed.items()))
        raise InputError(
            f"The matrix reboots {host}, but that is the address of {other}, for which the inventory says "
            f"sidelab_reboot_ok: false. Leave {host} out with --limit too, or change the inventory.\n"
            "No host was changed.",
            code="reboot-vetoed",
        )


def require_desired(checked: Checked) -> None:
    if not any(result["configs"] for result in checked.values()):
        raise InputError(
            "No host has a sidelab_desired. Give one in the inventory, such as sidelab_desired: {cmdline: nosmt}.\n"
            "No host was changed.",
            code="nothing-desired",
        )


def require_consent(checked: Checked, goal: str | None = None) -> None:
    what = goal.title() if goal else "The matrix"
    if hosts := [host for host, result in checked.items() if result["lacks_consent"] and result.get("vetoes")]:
        raise InputError(
            f"{what} reboots {some(hosts)}, but the inventory says sidelab_reboot_ok: false there, and that wins "
            f"over -e. Leave such hosts out with --limit, as in --limit '!{hosts[0]}', or change the inventory.\n"
            "No host was changed.",
            code="reboot-vetoed",
        )
    if hosts := [host for host, result in checked.items() if result["lacks_consent"]]:
        instead = "" if goal else ", or choose sidelab_matrix: per_process"
        raise InputError(
            f"{what} reboots {some(hosts)}, and that needs consent. Set sidelab_reboot_ok: true in the "
            f"inventory or in group_vars/fleet.yml{instead}.\nNo host was changed.",
            code="no-consent",
        )
