"""A workload's `env` and `secret_env`. Their values are read from the settings each time that a host needs them.

Plans and task results hold a digest of each value of `env`, so that a change shows, and only the names of `secret_env`.
"""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ...module_utils.runner import masking
from ...module_utils.runner.job import Job
from ..common import values
from ..common.errors import InputError

_DIGEST = re.compile(r"env-sha256:[0-9a-f]{64}")


@dataclass(frozen=True, repr=False)
class PrivateValues:
    by_digest: dict[str, str]
    # By entry of sidelab_workloads.
    secrets: dict[str, dict[str, str]]

    def reveal(self, jobs: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
        """Return the jobs as a host needs them."""
        return [{**job, "env": self._reveal_env(job["env"])} for job in jobs]

    def masked_in(self, job: Job) -> dict[str, str]:
        return masking.values_to_mask(self._reveal_env(job.env), job.secrets_in(self.secrets))

    def _reveal_env(self, env: Mapping[str, str]) -> dict[str, str]:
        for name, value in env.items():
            if _DIGEST.fullmatch(value) and value not in self.by_digest:
                raise InputError(
                    f"sidelab_workloads: env: {name} has another value than in the plan. Give it one that stays "
                    "the same, or move it to secret_env",
                    code="env-changed",
                )
        return {name: self.by_digest.get(value, value) for name, value in env.items()}


def read_private_values(typed_workloads: object) -> PrivateValues:
    entries = [entry for entry in values.items(typed_workloads) if isinstance(entry, dict)]
    # The workloads in a guest are named after it too.
    entries += [
        {**inner, "name": f"{entry['name']} {inner['name']}"}
        for entry in entries
        for inner in (entry["workloads"] if isinstance(entry.get("workloads"), list) else [entry.get("workloads")])
        if isinstance(inner, dict) and "name" in inner
    ]
    return PrivateValues(
        {_digest(name, value): value for entry in entries for name, value in parse(entry.get("env", {})).items()},
        {values.name(entry["name"]): parse(entry["secret_env"]) for entry in entries if "secret_env" in entry},
    )


def conceal(env: Mapping[str, str]) -> dict[str, str]:
    return {
        name: _digest(name, value) if masking.is_private(name) and not _DIGEST.fullmatch(value) else value
        for name, value in env.items()
    }


def parse(typed: object) -> dict[str, str]:
    """Parse variables. An error quotes nothing, because after a typo a name can be part of a secret value."""
    if not isinstance(typed, dict):
        raise InputError("a mapping such as {NAME: value} is needed here", code="not-a-mapping")
    for number, (name, value) in enumerate(typed.items(), 1):
        if value is None or not re.fullmatch(r"[A-Za-z_]\w*", str(name), re.ASCII):
            raise InputError(
                f'entry {number} is not NAME: "value". A name takes letters, digits and _, '
                "and is followed by a colon and a space. Put the value in quotes",
                code="bad-variable",
            )
        if isinstance(value, bool) or not isinstance(value, str | int):
            raise InputError(f"the value of entry {number} is not text. Put it in quotes", code="needs-quotes")
    return {str(name): str(value) for name, value in typed.items()}


def _digest(name: str, value: str) -> str:
    return "env-sha256:" + hashlib.sha256(f"{name}={value}".encode(errors="surrogatepass")).hexdigest()
