"""When a report's trials were measured, and how long ago that is."""

from datetime import UTC, datetime

from ..common.text import count

Period = tuple[datetime, datetime]


def timestamp(time: datetime | None) -> str | None:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ") if time else None


def days_since(time: datetime) -> int:
    return max((datetime.now(UTC) - time).days, 0)


def describe_period(period: Period) -> str:
    first, last = (time.date().isoformat() for time in period)
    when = f"on {first}" if first == last else f"from {first} to {last}"
    days = days_since(period[0])
    return f"{when}, {'' if first == last else 'up to '}{count(days, 'day')} ago" if days else when


def period_for_json(period: Period | None) -> dict[str, object] | None:
    if period is None:
        return None
    return {"first": timestamp(period[0]), "last": timestamp(period[1]), "age_days": days_since(period[0])}
