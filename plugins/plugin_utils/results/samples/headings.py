"""What the words in a column's heading say of it."""

import re
from functools import lru_cache

from ...common.metric import LOWER, parse_heading_direction, parse_unit_direction
from .frame import COLUMNS

_ALIASES = {
    "configuration": "config",
    "config_name": "config",
    "hostname": "host",
    "host_name": "host",
    **dict.fromkeys(("benchmark", "benchmark_name", "test", "test_name", "workload_name"), "workload"),
    "direction": "better",
    "trial": "boot",
    "command_line": "cmdline",
    "result": "value",
}
_BRACKETED = re.compile(r"\s*[(\[]([^()\[\]]*)[)\]]")
# The patterns below are for what `words` returns.
# These stand in for the config, or the value, where no column has that name.
CONFIG_LIKE = re.compile(r"mitigations?|variant|setup|setting|scenario")
AVERAGE = re.compile(r"mean|average|avg|median|geomean")
# Numbers trials, or repeats. A run has iterations, so the order is from the outside in.
COUNTERS = ("reboot", "run", "pass", "attempt", "iteration", "iter", "repetition", "repeat", "rep", "sample")
NUMBERED_TRIAL = re.compile(rf"(.*?)[\s_,:-]*(?<![a-z])(?:boot|trial|round|{'|'.join(COUNTERS)})[\s_#]*(\d+)", re.I)
# Remarks, and figures worked out from the values.
ASIDE = re.compile(
    r"(.* )?(notes?|comments?|remarks?|date|datetime|timestamp|time stamp|stddev|stdev|std dev|sd|variance)( .*)?"
    r"|(.* )?(overhead|diff|difference|delta|speed ?up|slow ?down)( (pct|percent|%|vs .*))?"
    r"|((%|pct|percent|relative|perf|performance) )?(change|ratio|impact|loss|gain)( (pct|percent|%|vs .*))?"
    r"|perf(ormance)? (hit|drop|cost)|(perf(ormance)? )?(penalty|degradation|regression|improvement)"
    r"|%|±|std|stderr|(std|standard) (deviation|error)|deviation|cv|ci( low| high)?|min|max|minimum|maximum|relative"
    r"|total|sum|author|tester|started|finished"
)
ROW_NUMBER = re.compile(r"id|index|#|no|nr|row|unnamed \d+|")
# What a benchmark is told, as opposed to what it measures.
PARAMETER = re.compile(
    r"(.* )?(n?threads?|clients?|conn(ection)?s?|concurrency|n?jobs|numjobs|workers?|procs|processes|users|v?cpus|cores"
    r"|(block|file|batch|buffer)?size|bs|(io|queue)?depth|qd|batch|scale|drive|disk|device|dataset|warehouses|payload)"
    r"( count| factor| [kmg]i?b| bytes)?|(offered|target) .*|year"
)
# What a config may change, and must be the same in all of its trials.
PART_OF_CONFIG = re.compile(
    r"(.* )?(microcode|ucode|bios|uefi|firmware|kernel|os|windows|mitigations?|smt|ht|hyper ?threading|k?pti|ibrs|ssbd"
    r"|retpolines?|spectre|meltdown|mds|governor|turbo|patch(ed)?|sheet|section|command)( .*)?"
)
# Says where a row came from or how it went, unless every config has the same ones.
ORIGIN = re.compile(
    r"(.* )?(file|filename|path|log|source|url|link|uuid|description|label|status"
    r"|temp|temperature|runs|ratio|loss)( .)?"
)
TYPICAL_CONFIG = re.compile(r"(.* )?(on|off|before|after|stock|baseline|(un)?patched|(un)?mitigated|mitigations|nosmt)")
SUMMARY = re.compile(
    r"(?:(?:grand |sub-?)?totals?|sum|(?:overall |total )?(?:average|avg\.?|mean)|median|geo(?:metric|\.)? ?mean"
    r"(?: of all(?: test)? results)?|st(?:an)?d(?:ard|\.)? ?dev(?:iation|\.)?|stdev"
    r"|summe|gesamt(?:ergebnis)?|mittelwert|durchschnitt|somme|moyenne|promedio|totale|totaal|gemiddelde"
    r"|итого|среднее|合計|合计|总计|平均值?):?",
    re.IGNORECASE,
)
# Beside a total or an average these are summaries too. Alone, Max may well be a config.
EXTREME = re.compile(r"(min|max|minimum|maximum|count):?", re.IGNORECASE)
# A row that compares the configs above it.
COMPARISON = re.compile(r"(% )?(overhead|diff|difference|delta|change|ratio|speed ?up|slow ?down)( pct| percent| %)?")
REMARKS = re.compile(r"notes?|comments?|remarks?")
TYPICAL_METRIC = re.compile(
    r"(.* )?(reads?|writes?|single( core)?|multi( core)?|real|user|sys|system|get|set|send|recv)"
)
_FAULTS = re.compile(r"(.* )?(errors|failures|timeouts)")


