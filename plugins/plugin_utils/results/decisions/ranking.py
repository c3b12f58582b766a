"""Rank a fleet's pools by how much they stand to pay, from a few seconds of each host's usual work.

A score is event rates times rough costs. That can put hosts in order, but it misses most indirect costs. So scores are
shown only against each other, and never as an overhead.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from ....module_utils.records.state import State
from ....module_utils.records.survey import RestrictedProgram, Survey
from ...mitigations import mechanisms
from ...mitigations.mechanisms import ENTRY, KERNEL, SSBD, SWITCH
from ...mitigations.running import add_features

# No counter has the system calls. So assume that one takes this much kernel time.
CALL_S = 2e-6
# The share of a process's time that SSBD takes, and that STIBP takes while SMT is on.
RESTRICTED_SHARE = 0.1
# Below this share of its CPUs, a pool's sample shows only what an idle host does.
IDLE_SHARE = 0.02
CAUSES = ("kernel entries", "context switches", "SSBD and STIBP")


@dataclass(frozen=True)
class RankedPool:
    pool: str
    # The hosts that were sampled. The figures are their means, and the rates are for one CPU.
    hosts: int
    # 100 for the first pool.
    score: float
    # Empty if it stands to pay nothing.
    cause: str
    busy_pct: float
    kernel_pct: float
    switches_per_s: float
    interrupts_per_s: float
    faults_per_s: float


@dataclass(frozen=True)
class Restriction:
    """The processes of one program that run under the same mitigations for the same reason."""

    # None if it is every process.
    program: str | None
    under: list[str]
    why: str
    hosts: list[str]
    processes: int | None
    cpus: float | None


@dataclass(frozen=True)
class Ranking:
    pools: list[RankedPool]
    restrictions: list[Restriction]
    # Windows hosts have no sample, and on some hosts the login sees only its own processes.
    not_sampled: list[str]
    partly_seen: list[str]


def rank(pools: Sequence[tuple[str, Sequence[str]]], surveys: Mapping[str, Survey]) -> Ranking:
    """Rank the pools, each given as its label and its hosts."""
    hosts, labels = [host for _, members in pools for host in members], Counter(label for label, _ in pools)
    sampled = {host: surveys[host] for host in hosts if "sample" in surveys[host]}
    means = {}
    for name, members in pools:
        label = name if labels[name] == 1 else f"{name}, like {members[0]}"
        if figures := [_assess_host(sampled[host]) for host in members if host in sampled]:
            means[label] = {"hosts": len(figures)} | {key: fmean(each[key] for each in figures) for key in figures[0]}
    scores = {label: sum(each[cause] for cause in CAUSES) for label, each in means.items()}
    ranked = []
    for label in sorted(scores, key=lambda label: -scores[label]):
        figures_of, score = means[label], scores[label]
        causes = {cause: figures_of.pop(cause) for cause in CAUSES}
        cause, share = (max(causes, key=causes.__getitem__), score / max(scores.values())) if score else ("", 0)
        ranked.append(RankedPool(label, int(figures_of.pop("hosts")), 100 * share, cause, **figures_of))
    return Ranking(
        ranked,
        _list_restrictions(sampled),
        [host for host in hosts if host not in sampled],
        [host for host, survey in sampled.items() if not survey["sample"]["sees_all"]],
    )


def _assess_host(survey: Survey) -> dict[str, float]:
    """Return the host's rates, and for each cause the share of its CPUs that is at stake."""
    sample, state = survey["sample"], add_features(survey["state"], survey["machine"])
    # Every figure is for one second of one CPU, so that large and small hosts compare.
    cpu_s = sample["seconds"] * max(state["online_cpus"], 1)
    rate = {name: count / cpu_s for name, count in sample["counters"].items()}
    # A mitigation that has been turned off is still what the host stands to pay.
    paid = [*mechanisms.list_running(state), *mechanisms.list_turned_off(state)]
    cost_s = {path: sum(each.paths.get(path, 0) for each in paid) / 1e9 for path in (ENTRY, KERNEL, SWITCH)}
    entries = max(rate["system_s"] / CALL_S, rate["faults"]) + rate["interrupts"]
    restricted_s = rate["user_s"] if any(each.name == SSBD for each in paid) else 0.0
    switching_s = rate["switches"] * cost_s[SWITCH]
    for program in sample["restricted"]:
        under = {name for control in program["controls"] for name in _list_effects(control, state)}
        restricted_s += len(under - {"IBPB"}) * program["cpu_s"] / cpu_s
        if "IBPB" in under:
            switching_s += program["switches"] / cpu_s * mechanisms.find("IBPB").paths[SWITCH] / 1e9
    kernel = rate["system_s"] + rate["interrupt_s"]
    at_stake = entries * (cost_s[ENTRY] + cost_s[KERNEL]), switching_s, restricted_s * RESTRICTED_SHARE
    return {
        **dict(zip(CAUSES, at_stake, strict=True)),
        "busy_pct": 100 * (rate["user_s"] + kernel),
        "kernel_pct": 100 * kernel,
        **{f"{event}_per_s": rate[event] for event in ("switches", "interrupts", "faults")},
    }


