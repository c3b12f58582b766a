"""Say in one sentence where a row's extra time goes, or that the counters do not explain it."""

from collections.abc import Sequence

from ...common.metric import RATE_AT_SLO
from ...common.text import count, some
from ...results.analysis import time_split
from ...results.analysis.time_split import CPU_PARTS, TIME_PARTS
from ..tables import Row

NEARLY_ALL, MOST, NOTABLE = 0.85, 0.55, 0.15
NAMES = {"user": "user time", "system": "kernel time", "waiting": "waiting"}
# A host is busy if other work takes this share of the CPUs that the workload may use, and together they fill them.
BUSY_SHARE, FULL_SHARE = 0.25, 0.75
# Extra CPU time that is less than this share of the extra time is not its cause, even on a busy host.
LEAST_RUNNING = 0.1
# Each event's name, and the most microseconds that mitigations could add to one. More than that has another cause.
EVENTS = {"switches": ("context switches", 20), "faults": ("page faults", 5), "interrupts": ("interrupts", 5)}
WAITS = {
    "iowait": "the host waited about that much longer for its disks",
    "steal": "the hypervisor took about that much more time from the host",
    "interrupt": "the host spent about that much more time on interrupts",
}
# A workload that reads and writes less than this is not the one for which the host's disks were busy.
MIN_DISK_BYTES_PER_S = 50_000
UNEXPLAINED = "the counters do not explain it, because "
ALONGSIDE = "its extra CPU time is more than its extra time. Some of that work ran on the side, and delayed nothing"
OBSTACLES = {
    time_split.NO_COUNTERS: "these trials have none. Windows and earlier releases record none",
    time_split.TOO_SHORT: "its runs are too short for the kernel's clock",
    time_split.NOT_PER_WORK: "its primary metric is a latency or a limit, and not the time for an amount of work",
    time_split.SEVERAL_PARTS: "they cover the whole run, whose parts changed by different amounts",
    time_split.PARTLY_TIMED: "they cover the whole run, and its metric times only a part of it",
    time_split.OUTSIDE: "its work ran outside its own processes, on a host that had other work too",
}


def describe_cause(row: Row) -> tuple[str, str]:
    """Return the cause as a word for programs, and as a sentence without its capital and its full stop."""
    if row["metric"] == RATE_AT_SLO:
        return "unexplained", UNEXPLAINED + "its search offers each config different loads"
    if row["obstacle"]:
        return "unexplained", UNEXPLAINED + OBSTACLES[row["obstacle"]]
    if row["cpus"] < row["baseline_cpus"] and row["waiting_pct"] > row["overhead_pct"] / 2:
        return "fewer_cpus", _describe_fewer_cpus(row)
    if _works_alongside(row):
        return "unexplained", UNEXPLAINED + ALONGSIDE
    cause, sentence = _describe_parts(row, TIME_PARTS)
    more_cpu_pct, overhead_pct = row["user_pct"] + row["system_pct"], row["overhead_pct"]
    queues = _is_busy(row) and row["waiting_pct"] > NOTABLE * overhead_pct
    # A workload that mostly sleeps can double its CPU time, and not be slower for it.
    has_weight = overhead_pct - row["waiting_pct"] > LEAST_RUNNING * overhead_pct
    if (queues or cause == "unexplained") and has_weight and more_cpu_pct > overhead_pct / 2:
        # Each extra second of CPU time must also queue for its CPU. That waiting is an effect, and not the cause.
        cpu_cause, words = _describe_parts(row, CPU_PARTS, "that")
        if cpu_cause != "unexplained":
            cause, sentence = cpu_cause, f"it needs {more_cpu_pct:,.0f}% more CPU time for the same work, and {words}"
            if queues:
                sentence += ". The host was busy, so that time also waits in the queue behind other work"
    if cause == "user" and row["system_low_pct"] > 0 and row["system_pct"] > NOTABLE * more_cpu_pct:
        sentence += ". Kernel time grew too, and the end of each system call counts as user time"
    return cause, sentence


