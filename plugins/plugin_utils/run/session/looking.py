"""`sidelab_rounds: auto` during a run: give a drawn host its rounds, and look at a pool once its hosts are done."""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from ...common.text import count, some
from ...store import host_state
from ...store.host_state import NOT_STARTED, HostState
from ...store.plan import Plan
from ...store.pools import Pool, Roster, lock_roster
from ...store.run_folder import HostFolder, RunFolder
from ..fleet import invocations
from ..planning import pooling, sampling

POLL_S = 2


def assign_rounds(run: RunFolder, host: str, seed: int) -> Plan:
    """Return the host's plan, with the rounds that its pool wants of it now."""
    folder = run.host(host)
    plan = Plan.read(folder)
    if not (plan.sampling and plan.pool):
        return plan
    with lock_roster(run) as roster:
        pool = roster.pools.get(plan.pool.key)
        if pool is None or not (rounds := sampling.draw_hosts(pool, seed).get(host)):
            return plan
        if pool.looked:
            pool.look, pool.looked, pool.outcome = pool.look + 1, False, ""
        grown = pooling.add_rounds(plan, rounds, seed, host, folder.read_survey())
        looks = [*plan.looks, *[0] * (len(plan.order) - len(plan.looks))]
        grown = replace(grown, looks=[*looks, *[pool.look] * (len(grown.order) - len(plan.order))])
        # From here on, other controllers wait for this host before they look.
        host_state.update(folder, lambda state: state if state.is_out else state.stopping(NOT_STARTED))
        grown.write(folder)
        pool.members[host].rounds = rounds
        return grown


def drop_absent(run: RunFolder, roster: Roster, own: Collection[str]) -> None:
    """Take the hosts out of the draw that were refused, or whose controller has ended."""
    running = (start for start in invocations.read_invocations(run) if start.is_running is not False)
    present = {*own, *(host for start in running for host in start.hosts)}
    for pool in roster.pools.values():
        for host, member in list(pool.members.items()):
            if member.sampling and host not in present:
                pooling.drop_member(pool, host)
            elif member.sampling and member.rounds and HostState.read(run.host(host)).refused:
                # It was refused as its turn came, so the next host in the order takes its place.
                del pool.members[host]


@dataclass(frozen=True)
class Observer:
    """One controller's part in the looks. Any controller may take a pool's look, and each measures its own hosts."""

    run: RunFolder
    seed: int
    own: Collection[str]
    say: Callable[[str], None]
    # `sidelab step` looks while its machine is still out of service.
    stays_out: bool = False

    def await_hosts(self, patience_s: float, why_stop: Callable[[], str | None]) -> list[str]:
        """Return our hosts that are needed next. Wait while other controllers measure the same pools."""
        since, seen = time.monotonic(), None
        while True:
            due, awaited = self.look()
            if due or not awaited or why_stop():
                return due
            progress = [(HostState.read(self.run.host(host)).at, host) for host in awaited]
            if seen is None:
                self.say(f"Waiting for {some(awaited)}, which another controller of this run is measuring")
            if progress != seen:
                since, seen = time.monotonic(), progress
            elif time.monotonic() - since > patience_s:
                self.say(f"No news of {some(awaited)}, so this controller stops. Resume the run to go on")
                return []
            time.sleep(POLL_S)

    def look(self) -> tuple[list[str], list[str]]:
        """Decide the pools whose hosts are done. Return our hosts that are due, and other controllers' to wait for."""
        due, awaited, is_stuck = [], [], False
        with lock_roster(self.run) as roster:
            drop_absent(self.run, roster, self.own)
            for pool in filter(self._is_ours, roster.pools.values()):
                unfinished = [host for host, member in pool.members.items() if member.present and member.rounds]
                unfinished = [host for host in unfinished if _is_unfinished(self.run.host(host)) and not self.stays_out]
                if stuck := [host for host in unfinished if host in self.own]:
                    self.say(f"Pool {pool.title}: {some(stuck)} did not finish, so no more hosts start. Resume the run")
                    # Two controllers that each have such a host must not wait for each other.
                    is_stuck = True
                    continue
                if not (unfinished or pool.outcome or sampling.draw_hosts(pool, self.seed)):
                    self.say(f"Pool {pool.title}, {self._decide(pool)}")
                drawn = sampling.draw_hosts(pool, self.seed)
                due += [host for host in drawn if host in self.own]
                awaited += [*unfinished, *drawn]
        return due, [] if is_stuck else awaited

    def _is_ours(self, pool: Pool) -> bool:
        return any(member.sampling and host in self.own for host, member in pool.members.items())

    def _decide(self, pool: Pool) -> str:
        # pandas takes a second to load, which other runs need not wait for.
        from ...results.decisions import stopping
        from ...results.decisions.study import Study
        from ...results.evidence import runs

        measured = [host for host, member in pool.members.items() if member.rounds]
        rules = [member.sampling for member in pool.members.values() if member.sampling]
        precision_pct = min(filter(None, (rule.precision_pct for rule in rules)), default=None)
        decision = stopping.decide(Study.ask(runs.read(self.run, measured)), precision_pct)
        pool.looked, where = True, f"look {pool.look} with {len(measured):,} of {count(len(pool.members), 'host')}"
        if not sampling.follow_decision(pool, self.seed, decision.is_open, decision.doubted):
            pool.outcome = decision.reason
            if decision.is_open or decision.doubted:
                pool.outcome += ", and sidelab_rounds: auto takes no more trials"
            return f"{where}: {pool.outcome}"
        added, _ = next(sampling.list_looks(pool, self.seed))
        return f"{where}: {decision.reason}. Next: {pooling.describe_draw(added)}"


def _is_unfinished(folder: HostFolder) -> bool:
    state = HostState.read(folder)
    return state.is_out or bool(state.stopped)
