"""A workload as a host gets it. Stored runs hold these fields, so every new one needs a default."""

from __future__ import annotations

import glob
import os
import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .rate_search import MAX_STEPS, USUAL_STEPS

if TYPE_CHECKING:
    from ..records.measured import Slo

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class Job:
    """A workload's steps, their needs and their environment."""

    name: str
    # The workload's folder on the host.
    key: str
    steps: dict[str, str]
    needs: dict[str, Any]
    env: dict[str, str]
    chdir: str | None
    warmup: int
    repeats: int
    timeout_s: float
    keep_output: bool
    secret_names: list[str] = field(default_factory=list)
    # The entry of sidelab_workloads that this job came from, if that entry gave several.
    entry: str | None = None
    user: str | None = None
    # If the job would run as root, run it as the user nobody.
    unprivileged: bool = False
    pin: list[int] = field(default_factory=list)
    # `command`, and how many `workers` run it: a number, or 0 for one on each CPU.
    background: dict[str, Any] | None = None
    # The inventory host that runs the step `run`.
    load_from: str | None = None
    # Only for a built-in server with `load_from`: the `needs` and further `steps` of its client on that host.
    client: dict[str, Any] | None = None
    slo: Slo | None = None
    # By file: where the host fetches it, and what it must hash to.
    downloads: dict[str, str] = field(default_factory=dict)
    checksums: dict[str, str] = field(default_factory=dict)
    # The container or guest that the steps run in: its `kind`, and the fields that sandboxes/ has for that kind.
    # `needs` and `user` are then for the host's side.
    sandbox: dict[str, Any] | None = None
    # Whether the job starts programs from its own folder. Stored runs may lack this field, so it is not compared.
    runs_own_programs: bool = field(default=False, compare=False)
    # These two change no result, so they are not compared either. The patterns of the files to bring back:
    artifacts: list[str] = field(default_factory=list, compare=False)
    # Who runs perf for one more, untimed run: `root`, `login`, or nobody if it is empty.
    profile: str = field(default="", compare=False)

    @property
    def usual_runs(self) -> int:
        """How often its step `run` usually runs in a trial."""
        return self.warmup + self.repeats * (USUAL_STEPS if self.slo else 1)

    @property
    def most_runs(self) -> int:
        return self.warmup + self.repeats * (MAX_STEPS if self.slo else 1)

    @property
    def longest_s(self) -> float:
        """The time that its steps take in one trial, if each reaches its timeout."""
        steps = self.most_runs * (2 if "before" in self.steps else 1) + len(self.steps)
        return steps * self.timeout_s

    def secrets_in(self, by_entry: Mapping[str, Mapping[str, str]]) -> Mapping[str, str]:
        return by_entry.get(self.entry or self.name, {})

    def directory(self, folder: Path) -> Path:
        return Path(self.chdir).expanduser() if self.chdir else folder

    def environment(self, folder: Path) -> dict[str, str]:
        env = {
            **os.environ,
            # Tools must print the numbers that parsers expect, whatever the login's language.
            "LC_ALL": "C.UTF-8",
            "SIDELAB_DIR": str(folder),
            "SIDELAB_PYTHON": sys.executable,
            "SIDELAB_CPUS": str(len(os.sched_getaffinity(0))),
            "SIDELAB_TARGET": LOOPBACK,
            **self.env,
        }
        # Newest first, where a folder's name holds a version.
        found = [
            sorted(glob.glob(each), key=lambda path: (len(path), path))[::-1] for each in self.needs.get("path", [])
        ]
        env["PATH"] = ":".join([env.get("PATH", os.defpath), *(path for paths in found for path in paths)])
        return env
