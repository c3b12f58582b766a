"""Find a system tool, run it and return its output."""

from __future__ import annotations

import os
import shutil
import subprocess

from ..errors import HostError

TIMEOUT_S = 120


def search_path() -> str:
    """Return PATH with the sbin folders, which a login's PATH may lack."""
    return os.environ.get("PATH", os.defpath) + ":/usr/sbin:/sbin"


def find(program: str) -> str | None:
    return shutil.which(program, path=search_path())


def read_output(program: str, *arguments: str, timeout_s: int = TIMEOUT_S) -> str:
    path = find(program)
    if path is None:
        raise HostError(f"{program} is not installed", code="missing-program")
    try:
        done = subprocess.run(
            [path, *arguments], stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout_s, check=False
        )
    except subprocess.TimeoutExpired:
        raise HostError(f"{program} did not finish in {timeout_s} s", code="timed-out") from None
    if done.returncode:
        raise HostError(f"{program} failed: {done.stderr.decode(errors='replace').strip()}", code="command-failed")
    return done.stdout.decode(errors="replace")
