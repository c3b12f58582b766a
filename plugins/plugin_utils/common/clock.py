"""Deadlines and lengths of time: parsing what people type, and formatting what they read."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, timedelta

from . import values
from .errors import InputError

# A resumed run may start this long before its window opens, because a nightly job never starts on the same second.
EARLY_S = 600
DAY_S = 86400
TOO_LATE = "another trial and the way back would not fit before the deadline"
_FORMS = "a time of day such as '06:00', a date and time such as '2030-01-31 06:00+01:00', or a length such as 8h"


def parse_deadline(typed: object, start: float) -> float:
    """Return the deadline of a run that starts at `start`. A time without an offset is in the controller's zone."""
    if isinstance(typed, int | float):
        raise InputError(
            f"YAML read this as the number {typed}, as it does with 6:00. Give in quotes {_FORMS}", code="needs-quotes"
        )
    text = typed.isoformat() if isinstance(typed, date) else values.text(typed).strip()
    if re.fullmatch(r"[\d.]+\s*(s|sec|m|min|h)", text, re.IGNORECASE):
        # Its message would advise a bare number, which is no deadline.
        with suppress(InputError):
            return start + values.seconds(text)
    if found := re.fullmatch(r"([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?", text, re.ASCII):
        hour, minute, second = (int(part or 0) for part in found.groups())
        today = datetime.fromtimestamp(start).replace(hour=hour, minute=minute, second=second, microsecond=0)
        return (today if today.timestamp() > start else today + timedelta(days=1)).timestamp()
    # A bare date could mean its start or its end.
    if re.match(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d", text.upper()):
        with suppress(ValueError, OverflowError):
            return datetime.fromisoformat(text.upper()).timestamp()
    raise InputError(f"'{text}' is not {_FORMS}", code="not-a-time")


def find_window(typed: str, now: float, earlier: Sequence[float] | None = None) -> list[float]:
    """Return the start and end of the maintenance window. A resumed run keeps the hours of its `earlier` one."""
    if earlier is None or re.match(r"\d{4}-", typed):
        return [now, parse_deadline(typed, now)]
    opens, closes = map(datetime.fromtimestamp, earlier)
    days = timedelta(days=max(0, (datetime.fromtimestamp(now + EARLY_S) - opens).days))
    return list(earlier) if now < earlier[1] else [(opens + days).timestamp(), (closes + days).timestamp()]


def format_moment(timestamp: float) -> str:
    return datetime.fromtimestamp(timestamp).astimezone().strftime("%a %d %b %H:%M %Z")


def format_duration(seconds: float) -> str:
    """Format a length of time, rounded as befits an estimate."""
    if seconds < 90:
        return f"{max(1, round(seconds))} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    if hours >= 48:
        return f"{seconds / DAY_S:.1f} days"
    return " ".join(f"{number} {unit}" for number, unit in ((hours, "h"), (minutes, "min")) if number)
