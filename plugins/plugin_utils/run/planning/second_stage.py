"""Once a host's first rounds are done, add those that `sidelab_precision` calls for to its plan."""

from ...common.text import count
from ...store.host_state import HostState
from ...store.plan import Plan
from ...store.run_folder import HostFolder
from . import precision


def extend(folder: HostFolder, seed: int, baseline: str | None) -> str | None:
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
    folder.write("plan", precision.extended(plan, rounds, seed, folder.name).stored())
    capped = f", and the cap is {rounds}" if needed > rounds else ""
    return f"{folder.name}: ±{plan.precision.precision_pct:g}% takes {count(needed, 'round')}{capped}"
