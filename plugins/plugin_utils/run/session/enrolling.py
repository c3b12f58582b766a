"""Put a controller's planned hosts into their pools, and draw the first hosts under `sidelab_rounds: auto`."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass

from ...common.text import count
from ...settings.table import MIN_POOL_HOSTS
from ...store.pools import lock_roster, read_roster
from ...store.run_folder import RunFolder
from ..planning import pooling, sampling
from ..planning.printout import HostPrintout
from . import dealing, looking

MOST_POOLS_SHOWN = 20


@dataclass(frozen=True)
class Enrolment:
    # The pools' lines in the printed plan.
    lines: list[str]
    # By host, in their random order: the rounds that are added for the next look, or for a screening.
    drawn: dict[str, int]


def enrol_hosts(
    run: RunFolder,
    seed: int,
    applicants: Mapping[str, pooling.Applicant | None],
    inventory: Mapping[str, str],
    dry_run: bool,
) -> Enrolment:
    alike: dict[str, dict[str, pooling.Applicant]] = defaultdict(dict)
    for host, applicant in applicants.items():
        if applicant:
            alike[applicant["key"]][host] = applicant
    with nullcontext(read_roster(run)) if dry_run else lock_roster(run) as roster:
        # The slices of an AWX job each see a part of the inventory.
        roster.inventory |= inventory
        pools = pooling.enrol(roster, applicants)
        looking.drop_absent(run, roster, applicants)
        dealt, screenings = dealing.deal_screenings(run, seed, applicants, dry_run)
    is_named = any(inventory.values())
    shown = [
        key
        for key, pool in pools.items()
        if is_named or any(each["sampling"] for each in alike[key].values()) or len(pool.members) >= MIN_POOL_HOSTS
    ]
    lines = [line for key in shown[:MOST_POOLS_SHOWN] for line in pooling.describe_pool(pools[key], alike[key], seed)]
    if len(shown) > MOST_POOLS_SHOWN:
        lines.append(f"And {count(len(shown) - MOST_POOLS_SHOWN, 'more pool')}.")
    added = {host: n for pool in pools.values() for host, n in next(sampling.list_looks(pool, seed))[0].items()}
    added |= dealt
    return Enrolment(
        [*lines, *screenings], {host: added[host] for host in sampling.order_hosts(added, seed) if host in applicants}
    )


def add_drawn_rounds(part: HostPrintout, applicant: pooling.Applicant, rounds: int) -> HostPrintout:
    """Return a host's part of the plan, with the rounds that it was drawn for."""
    grown = part.copy()
    grown["trials"] += rounds * applicant["trials_per_round"]
    grown["reboots"] = rounds * applicant["reboots_per_round"] + (part["reboots"] or applicant["reboots_per_session"])
    if session := part.get("session"):
        grown["session"] = {**session, "seconds": session["seconds"] + rounds * session["first_round_s"]}
    return grown
