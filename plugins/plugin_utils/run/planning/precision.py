"""`sidelab_precision` in a host's plan. results/analysis/precision.py chooses the number of rounds."""

from dataclasses import replace

from ...common.errors import HostRefusedError
from ...settings.parsing import MAX_TRIALS, Settings
from ...store.plan import Plan, Precision, shuffled_round


def asked(plan: Plan, settings: Settings) -> Plan:
    """Return the plan with the precision that the settings ask for. Refuse a plan with too many trials."""
    most = settings.rounds if settings.precision_pct is None else settings.max_rounds
    if most * len(plan.configs) > MAX_TRIALS:
        setting = "sidelab_rounds" if settings.precision_pct is None else "sidelab_max_rounds"
        raise HostRefusedError(
            f"its {len(plan.configs)} configs in {most} rounds are more than {MAX_TRIALS:,} trials. "
            f"Set {setting} to at most {MAX_TRIALS // len(plan.configs)}",
            code="too-many-trials",
        )
    if settings.precision_pct is None:
        return plan
    if plan.in_blocks:
        raise HostRefusedError(
            "its BIOS versions run in blocks, and sidelab_precision needs shuffled rounds to judge the noise. "
            "Leave it out, and set sidelab_rounds",
            code="precision-in-blocks",
        )
    return replace(plan, precision=Precision(settings.precision_pct, settings.rounds, settings.max_rounds))


def continued(plan: Plan, earlier: Plan) -> Plan:
    """Merge a resumed run's precision and cap into the earlier plan. The number of first rounds never changes."""
    order = max(plan.order, earlier.order, key=len)
    rule = plan.precision or (earlier.precision and replace(earlier.precision, max_rounds=len(order)))
    if rule:
        first = earlier.precision.first_rounds if earlier.precision else len(order)
        rule = Precision(rule.precision_pct, first, max(rule.max_rounds, len(order)))
    return replace(plan, order=order, precision=rule)


def extended(plan: Plan, rounds: int, seed: int, host: str) -> Plan:
    configs = range(1, len(plan.configs) + 1)
    more = [shuffled_round(seed, host, number, configs) for number in range(len(plan.order) + 1, rounds + 1)]
    return replace(plan, order=[*plan.order, *more])
