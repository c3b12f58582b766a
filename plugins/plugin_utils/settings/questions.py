"""What a user asks a report besides overheads, such as a budget. Both settings and command options are parsed here."""

import contextlib
import math
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import yaml

from ..common import numbers, values
from ..common.errors import InputError, located
from ..mitigations import threats

MAX_HOSTS = 10_000_000
SIZING_KEYS = ("hosts", "mix", "utilisation", "target", "price")
# The key for a number of hosts that was given without a group's name.
ANY_GROUP = ""
DEFAULT, IGNORE = "default", "ignore"
_PRICE = re.compile(r"([^\d+-]{0,8}?)\s*(\d[\d\s.,'’]*?)\s*([^\d\s.,]{0,8})")
_MAGNITUDES = re.compile(r"k|m|mn|mio|tsd", re.IGNORECASE)


@dataclass(frozen=True)
class Sizing:
    """The fleet whose extra hosts are counted."""

    # Empty if the pools' sizes come from the inventory.
    hosts: dict[str, int] = field(default_factory=dict)
    # Each workload's share of today's busy time. Empty for equal shares.
    mix: dict[str, float] = field(default_factory=dict)
    utilisation_pct: float = 100
    target_pct: float = 100
    price: float | None = None
    currency: str = ""
    # The pools or groups that have a mix, a utilisation or a price of their own.
    groups: dict[str, "Sizing"] = field(default_factory=dict)

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any]) -> "Sizing":
        return cls(**{**stored, "groups": {name: cls(**each) for name, each in stored.get("groups", {}).items()}})

    def for_group(self, *names: str) -> "Sizing":
        """Return the terms for the first of these names that has its own."""
        own = {name.casefold(): terms for name, terms in self.groups.items()}
        return next((own[name.casefold()] for name in names if name.casefold() in own), self)


@dataclass(frozen=True)
class Budget:
    """The most overhead that a candidate may have, in percent."""

    default_pct: float
    # By "metric" or "workload/metric", as typed. None leaves that metric out of the gate.
    metrics: dict[str, float | None] = field(default_factory=dict)

    @property
    def ignored(self) -> list[str]:
        return [name for name, limit in self.metrics.items() if limit is None]

    def percent_for(self, workload: str, metric: str) -> float | None:
        limits = {name.casefold(): limit for name, limit in self.metrics.items()}
        return limits.get(f"{workload}/{metric}".casefold(), limits.get(metric.casefold(), self.default_pct))


