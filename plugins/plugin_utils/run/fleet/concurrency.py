"""How many hosts may be out of service at once, and whether one more may leave it now."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from ...common.text import some
from ...settings.fleet_limits import FleetLimits, Limit
from .fleet_state import FleetState

DEFAULT_LIMIT = Limit(10, is_percent=True)
# The name of the only set of hosts when sidelab_at_once sets one limit for all.
EVERY_HOST = "every host"
GROUP = "group "
_PUT_RIGHT = "Put that right with the playbook sidelab.fleet.restore"


@dataclass(frozen=True)
class Verdict:
    """Why a host may not start now. `final` means that waiting would not help."""

    reason: str
    final: bool = False


def count_like_hosts(sets_by_host: Iterable[Collection[str]], groups: Mapping[str, Collection[str]]) -> dict[str, int]:
    """Return the size of each set of similar hosts.

    An inventory group also counts its hosts that are not in the run, because they go on serving.
    """
    sizes = Counter(name for host_sets in sets_by_host for name in host_sets)
    return {
        name: len(groups[name.removeprefix(GROUP)]) if name.startswith(GROUP) else size for name, size in sizes.items()
    }


def compute_limits(
    host_sets: Collection[str], sizes: Mapping[str, int], limits: FleetLimits, hosts: int
) -> dict[str, int]:
    """Return the most hosts that may be out of service at once, for each set that a host belongs to."""
    if limits.at_once:
        return {EVERY_HOST: limits.at_once.count_among(hosts)}
    return {name: DEFAULT_LIMIT.count_among(sizes[name]) for name in host_sets}


def judge_start(
    fleet: FleetState,
    kind: str | None,
    limits: Mapping[str, int],
    max_lost: int,
    given_up: Collection[str],
    abandoned: Collection[str],
) -> Verdict | None:
    """Return why a host may not leave service now, or None if it may.

    `given_up` hosts could not be restored. `abandoned` hosts belong to a controller that has died. The first host of
    each `kind` is a canary: the others wait until it has booted every config.
    """
    stuck = [name for name in fleet.places if name in given_up or name in abandoned]
    busy = {name: place for name, place in fleet.places.items() if name not in stuck}
    if len(stuck) >= max_lost:
        return Verdict(f"{some(stuck)} did not come back to service. {_PUT_RIGHT}, or raise sidelab_max_lost", True)
    if any(place.paused for place in busy.values()):
        return Verdict("the run is paused")
    canaries = [name for name, place in busy.items() if place.kind == kind]
    if kind and kind not in fleet.cleared and canaries:
        return Verdict(f"{canaries[0]} goes first")
    for hosts, limit in limits.items():
        if hosts == EVERY_HOST:
            out = [name for name in fleet.places if name not in given_up]
        else:
            out = [name for name, place in fleet.places.items() if hosts in place.likes]
        if len(out) >= limit and busy.keys() & out:
            return Verdict(f"{some(out, 3)} {'is' if len(out) == 1 else 'are'} out of service")
        if len(out) >= limit:
            return Verdict(
                f"{some(out)} did not come back to service, and no more hosts like it may be out of service. "
                f"{_PUT_RIGHT}, or raise sidelab_at_once",
                True,
            )
    return None
