"""Pools in a plan: the pool that each host joins, and what `sidelab_rounds: auto` is likely to take."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, replace
from typing import Any, TypedDict, cast

from ....module_utils.records.survey import Survey
from ...axes.registry import describe_config
from ...common.text import count, some
from ...results.samples.machines import classify_machine
from ...settings.parsing import Settings
from ...settings.table import MIN_POOL_HOSTS
from ...store.plan import Plan, digest_likeness, shuffled_round
from ...store.pools import Member, Membership, Pool, Roster, Sampling
from . import blocks, sampling, screening
from .digests import digest, digest_hardware

ASSUMED_NOISE_PCT = 2


class Applicant(TypedDict):
    """What a planned host brings to its pool."""

    key: str
    title: str
    # The fields of a Member.
    kind: str
    rounds: int
    sampling: dict[str, Any] | None
    # The rounds of its plan that it has not finished.
    rounds_left: int
    trials_per_round: int
    reboots_per_round: int
    # The reboots that it takes to leave service and come back.
    reboots_per_session: int
    # How many results must be decided, and the budget that decides them.
    comparisons: int
    budget_pct: float | None
    share: screening.Share | None


def apply_settings(plan: Plan, settings: Settings, survey: Survey) -> Plan:
    """Return the plan with the host's pool. Under `auto` it has no rounds until the pool needs the host."""
    machine, name = survey["machine"], settings.pool or ""
    configs = [(config.name, describe_config(config)) for config in plan.configs]
    role = name.casefold() or (survey["state"]["kernel"], digest_likeness(plan, survey))
    key = digest(role, machine["cpu"]["name"], classify_machine(machine), configs)
    plan = replace(plan, pool=Membership(name, key))
    if not settings.auto_rounds:
        return plan
    precision_pct = settings.precision_pct or (None if settings.questions.budget else settings.negligible_pct)
    return replace(plan, order=[], sampling=Sampling(settings.max_rounds, precision_pct))


def add_rounds(plan: Plan, rounds: int, seed: int, host: str, survey: Survey) -> Plan:
    """Return the plan with `rounds` in all. With several BIOS versions, that is another pass through the blocks."""
    more, start = rounds - plan.rounds, len(plan.order) + 1
    if more <= 0:
        return plan
    if plan.in_blocks:
        added = blocks.order_rounds(seed, host, more, blocks.group_by_firmware(plan.configs, survey), start)
    else:
        added = [shuffled_round(seed, host, start + at, range(1, len(plan.configs) + 1)) for at in range(more)]
    return replace(plan, order=[*plan.order, *added])


def describe_applicant(plan: Plan, settings: Settings, survey: Survey, trials_left: int) -> Applicant:
    pool = cast(Membership, plan.pool)
    cpu, budget = survey["machine"]["cpu"]["name"], settings.questions.budget
    versions = len(blocks.group_by_firmware(plan.configs, survey)) if plan.in_blocks else 0
    # Each change of the BIOS's settings or version is one more reboot, and the first block runs twice.
    per_trial = plan.reboots + plan.sets_bios
    return {
        "key": pool.key,
        "title": f"{pool.name} ({cpu})" if pool.name else f"{cpu} ({some([w.name for w in plan.workloads], 3)})",
        "kind": digest(digest_hardware(survey), survey["state"]["microcode"]),
        "rounds": plan.rounds,
        "sampling": asdict(plan.sampling) if plan.sampling else None,
        "rounds_left": math.ceil(trials_left / plan.trials_per_round),
        "trials_per_round": plan.trials_per_round,
        "reboots_per_round": per_trial * plan.trials_per_round,
        "reboots_per_session": per_trial + versions * (1 + per_trial),
        "comparisons": (len(plan.configs) - 1) * len(plan.workloads),
        "budget_pct": budget.default_pct if budget else None,
        "share": screening.describe_share(plan, survey),
    }