def is_typical_config(name: str) -> bool:
    return bool(TYPICAL_CONFIG.fullmatch(words(name)))


def plain(heading: str) -> str:
    """Without what is in brackets."""
    return _BRACKETED.sub("", heading).strip()


def words(heading: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|[%±]|^#$", plain(heading).lower())) or brackets(heading)


@lru_cache(maxsize=4096)
def brackets(heading: str) -> str:
    inside = (part.strip() for text in _BRACKETED.findall(heading) for part in re.split("[,;]", text))
    return str(next((text for text in inside if "better" not in text.lower()), ""))


def column(heading: str) -> str | None:
    """Which of the samples' own columns it is."""
    key = words(heading).replace(" ", "_")
    if key == "cpus" or (key == "cpu" and ("%" in heading or parse_unit_direction(brackets(heading)))):
        return None
    spellings = (_ALIASES.get(each, each) for each in (key, key.removesuffix("s")))
    return next((name for name in spellings if name in COLUMNS), None)


def unit(heading: str) -> str:
    """`Compile Time (s)` and `time_ms` name one."""
    *others, last = re.split(r"[\s_]+", heading)
    return brackets(heading) or (last if others and parse_unit_direction(last) else "")


@lru_cache(maxsize=4096)
def direction(heading: str) -> str | None:
    found = (
        parse_unit_direction(unit(heading)) or parse_unit_direction(plain(heading)) or parse_heading_direction(heading)
    )
    return found or (LOWER if _FAULTS.fullmatch(words(heading)) else None)


def is_measured(heading: str) -> bool:
    return bool(direction(heading) or "is better" in heading.lower()) and not PARAMETER.fullmatch(words(heading))


def config_and_metric(heading: str) -> tuple[str, str]:
    """Split a wide table's `patched latency (ms)`. What is in the brackets of `4.15 (KPTI)` is part of the name."""
    inside = brackets(heading)
    measured = direction(inside) or parse_unit_direction(inside) or "is better" in heading.lower()
    name, rest = (plain(heading), heading[len(plain(heading)) :]) if measured else (heading, "")
    parts = re.split(r"([\s_:]+)", name)
    # One letter, as in `Config S`, is no unit.
    ends = [len(part) > 1 and bool(parse_unit_direction(part) or _is_measure_word(part)) for part in parts[::2]]
    first = next((at for at, end in enumerate(ends) if not end), len(ends))
    last = next((at for at in range(len(ends), first, -1) if not ends[at - 1]), first)
    metric = " ".join(parts[::2][:first] + parts[::2][last:])
    return "".join(parts[2 * first : max(2 * last - 1, 0)]), f"{metric}{rest}".strip()


def _is_measure_word(word: str) -> bool:
    return bool(
        re.fullmatch(
            r"time|runtime|latency|duration|elapsed|throughput|bandwidth|errors|mean|avg|median|p\d\d+", word, re.I
        )
    )