def _list_effects(control: str, state: State) -> list[str]:
    """Return what a process gets for turning a control on. The kernel takes the request even if it has no STIBP."""
    return ["SSBD"] if control == "store_bypass" else _list_branch_controls(state, "conditional")


def _list_branch_controls(state: State, modes: str) -> list[str]:
    """Return those of STIBP and IBPB that the kernel runs in one of these modes. STIBP does nothing without SMT."""
    line = state["vulnerabilities"].get("spectre_v2") or ""
    names = ["STIBP", "IBPB"] if state["smt_active"] else ["IBPB"]
    return [name for name in names if re.search(rf"\b{name}: (?:{modes})", line)]


def _list_restrictions(surveys: Mapping[str, Survey]) -> list[Restriction]:
    everywhere: dict[str, list[str]] = defaultdict(list)
    programs: dict[tuple[str, tuple[str, ...], str], list[tuple[str, int, float]]] = defaultdict(list)
    for host, survey in surveys.items():
        state = survey["state"]
        is_global = state["per_process"].get("store_bypass") == "globally mitigated"
        for name in [*(["SSBD"] if is_global else []), *_list_branch_controls(state, "always-on|forced")]:
            everywhere[name].append(host)
        for program in survey["sample"]["restricted"]:
            reasons = defaultdict(list)
            for control in program["controls"]:
                for name in _list_effects(control, state):
                    reasons[_explain(program, control, survey)].append(name)
            for why, under in reasons.items():
                cpus = program["cpu_s"] / survey["sample"]["seconds"]
                programs[program["name"], tuple(under), why].append((host, program["processes"], cpus))
    found = []
    for (name, names, why), uses in programs.items():
        hosts, processes, busy = zip(*uses, strict=True)
        found.append(Restriction(name, list(names), why, list(dict.fromkeys(hosts)), sum(processes), sum(busy)))
    by_kernel = [Restriction(None, [name], "kernel", hosts, None, None) for name, hosts in everywhere.items()]
    return by_kernel + sorted(found, key=lambda each: (-(each.cpus or 0), -len(each.hosts)))


def _explain(program: RestrictedProgram, control: str, survey: Survey) -> str:
    """Return `seccomp` or `prctl`. Before Linux 5.16, the kernel by default forced both on a process with seccomp."""
    state = survey["state"]
    # The line of Spectre v2 does not tell the two modes apart. Its default is that of SSBD.
    follows_seccomp = "seccomp" in (state["vulnerabilities"].get("spec_store_bypass") or "") or (
        control == "indirect_branch" and "spectre_v2_user=seccomp" in state["cmdline"]
    )
    return "seccomp" if follows_seccomp and program["seccomp"] and "force" in program["controls"][control] else "prctl"