@dataclass(frozen=True)
class Questions:
    """A field is None if the user did not ask that question."""

    threat_model: threats.ThreatModel | None = None
    budget: Budget | None = None
    sizing: Sizing | None = None
    # An earlier run to compare with.
    since: Path | None = None
    baseline: str | None = None
    negligible_pct: float | None = None

    @property
    def model(self) -> threats.ThreatModel:
        return self.threat_model or threats.model(threats.STRICTEST)

    def asked(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def or_else(self, other: "Questions") -> "Questions":
        return replace(other, **self.asked())

    def stored(self, run: Path) -> dict[str, Any]:
        """Return the form that a run stores. `since` is relative to `run`, so that both can be moved together."""
        return asdict(self) | {
            "threat_model": self.threat_model and self.threat_model.name,
            "since": self.since and os.path.relpath(self.since.resolve(), run.resolve()),
        }

    @classmethod
    def from_stored(cls, stored: Mapping[str, Any], run: Path) -> "Questions":
        readers: dict[str, Callable[[Any], Any]] = {
            "threat_model": threats.model,
            "budget": lambda value: parse_budget(
                {DEFAULT: value["default_pct"]} | {n: IGNORE if v is None else v for n, v in value["metrics"].items()}
            ),
            "sizing": Sizing.from_stored,
            "since": lambda value: (run.resolve() / value).resolve(),
            "baseline": values.name,
            "negligible_pct": values.number,
        }
        return cls(**{name: read(stored[name]) for name, read in readers.items() if stored.get(name) is not None})


def parse_budget(typed: object) -> Budget:
    """Parse a percentage, a mapping, or texts such as `3,p99 latency=20`."""
    if isinstance(typed, list) and len(typed) == 1:
        (typed,) = typed
    if isinstance(typed, str) and typed.lstrip().startswith("{"):
        # JSON and YAML both arrive as text from -e.
        with contextlib.suppress(yaml.YAMLError):
            typed = yaml.safe_load(typed)
    if not isinstance(typed, dict):
        texts = typed if isinstance(typed, list) else [typed]
        typed = [re.sub(r"^(?=[\d\s.,%]*[\d%]\s*[,;][^=]+=)", f"{DEFAULT}=", str(text)) for text in texts]
    given: dict[str, object] = {}
    for name, value in ((name or DEFAULT, value) for name, value in _parse_pairs(typed)):
        if name.casefold() in map(str.casefold, given):
            raise InputError(
                f"'{name}' has two budgets. Give one, and name the metric of any other, as in 'p99=20'",
                code="duplicate-name",
            )
        given[name] = value
    default = next((name for name in given if name.casefold() == DEFAULT), None)
    if default is None:
        raise InputError(
            "give a budget for the other metrics too, as in 'default=3,p99 latency=20'", code="no-default-budget"
        )
    default_pct = _parse_budget_pct(given.pop(default))
    metrics = {}
    for name, value in given.items():
        with located(name):
            metrics[name] = None if str(value).strip().lower() == IGNORE else _parse_budget_pct(value)
    return Budget(default_pct, metrics)


def _parse_budget_pct(typed: object) -> float:
    percent = _parse_number(typed, "%")
    if percent > 10_000:
        raise InputError(f"'{typed}' is not a percentage from 0 to 10,000", code="out-of-range")
    return percent


def parse_sizing(typed: object, prefix: str = "") -> Sizing:
    """Parse a mapping, or a bare number of hosts. `prefix` goes before a key in a message."""
    if isinstance(typed, str) and typed.lstrip().startswith("{"):
        (typed,) = values.items(typed)
    given = values.mapping(typed) if isinstance(typed, dict) else {"hosts": typed}
    given = {key.replace("utilization", "utilisation"): value for key, value in given.items()}
    given = {key: value for key, value in values.mapping(given, SIZING_KEYS).items() if value is not None}

    by_group: dict[str, dict[str, object]] = {}
    spellings: dict[str, str] = {}
    for key in given.keys() - {"hosts"}:
        with located(f"{prefix}{key}"):
            for name, value in _split_by_group(given.pop(key), key == "mix").items():
                spelt = spellings.setdefault(name.casefold(), name)
                (given if name.casefold() == DEFAULT else by_group.setdefault(spelt, {}))[key] = value
    common = {key: value for key, value in given.items() if key != "hosts"}
    groups = {name: _parse_terms(common | by_group[name], prefix) for name in sorted(by_group)}
    return replace(_parse_terms(given, prefix), groups=groups)


def _split_by_group(typed: object, is_mix: bool) -> dict[str, Any]:
    """Split `db=55,web=70` or a mapping by group. A value without a group's name is under `default`."""
    if isinstance(typed, dict):
        is_nested = not is_mix or (typed and all(isinstance(each, dict | list) for each in typed.values()))
        return {values.name(str(name)): each for name, each in typed.items()} if is_nested else {DEFAULT: typed}
    if not is_mix:
        return {name or DEFAULT: value for name, value in _parse_pairs(typed)}
    found: dict[str, list[str]] = {}
    for text in map(str, typed if isinstance(typed, list) else [typed]):
        # A mix has equals signs of its own, so a group's name makes two in a row: db=postgres=70,redis=30.
        named = re.fullmatch(r"([^=,;]+)=([^=,;]+=.*)", text)
        found.setdefault(values.name(named[1]) if named else DEFAULT, []).append(named[2] if named else text)
    return found or {DEFAULT: typed}


def _parse_terms(given: Mapping[str, object], prefix: str) -> Sizing:
    def parse_key(key: str, parse: Callable[[Any], Any], default: object) -> Any:
        with located(f"{prefix}{key}"):
            return parse(given[key]) if key in given else default

    now, target = (parse_key(key, _parse_share_of_capacity, None) for key in ("utilisation", "target"))
    return Sizing(
        parse_key("hosts", _parse_hosts, {}),
        parse_key("mix", _parse_mix, {}),
        now or target or 100,
        target or now or 100,
        *parse_key("price", _parse_price, (None, "")),
    )


def _parse_pairs(typed: object) -> list[tuple[str | None, object]]:
    """Parse a mapping, or texts such as `web=3,db=1`. A comma between digits belongs to its number."""
    if isinstance(typed, dict):
        return [(values.name(str(name)), value) for name, value in typed.items()]
    found: list[tuple[str | None, object]] = []
    for text in map(str, typed if isinstance(typed, list) else [typed]):
        # The text between two equals signs is one pair's number and then the next pair's name.
        for part in re.sub(r"(=[\d\s.,'’%]*[\d%]|=\s*ignore)\s*[,;](?=[^=]+=)", "\\1\n", text).split("\n"):
            name, equals, value = part.rpartition("=")
            found.append((values.name(name) if equals else None, value))
    return found


def _parse_hosts(typed: object) -> dict[str, int]:
    pairs = _parse_pairs(typed)
    if not pairs or (len(pairs) > 1 and any(name is None for name, _ in pairs)):
        raise InputError("give one number, or a number for each group, such as 'EPYC 7451=40'", code="missing-group")
    values.require_distinct((name or ANY_GROUP for name, _ in pairs), "group")
    whole = (re.sub(r"(?<=\d)[ ,.'’](?=\d{3}(?!\d))", "", str(number)) for _, number in pairs)
    return {name or ANY_GROUP: values.integer(n, 1, MAX_HOSTS) for (name, _), n in zip(pairs, whole, strict=True)}


def _parse_mix(typed: object) -> dict[str, float]:
    shares = [
        (name, _parse_number(share, "%")) if name else (values.name(each), 1.0)
        for name, share in _parse_pairs(typed)
        for each in ([name] if name else str(share).split(","))
    ]
    values.require_distinct((name for name, _ in shares), "workload")
    total = sum(share for _, share in shares)
    if not 0 < total < math.inf:
        raise InputError("give each workload a share, such as nginx=70,postgres=30", code="no-shares")
    return {name: share / total for name, share in shares if share}


def _parse_share_of_capacity(typed: object) -> float:
    percent = _parse_number(typed, "%")
    if 0 < percent <= 1 and "%" not in str(typed):
        raise InputError(
            f"'{typed}' could be a fraction or a percentage. Write it as one, such as {100 * percent:g}%",
            code="ambiguous-percentage",
        )
    if not 0.1 <= percent <= 100:
        raise InputError(f"'{typed}' is not a percentage from 0.1 to 100", code="out-of-range")
    return percent


def _parse_price(typed: object) -> tuple[float, str]:
    match = _PRICE.fullmatch(str(typed).strip())
    if match and numbers.is_ambiguous(match[2]):
        raise InputError(
            f"'{typed}' could be thousands or a fraction. Write it without a separator", code="ambiguous-number"
        )
    amount = numbers.parse_alone(match[2]) if match and not _MAGNITUDES.fullmatch(match[3]) else None
    if match is None or amount is None or amount > 1e15 or (match[1] and match[3]):
        raise InputError(f"'{typed}' is not a host's price, such as 8000 or 'EUR 8000'", code="not-a-price")
    return amount, (match[1] or match[3]).strip()


def _parse_number(typed: object, unit: str) -> float:
    return values.number(str(typed).strip().removesuffix(unit).strip())
