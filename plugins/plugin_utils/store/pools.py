"""pools.json: the pools of a run, and how far `sidelab_rounds: auto` has come in each. All controllers share it."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field

from ...module_utils import files
from .run_folder import RunFolder, lock_file, write_with_reserve

FILE = "pools.json"


@dataclass(frozen=True)
class Membership:
    """A host's pool, in its plan."""

    # sidelab_pool, or empty.
    name: str
    # Equal for the hosts of one pool. Hosts with one name but different CPUs have different keys.
    key: str


@dataclass(frozen=True)
class Sampling:
    """`sidelab_rounds: auto` in a host's plan."""

    max_rounds: int
    # The precision at which to stop. None if only the budget decides.
    precision_pct: float | None


@dataclass
class Member:
    # Equal for hosts with the same hardware, kernel, microcode and BIOS.
    kind: str
    # The rounds in its plan.
    rounds: int
    # None if the host has a fixed number of rounds.
    sampling: Sampling | None
    # False once no running controller can measure it.
    present: bool = True


@dataclass
class Pool:
    title: str
    members: dict[str, Member] = field(default_factory=dict)
    # The position in sampling.TARGETS of the sample's size.
    stage: int = 0
    # The number of the look that the present trials are for, and whether it has been taken.
    look: int = 1
    looked: bool = False
    # The hosts that seemed to suffer, each with the rounds that it gets for that.
    doubted: dict[str, int] = field(default_factory=dict)
    # Why the sampling has ended. Empty while it goes on.
    outcome: str = ""


@dataclass
class Roster:
    # The sidelab_pool of each host in the inventory, with those that --limit leaves out. Empty for no name.
    inventory: dict[str, str] = field(default_factory=dict)
    # By key.
    pools: dict[str, Pool] = field(default_factory=dict)


def read_roster(run: RunFolder) -> Roster:
    """Return an empty roster if there is none, or if it is damaged. A resumed run writes it again."""
    try:
        stored = json.loads(files.read(run.path / FILE) or "")
        pools = {key: Pool(**pool) for key, pool in stored["pools"].items()}
        for key, pool in pools.items():
            pool.members = {
                host: Member(**each | {"sampling": each["sampling"] and Sampling(**each["sampling"])})
                for host, each in stored["pools"][key]["members"].items()
            }
        return Roster({host: str(name) for host, name in stored["inventory"].items()}, pools)
    except (ValueError, LookupError, TypeError, AttributeError):
        return Roster()


@contextmanager
def lock_roster(run: RunFolder) -> Iterator[Roster]:
    """Yield the roster under an exclusive lock, and store any change to it."""
    with lock_file(run.path / f".{FILE}.lock"):
        roster = read_roster(run)
        before = asdict(roster)
        yield roster
        if (after := asdict(roster)) != before:
            write_with_reserve(run.path, lambda: files.replace(run.path / FILE, json.dumps(after, indent=1).encode()))
