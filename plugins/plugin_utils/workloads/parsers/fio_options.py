"""A fio job's options, normalised so that equal options compare equal."""

import re
from collections.abc import Mapping
from typing import Any

from .base import OTHERS
from .documents import format_size

_ALIASES = {"readwrite": "rw", "blocksize": "bs", "io_limit": "io_size", "timeout": "runtime"}
# These change what fio says, not what it does.
_NO_EFFECT = re.compile(
    r"name|description|hostname|port|randseed|stonewall|wait_for(_previous)?|new_group|group_reporting|unlink"
    r"|write_\w+_log|log_\w+|per_job_logs|\w*percentile\w*|significant_figures|unit_base|(bw|iops)avgtime"
)
_SIZES = ("bs", "size", "filesize", "io_size", "offset")
_SECONDS = {"": 1, "s": 1, "m": 60, "h": 3600}
# Giving one of these is the same as not giving it.
_DEFAULTS = {"rw": "read", "bs": "4k", "ioengine": "psync", "iodepth": "1", "numjobs": "1", "direct": "0"}


def normalise_with_defaults(options: Mapping[str, Any]) -> dict[str, str]:
    """Normalise a job's complete list of options, and add the defaults of those that it lacks."""
    return normalise({**_DEFAULTS, **options}) | {OTHERS: "default"}


def normalise(options: Mapping[str, Any]) -> dict[str, str]:
    found = {_ALIASES.get(name, name): str(value).strip() for name, value in options.items()}
    return {name: _normalise_value(name, value) for name, value in found.items() if not _NO_EFFECT.fullmatch(name)}


def combine(members: list[dict[str, str]]) -> dict[str, str]:
    """Combine the options of jobs of one name that ran together. Only a job's first clone lists its options."""
    names = dict.fromkeys(name for member in members for name in member)
    return {name: " + ".join(dict.fromkeys(member[name] for member in members if name in member)) for name in names}


def _normalise_value(name: str, value: str) -> str:
    if name in _SIZES and (size := re.fullmatch(r"(\d{1,18}) ?([kmgt]?)i?b?", value, re.IGNORECASE)):
        return format_size(int(size[1]) * 1024 ** " kmgt".index(size[2].lower() or " "))
    if name in ("runtime", "ramp_time") and (time := re.fullmatch(r"(\d{1,9})([smh]?)", value, re.IGNORECASE)):
        return f"{int(time[1]) * _SECONDS[time[2].lower()]} s"
    # An option without a value is switched on.
    return "rw" if (name, value) == ("rw", "readwrite") else value or "1"
