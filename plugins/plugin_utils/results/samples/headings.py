"""Work out what a column holds from the words in its heading."""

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
# The patterns below match the output of `normalise`.
# A column with such a heading is the config, or the value, if no column has that exact name.
CONFIG_LIKE = re.compile(r"mitigations?|variant|setup|setting|scenario")
AVERAGE = re.compile(r"mean|average|avg|median|geomean")
# Columns that number trials or repeats. The outermost comes first: a run contains iterations.
NUMBERINGS = ("reboot", "run", "pass", "attempt", "iteration", "iter", "repetition", "repeat", "rep", "sample")
NUMBERED_TRIAL = re.compile(rf"(.*?)[\s_,:-]*(?<![a-z])(?:boot|trial|round|{'|'.join(NUMBERINGS)})[\s_#]*(\d+)", re.I)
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
# Things that a config may change. They must be the same in all trials of one config.
PART_OF_CONFIG = re.compile(
    r"(.* )?(microcode|ucode|bios|uefi|firmware|kernel|os|windows|mitigations?|smt|ht|hyper ?threading|k?pti|ibrs|ssbd"
    r"|retpolines?|spectre|meltdown|mds|governor|turbo|patch(ed)?|sheet|section|command)( .*)?"
)
# Such a column says where a row came from or how it went. It is a parameter only if all configs share its values.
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
# Next to a total or an average, these are summaries too. On its own, Max may be a config.
EXTREME = re.compile(r"(min|max|minimum|maximum|count):?", re.IGNORECASE)
# A row that compares the configs above it.
COMPARISON = re.compile(r"(% )?(overhead|diff|difference|delta|change|ratio|speed ?up|slow ?down)( pct| percent| %)?")
REMARKS = re.compile(r"notes?|comments?|remarks?")
TYPICAL_METRIC = re.compile(
    r"(.* )?(reads?|writes?|single( core)?|multi( core)?|real|user|sys|system|get|set|send|recv)"
)
_FAULTS = re.compile(r"(.* )?(errors|failures|timeouts)")


def is_typical_config(name: str) -> bool:
    return bool(TYPICAL_CONFIG.fullmatch(normalise(name)))


def strip_brackets(heading: str) -> str:
    """Remove the brackets and what is in them."""
    return _BRACKETED.sub("", heading).strip()


def normalise(heading: str) -> str:
    """Reduce a heading to its words, in lower case and without punctuation."""
    return " ".join(re.findall(r"[^\W_]+|[%±]|^#$", strip_brackets(heading).lower())) or read_brackets(heading)


@lru_cache(maxsize=4096)
def read_brackets(heading: str) -> str:
    """Return the first thing in brackets that is not a remark such as "lower is better"."""
    inside = (part.strip() for text in _BRACKETED.findall(heading) for part in re.split("[,;]", text))
    return str(next((text for text in inside if "better" not in text.lower()), ""))


def match_column(heading: str) -> str | None:
    """Return the samples column that a heading names, or None."""
    key = normalise(heading).replace(" ", "_")
    if key == "cpus" or (key == "cpu" and ("%" in heading or parse_unit_direction(read_brackets(heading)))):
        return None
    spellings = (_ALIASES.get(each, each) for each in (key, key.removesuffix("s")))
    return next((name for name in spellings if name in COLUMNS), None)


def find_unit(heading: str) -> str:
    """Return the unit in a heading such as `Compile Time (s)` or `time_ms`."""
    *others, last = re.split(r"[\s_]+", heading)
    return read_brackets(heading) or (last if others and parse_unit_direction(last) else "")


@lru_cache(maxsize=4096)
def find_direction(heading: str) -> str | None:
    found = (
        parse_unit_direction(find_unit(heading))
        or parse_unit_direction(strip_brackets(heading))
        or parse_heading_direction(heading)
    )
    return found or (LOWER if _FAULTS.fullmatch(normalise(heading)) else None)


def is_measured(heading: str) -> bool:
    has_direction = bool(find_direction(heading)) or "is better" in heading.lower()
    return has_direction and not PARAMETER.fullmatch(normalise(heading))


def split_config_and_metric(heading: str) -> tuple[str, str]:
    """Split a heading such as `patched latency (ms)`. In `4.15 (KPTI)`, the brackets are part of the config's name."""
    inside = read_brackets(heading)
    measured = find_direction(inside) or parse_unit_direction(inside) or "is better" in heading.lower()
    name, rest = (strip_brackets(heading), heading[len(strip_brackets(heading)) :]) if measured else (heading, "")
    parts = re.split(r"([\s_:]+)", name)
    # A single letter, as in `Config S`, is not a unit.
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
