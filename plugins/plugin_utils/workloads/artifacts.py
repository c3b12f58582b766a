"""Parses a workload's `artifacts`: the patterns of the files that it brings back from a host."""

from ..common import values
from ..common.errors import InputError

MAX_PATTERNS = 20


def parse(typed: object) -> list[str]:
    patterns = [values.text(each).strip() for each in values.items(typed)]
    if len(patterns) > MAX_PATTERNS:
        raise InputError(f"list at most {MAX_PATTERNS} patterns. One can have * and **", code="too-many-patterns")
    for pattern in patterns:
        if (
            not pattern
            or not pattern.isprintable()
            or pattern.startswith(("/", "~", "$"))
            or ".." in pattern.split("/")
        ):
            raise InputError(
                f"'{pattern}' is not inside the folder that the workload runs in. Write a relative pattern such as "
                "'*.log', and copy other files there in the step 'teardown'",
                code="artifact-outside",
            )
    # A folder stands for all that is in it.
    return [f"{pattern}**" if pattern.endswith("/") else pattern for pattern in patterns]
