"""`sidelab_precision` in a plan, and the second stage of rounds. The analysis chooses how many are needed."""

from dataclasses import replace

from ...common.errors import HostRefusedError
from ...common.text import count
from ...settings.parsing import MAX_TRIALS, Settings
from ...store.host_state import HostState
from ...store.plan import Plan, Precision
from ...store.run_folder import HostFolder
from .pooling import add_rounds


def apply_settings(plan: Plan, settings: Settings) -> Plan:
    """Return the plan with the precision that the settings ask for. Refuse a plan with too many trials."""
    is_fixed = settings.precision_pct is None and not settings.auto_rounds
    most = settings.rounds if is_fixed else settings.max_rounds
    if most * len(plan.configs) > MAX_TRIALS:
        setting = "sidelab_rounds" if is_fixed else "sidelab_max_rounds"
        raise HostRefusedError(
            f"its {len(plan.configs)} configs in {most} rounds are more than {MAX_TRIALS:,} trials. "
            f"Set {setting} to at most {MAX_TRIALS // len(plan.configs)}",
            code="too-many-trials",
        )
    if settings.precision_pct is None or settings.auto_rounds:
        return plan
    if plan.in_blocks:
        raise HostRefusedError(
            "its BIOS versions run in blocks, and sidelab_precision needs shuffled rounds to judge the noise. "
            "Leave it out, and set sidelab_rounds",
            code="precision-in-blocks",
        )
    return replace(plan, precision=Precision(settings.precision_pct, settings.rounds, settings.max_rounds))


def merge_earlier(plan: Plan, earlier: Plan) -> Plan:
    """Merge a resumed run's precision and cap into the earlier plan. The number of first rounds never changes."""
    order = max(plan.order, earlier.order, key=len)
    rule = plan.precision or (earlier.precision and replace(earlier.precision, max_rounds=len(order)))
    if rule:
        first = earlier.precision.first_rounds if earlier.precision else len(order)
        rule = Precision(rule.precision_pct, first, max(rule.max_rounds, len(order)))
    return replace(plan, order=order, precision=None if plan.sampling else rule)


def plan_second_stage(folder: HostFolder, seed: int, baseline: str | None) -> str | None:
    """Add the rounds that the precision needs, once the first ones are done. Return a line for the user.

    The choice depends only on the first rounds, so calling this again gives the same result.
    """
    plan = Plan.read(folder)
    if plan.precision is None or not HostState.read(folder).takes_trials:
        return None
    # pandas takes a second to load, which other runs need not wait for.
    from ...results.analysis.precision import count_rounds
    from ...results.evidence import runs

    record, samples = runs.read_host(folder)
    if not samples["value"].notna().any():
        return None
    has_it = baseline and baseline.casefold() in samples["config"].cat.categories.str.casefold()
    chosen = count_rounds(samples, baseline if has_it else None, {record.name: record.baseline or ""})
    if chosen.empty:
        return None
    needed, rounds = map(int, chosen.iloc[0])
    add_rounds(plan, rounds, seed, folder.name, folder.read_survey()).write(folder)
    capped = f", and the cap is {rounds}" if needed > rounds else ""
    return f"{folder.name}: ±{plan.precision.precision_pct:g}% takes {count(needed, 'round')}{capped}"
