"""Each operation's arguments as the PowerShell wants them, and its answer as the Linux module would give it."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import PureWindowsPath
from typing import Any

from ....module_utils.payload import HASHES
from ....module_utils.records.measured import Measured
from ....module_utils.runner.workspace import EVERY_RUN
from ...axes.bios import windows_updater
from ...axes.bios.windows_updater import Updater
from ...common.errors import HostRefusedError, InputError
from ...mitigations.windows import state
from . import survey

Args = Mapping[str, Any]
Result = dict[str, Any]
# How long after a boot the start-up task may take to run.
START_UP_S = 300
_LINUX_WORK_DIR = "/var/tmp"
_NO_CHECKER = "could not start: spectre-meltdown-checker does not run on Windows"
_OF_A_BOOT_ENTRY = ("add", "remove", "kernel", "early_initrd")
_OF_A_RUN = ("status", "failure", "stdout", "stderr")


@dataclass(frozen=True)
class Call:
    # JSON. A mapping whose keys the user chose is sent as a list, because PowerShell's keys ignore case.
    request: str
    secrets: str | None
    reply: Callable[[str], Result]


def prepare(operation: str, args: Args, dry_run: bool, tools: Updater | None = None) -> Call:
    if operation not in _OPERATIONS:
        raise HostRefusedError(f"Windows has no {operation} axis", code="wrong-system")
    ask, answer = _OPERATIONS[operation]
    args = {**args, "tools": tools or Updater()}
    request = {"operation": operation, "dry_run": dry_run, "start_up_s": START_UP_S, "lock": _lock(args), **ask(args)}

    def reply(text: str) -> Result:
        raw = json.loads(text)
        raw = json.loads(raw["spooled"]) if "spooled" in raw else raw
        return raw if raw.get("failed") else {"changed": False, **answer(raw, args)}

    return Call(json.dumps(request), _secrets(args), reply)


def _secrets(args: Args) -> str | None:
    by_entry = args.get("secrets", {})
    by_job = [by_entry.get(job["entry"] or job["name"], {}) for job in args.get("jobs", [])]
    by_job += [{"SIDELAB_PASSWORD": args["password"]}] if args.get("password") else []
    return json.dumps({"jobs": [{"variables": _variables(each)} for each in by_job]}) if any(by_job) else None


def _variables(env: Mapping[str, str]) -> list[str]:
    return [f"{name}={value}" for name, value in env.items()]


def _lock(args: Args) -> Result | None:
    if not (lock := args.get("lock")):
        return None
    holder = json.dumps(lock["holder"], sort_keys=True)
    return {"name": PureWindowsPath(lock["path"]).name, "holder": holder, "lease_s": lock["lease_s"]}


def _job(job: Args) -> Result:
    plain = ("name", "key", "steps", "chdir", "warmup", "repeats", "timeout_s", "keep_output", "pin", "background")
    return {
        **{key: job[key] for key in plain},
        **{key: job["needs"].get(key, []) for key in ("programs", "files", "path")},
        "space_mib": job["needs"].get("space_mib", 0),
        "env": _variables(job["env"]),
        "downloads": [{"name": name, "address": address} for name, address in job["downloads"].items()],
        "checksums": [
            {"name": name, "wanted": wanted, "kind": HASHES[len(wanted)]} for name, wanted in job["checksums"].items()
        ],
    }


def _place(args: Args, key: str = "parent") -> Result:
    """Return the work folder. Linux's default and any path under ~ both mean the login's profile."""
    parent = args.get(key) or _LINUX_WORK_DIR
    return {"parent": "" if parent == _LINUX_WORK_DIR or parent.startswith("~") else parent}


def _plain(name: str) -> str:
    if not re.fullmatch(r"\w([\w.-]*[\w-])?", name, re.ASCII):
        raise InputError(f"'{name}' cannot name a folder. Use letters, digits, '.', '-' and '_'", code="bad-name")
    return name


def _ask_survey(args: Args) -> Result:
    services = [*map(survey.service_name, args.get("services", [])), *survey.UPDATERS]
    jobs = [*map(_job, args.get("jobs", []))]
    asked = {key: bool(args.get(key)) for key in ("boot", "every_service")}
    return {**_place(args, "work_dir"), **asked, "jobs": jobs, "services": services}


def _ask_boot(args: Args) -> Result:
    if any(args.get(key) for key in _OF_A_BOOT_ENTRY):
        raise HostRefusedError(
            "Windows has no command line, kernel or initrd to choose. Use the role windows_mitigations",
            code="wrong-system",
        )
    return {
        "state": args.get("state", "present"),
        "trial": args.get("trial", "manual"),
        "values": [{"name": name, "data": data} for name, data in args.get("values", {}).items()],
        "hold": args.get("hold", []),
    }


def _ask_workspace(args: Args) -> Result:
    archive = args.get("archive", "")
    return {
        **_place(args),
        "state": args.get("state", "present"),
        "run": args["run"] if args["run"] == EVERY_RUN and args.get("state") == "absent" else _plain(args["run"]),
        "archive": archive,
        # The same archive again is a call repeated after a dropped connection.
        "spool": re.sub(r"\W", "", PureWindowsPath(archive).parent.name)[-24:],
        "jobs": [*map(_job, args.get("jobs", []))],
        "limit_s": args.get("limit_s", 0),
    }


def _ask_measure(args: Args) -> Result:
    if args.get("per_process"):
        raise HostRefusedError("Windows has no per_process axis", code="wrong-system")
    return {
        **_place(args),
        **{key: _plain(args[key]) for key in ("run", "trial")},
        **{key: args.get(key) for key in ("after_boot", "boot_id", "collect_only")},
        **{key: args.get(key) or 0 for key in ("settle_s", "limit_s")},
        # Windows may restart its updater at any time. That adds noise, but is no danger.
        "hold": [name for name in args.get("hold", []) if name not in survey.UPDATERS],
        "jobs": [*map(_job, args["jobs"])],
    }


def _measured(raw: Args, args: Args) -> Result:
    if (record := raw["measured"]) is None:
        return {"measured": None}
    for each in record["workloads"]:
        for moment in each.keys() & {"noise_before", "noise_after"}:
            each[moment] |= {"steal_ticks": 0, "throttle_events": None}
    measured: Measured = {
        "before": state.running(record["before"]),
        "after": state.running(record["after"]),
        "workloads": {job["name"]: each for job, each in zip(args["jobs"], record["workloads"], strict=False)},
    }
    for key in ("settled", "not_held"):
        if record.get(key):
            measured[key] = record[key]
    return {"measured": measured}


def _ask_checks(args: Args) -> Result:
    checks = [
        {
            **{key: check[key] for key in ("command", "timeout_s")},
            "files": [{"name": name, "content": content} for name, content in check["files"].items()],
        }
        for check in args["checks"]
        if not check["second_opinion"]
    ]
    env, limit_s = [f"SIDELAB_CONFIG={args['config']}"], sum(check["timeout_s"] for check in checks)
    return {"boot_id": args["boot_id"], "env": env, "checks": checks, "limit_s": limit_s}


def _checked(raw: Args, args: Args) -> Result:
    runs, records = iter(raw["checks"]), []
    for check in args["checks"]:
        run = {"status": None, "failure": _NO_CHECKER, "stdout": "", "stderr": ""}
        run = run if check["second_opinion"] else {"failure": None, **next(runs)}
        records.append({key: (check | run)[key] for key in ("name", "digest", "second_opinion", *_OF_A_RUN)})
    return {"checks": records}


_OPERATIONS: dict[str, tuple[Callable[[Args], Result], Callable[[Args, Args], Result]]] = {
    "survey": (_ask_survey, lambda raw, args: {"survey": survey.read_survey(raw, args)}),
    "running_state": (lambda _: {}, lambda raw, _: {"state": state.running(raw["state"])}),
    "boot_entry": (_ask_boot, lambda raw, _: dict(raw)),
    "lock": (
        lambda args: {"state": args["state"], "busy_s": args.get("busy_s", 0), "dead": args.get("dead", [])},
        lambda raw, _: {**raw, "in_the_way": survey.locks(raw["in_the_way"])},
    ),
    "workspace": (_ask_workspace, lambda raw, _: dict(raw)),
    "measure": (_ask_measure, _measured),
    "checks": (_ask_checks, _checked),
    "firmware": (
        lambda args: windows_updater.request(args, args["tools"]),
        lambda raw, args: windows_updater.reply(raw, args, args["tools"]),
    ),
}