def enrol(roster: Roster, applicants: Mapping[str, Applicant | None]) -> dict[str, Pool]:
    """Put a controller's hosts into their pools, and return those pools. A host that is None was refused."""
    for key, pool in roster.pools.items():
        for host in pool.members.keys() & applicants.keys():
            if (applicant := applicants[host]) is None:
                drop_member(pool, host)
            elif applicant["key"] != key:
                del pool.members[host]
    own = {}
    for host, applicant in applicants.items():
        if applicant:
            pool = own[applicant["key"]] = roster.pools.setdefault(applicant["key"], Pool(applicant["title"]))
            rule = Sampling(**applicant["sampling"]) if applicant["sampling"] else None
            pool.members[host] = Member(applicant["kind"], applicant["rounds"], rule)
            # The budget or the hosts may have changed, so the pool is decided again.
            pool.outcome = ""
    return own


def drop_member(pool: Pool, host: str) -> None:
    """Take a host out of the draw. One that was measured still counts in the sample."""
    if pool.members[host].rounds:
        pool.members[host].present = False
    else:
        del pool.members[host]


def describe_pool(pool: Pool, applicants: Mapping[str, Applicant], seed: int) -> Iterator[str]:
    """Yield the lines of the printed plan for one pool."""
    like = next(iter(applicants.values()))
    few = ". The result applies to no other host" if len(pool.members) < MIN_POOL_HOSTS else ""
    yield f"Pool {pool.title}: {count(len(pool.members), 'host')}{few}"
    if not like["sampling"]:
        return
    looks = list(sampling.list_looks(pool, seed))
    left = Counter({host: each["rounds_left"] for host, each in applicants.items()})
    looks[0] = (left + Counter(looks[0][0]), looks[0][1])
    per_round, per_session, noun = like["reboots_per_round"], like["reboots_per_session"], "reboots"
    if not per_round:
        per_round, noun = like["trials_per_round"], "trials"
    costs = [per_round * sum(added.values()) + per_session * len(added) for added, _ in looks]
    chances = _forecast_looks([after for _, after in looks], like, like["sampling"]["precision_pct"])
    likely = sum(cost * chance for cost, chance in zip(costs, chances, strict=True))
    goals = [f"the cost is clearly above or below {like['budget_pct']:g}%"] if like["budget_pct"] is not None else []
    goals += [f"its intervals are within ±{pct:g}%"] if (pct := like["sampling"]["precision_pct"]) else []
    how = "hosts are drawn at random" if len(pool.members) > sampling.TARGETS[0] else "every host is measured"
    yield f"  {how}, and it stops once {' or '.join(goals)}"
    if first := looks[0][0]:
        yield f"  the next batch: {describe_draw(first)}, {costs[0]:,} {noun}"
    yield f"  likely {likely:,.0f} {noun} in all, and at most {sum(costs):,} unless trials must be repeated"
    yield f"  'likely' assumes that no config has a cost, and that trials vary by {ASSUMED_NOISE_PCT}%"


def describe_draw(added: Mapping[str, int]) -> str:
    least, most = min(added.values()), max(added.values())
    rounds = count(most, "round") if least == most else f"{least} to {most} rounds"
    return f"{rounds} on {count(len(added), 'host')}"


def _forecast_looks(pools: list[Pool], like: Applicant, precision_pct: float | None) -> list[float]:
    """Return the chance of reaching each look."""
    # SciPy takes a second to load, which other runs need not wait for.
    from ...results.analysis.settling import forecast_decision

    chances = [1.0]
    for look, pool in enumerate(pools[:-1], pools[0].look):
        rounds = [member.rounds for member in pool.members.values() if member.rounds]
        units = len(rounds) if len(rounds) >= MIN_POOL_HOSTS else sum(rounds)
        noise = ASSUMED_NOISE_PCT / 100 * (2 * units / max(sum(rounds), 1)) ** 0.5
        each = forecast_decision(units, noise, look, like["budget_pct"], precision_pct)
        chances.append(min(chances[-1], 1 - each ** like["comparisons"]))
    return chances