def _is_busy(row: Row) -> bool:
    others, cpus = row["other_cpus"], row["cpus"]
    return bool(others > BUSY_SHARE * cpus and others + row["own_cpus"] > FULL_SHARE * cpus)


def _works_alongside(row: Row) -> bool:
    """Tell whether the extra CPU time is clearly too much for the extra time, as when a service spins."""
    # Processes that keep CPUs busy together overlap more or less as their work changes, so they get more room.
    room = NOTABLE if row["baseline_own_cpus"] < 0.5 else 1
    return bool(row["waiting_pct"] < -room * row["overhead_pct"] and not row["waiting_high_pct"] >= 0)


def _describe_parts(row: Row, parts: Sequence[str], whole: str = "it") -> tuple[str, str]:
    gained = sum(max(row[f"{part}_pct"], 0) for part in parts)
    # A part whose trials do not vary at all has no interval.
    shares = {part: row[f"{part}_pct"] / gained for part in parts if not row[f"{part}_low_pct"] <= 0}
    clear = sorted((part for part in shares if shares[part] >= NOTABLE), key=lambda part: -shares[part])
    if sum(shares[part] for part in clear) < 0.5:
        return "unexplained", UNEXPLAINED + "they vary too much between trials"
    causes = [part.removesuffix("_elapsed") for part in clear]
    share, cause = shares[clear[0]], causes[0]
    if share < MOST:
        named = [f"{shares[part]:.0%} of {whole} is {NAMES[each]}" for part, each in zip(clear, causes, strict=True)]
        return "mixed", some(named)
    amount = f"nearly all of {whole}" if share >= NEARLY_ALL else f"most of {whole} ({share:.0%})"
    details = {"system": _describe_kernel_time, "waiting": _describe_waiting}
    return cause, f"{amount} is {NAMES[cause]}{details[cause](row) if cause in details else ''}"


def _describe_fewer_cpus(row: Row) -> str:
    change = row["user_pct"] + row["system_pct"]
    return (
        f"the work waits for a CPU: it has {count(round(row['cpus']), 'CPU')} in place of {row['baseline_cpus']:.0f}, "
        f"and needs {abs(change):.0f}% {'less' if change < 0 else 'more'} CPU time"
    )


def _describe_kernel_time(row: Row) -> str:
    likely = [event for event, (_, most_us) in EVENTS.items() if 0 < row[f"{event}_extra_us"] <= most_us]
    if not likely:
        return ", probably in system calls: there are too few context switches, page faults and interrupts to cause it"
    event = min(likely, key=lambda event: row[f"{event}_extra_us"] / EVENTS[event][1])
    rate = f"{float(format(row[f'{event}_per_s'], '.2g')):,.0f} {EVENTS[event][0]} a second"
    # Did the events grow about as much as the kernel's time?
    if row[f"{event}_growth_pct"] * (100 - row["baseline_user_pct"]) > 50 * row["system_pct"]:
        return f": {rate}, {row[f'{event}_growth_pct']:,.0f}% more of them for the same work"
    return f": {rate}, with {row[f'{event}_extra_us']:.2g} µs more for each"


def _describe_waiting(row: Row) -> str:
    waits = [wait for wait in WAITS if wait != "iowait" or row["disk_bytes_per_s"] >= MIN_DISK_BYTES_PER_S]
    wait = max(waits, key=lambda wait: row[f"{wait}_wait_pct"])
    if row[f"{wait}_wait_pct"] >= MOST * row["waiting_pct"]:
        return f": {WAITS[wait]}"
    # The host's wait for disks is counted only on idle CPUs, so a busy host shows none.
    before_pct = row["baseline_disk_pct"]
    if "iowait" in waits and before_pct * (1 + max(row["overhead_pct"] / 200, NOTABLE)) < 100:
        amount = f"{100 / before_pct:,.1f} times as many bytes" if before_pct >= 0.1 else "far more"
        return f", probably for disks: it reads and writes {amount} for the same work"
    queue = ". The host was busy, so some of it may be the queue behind other work" if _is_busy(row) else ""
    return f", and the counters do not explain what for{queue}"
