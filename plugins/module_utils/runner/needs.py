"""Whether a host can run a workload, found out before anything is changed."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from typing import Any


def unmet(job: Mapping[str, Any]) -> list[str]:
    """Describe each need that this host does not meet."""
    folder = os.path.expanduser(job["chdir"] or "")
    if folder and not os.path.isdir(folder):
        return [f"the folder {job['chdir']} does not exist"]
    path = job["env"].get("PATH")
    return [
        f"{program} is not installed or not executable"
        for program in job["needs"]["programs"]
        if not shutil.which(os.path.join(folder, program) if "/" in program else program, path=path)
    ]
