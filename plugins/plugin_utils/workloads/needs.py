"""What a workload needs on a host, and the packages that provide it."""

import re
from collections.abc import Iterable
from typing import Any

from ...module_utils.packages import FAMILIES
from ..common import values
from ..common.errors import InputError, located

Needs = dict[str, Any]


def parse(typed: object) -> Needs:
    with located("needs"):
        given = values.mapping(typed, ("programs", "files", "path", "space_mib"))
        found: Needs = {"packages": {}, "path": [values.text(folder) for folder in values.items(given.get("path"))]}
        for kind in ("programs", "files"):
            listed = given.get(kind)
            with_packages = values.mapping(listed) if isinstance(listed, dict) else {}
            found[kind] = [values.text(need) for need in with_packages or values.items(listed or None)]
            found["packages"] |= {need: _parse_packages(names) for need, names in with_packages.items() if names}
        found["space_mib"] = values.integer(given.get("space_mib", 0), 0, 10**9)
        return merge([found])


def merge(parts: Iterable[Needs]) -> Needs:
    """Merge needs. Empty keys are left out, so that a run that was stored before they existed can still resume."""
    total: Needs = {"programs": [], "files": [], "path": [], "packages": {}, "space_mib": 0}
    for part in parts:
        for key, value in part.items():
            total[key] = total[key] | value if key == "packages" else total[key] + value
    return {key: value for key, value in total.items() if value or key == "programs"}


def _parse_packages(typed: object) -> dict[str, list[str]]:
    by_family = values.mapping(typed, FAMILIES) if isinstance(typed, dict) else dict.fromkeys(FAMILIES, typed)
    packages = {family: [values.text(name) for name in values.items(names)] for family, names in by_family.items()}
    for name in (name for names in packages.values() for name in names):
        if not re.fullmatch(r"\w[\w.+:()/-]*[\w+)]", name, re.ASCII):
            raise InputError(f"'{name}' cannot name a package", code="bad-package-name")
    return packages
