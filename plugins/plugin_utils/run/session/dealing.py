"""Deal each screening's pairs of boots to a controller's hosts. The hosts' stored plans are the only record of that."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from ...common.errors import InputError
from ...store.host_state import HostState
from ...store.plan import Design, Plan
from ...store.run_folder import HostFolder, RunFolder, Slot
from ..planning import screening
from ..planning.pooling import Applicant
from ..planning.screening import Pair, Share


def deal_screenings(
    run: RunFolder, seed: int, applicants: Mapping[str, Applicant | None], dry_run: bool
) -> tuple[dict[str, int], list[str]]:
    """Return the number of pairs that each host gains, and lines for the printed plan.

    An applicant that is None was refused. Hold the roster's lock, so that two shards never take the same pair.
    """
    groups: dict[str, dict[str, Share]] = defaultdict(dict)
    titles = {}
    for host, applicant in applicants.items():
        if applicant and (share := applicant["share"]):
            groups[share["key"]][host], titles[share["key"]] = share, applicant["title"]
    elsewhere = _read_held_elsewhere(run, applicants) if groups else {}
    gained, lines = {}, []
    for key, shares in groups.items():
        design = max((Design(**share["design"]) for share in shares.values()), key=lambda each: each.passes)
        held = [*elsewhere.get(key, []), *(pair for share in shares.values() for pair in share["held"])]
        dealt = screening.deal_pairs(design, {host: len(share["held"]) for host, share in shares.items()}, held, seed)
        for host, pairs in dealt.items():
            gained[host] = len(pairs)
            if not dry_run:
                plan = Plan.read(run.host(host))
                replace(plan, order=[*plan.order, *pairs]).write(run.host(host))
        idle = sum(not share["held"] and host not in dealt for host, share in shares.items())
        lines += [f"Screening of {titles[key]}:", *screening.describe_deal(design, dealt, idle)]
    return gained, lines


def _read_held_elsewhere(run: RunFolder, applicants: Mapping[str, Applicant | None]) -> dict[str, list[Pair]]:
    """Return by design the pairs of the hosts that this controller will not measure."""
    held: dict[str, list[Pair]] = defaultdict(list)
    for folder in run.hosts():
        # The report cannot use a host with damaged files, so its pairs are dealt again.
        with suppress(InputError, LookupError, TypeError):
            if applicants.get(folder.name) or not folder.has("plan"):
                continue
            if share := screening.describe_share(Plan.read(folder), folder.read_survey()):
                is_gone = folder.name in applicants or HostState.read(folder).refused
                held[share["key"]] += _list_finished(folder, share["held"]) if is_gone else share["held"]
    return held


def _list_finished(folder: HostFolder, pairs: Collection[Pair]) -> Iterator[Pair]:
    done = folder.proven_trials()
    return (pair for number, pair in enumerate(pairs, 1) if all(Slot(number, config) in done for config in pair))
