"""What summary.html, the top of report.html and the terminal say about a pool."""

from dataclasses import dataclass, field

from ...results.decisions.cases import FAIL, OUTCOMES, PASS, UNKNOWN
from ..findings import Finding
from ..fleet import shorten_cpu_name
from ..notation import Estimate


@dataclass(frozen=True)
class Badge:
    word: str
    # Its class in shell.css.
    colour: str = ""


BADGES = {PASS: Badge("Pass", "go"), FAIL: Badge("Fail", "stop"), UNKNOWN: Badge("Cannot tell", "unsure")}
NO_BUDGET, NOT_MEASURED = Badge("No budget"), Badge("Not measured")


@dataclass(frozen=True)
class Decision:
    badge: Badge
    action: str
    reason: str = ""
    # The config that the gate judged.
    config: str = ""
    # True if the advice is to roll that config out on the whole pool, or to keep today's. None for any other advice.
    rolls_out: bool | None = None


@dataclass(frozen=True)
class Purchase:
    """The hosts that must be bought once the spare ones are used."""

    hosts: int
    # At the upper end of the interval. None without an interval.
    most_hosts: int | None
    # None without a price.
    cost: float | None
    most_cost: float | None
    currency: str
    has_cents: bool


@dataclass(frozen=True)
class HostCount:
    """The extra hosts that a config needs, and what must be bought."""

    extra: str
    interval: str
    # What the extra hosts are worth, or for how many hosts they are counted.
    remark: str
    purchase: Purchase
    # The purchase in words. Empty if it would only repeat the count.
    to_buy: str
    to_buy_remark: str
    # True if the pool's size is not known, so that the count is for a round number of hosts.
    is_assumed: bool


@dataclass(frozen=True)
class Vulnerability:
    title: str
    cves: tuple[str, ...]
    # Such as "on 3 of 12 hosts". Empty if it is on all.
    share: str = ""
    # True if it was closed on the host as it was found.
    is_new: bool = False


@dataclass(frozen=True)
class Exposed:
    open: list[Vulnerability]
    # What the config opens, but the threat model does not count.
    outside_model: list[Vulnerability] = field(default_factory=list)
    closes: list[Vulnerability] = field(default_factory=list)


@dataclass(frozen=True)
class ConfigSummary:
    name: str
    is_baseline: bool = False
    is_stock: bool = False
    # What it sets, such as `kernel 6.12`. Empty if that is not known, or long.
    settings: str = ""
    # Over all workloads.
    overhead: Estimate | None = None
    # Where there are several workloads: the one with the largest overhead.
    slowest: str = ""
    # Where all workloads have an SLO: how the load that meets it changes.
    load_change: str = ""
    hosts: HostCount | None = None
    # None if no kernel's report is known, as with a CSV.
    exposed: Exposed | None = None


@dataclass(frozen=True)
class PoolSummary:
    label: str
    # Its size, CPU and workloads.
    facts: list[str]
    # The gate's outcome. Empty if it judged nothing here.
    outcome: str
    decisions: list[Decision]
    configs: list[ConfigSummary]
    # Whose attacks count, such as "untrusted guests".
    attackers: str
    confidence: list[str]
    notes: list[str] = field(default_factory=list)
    is_emulated: bool = False
    cpu: str = ""

    @property
    def title(self) -> str:
        """Its label, with the CPU's name shortened."""
        return self.label.replace(self.cpu, shorten_cpu_name(self.cpu))

    @property
    def rank(self) -> int:
        """Its place in a list of pools: the worst outcome first, and no outcome last."""
        return (*OUTCOMES, "").index(self.outcome)

    @property
    def always_open(self) -> list[Vulnerability]:
        """What every config leaves open, if that is long enough to be worth saying only once."""
        lists = [config.exposed.open if config.exposed else [] for config in self.configs]
        common = [each for each in lists[0] if all(each in own for own in lists)] if len(lists) > 1 else []
        return common if len(common) > 1 else []


@dataclass(frozen=True)
class Summary:
    """The pools of one report, or of one survey."""

    source: str
    scope: str
    warnings: list[Finding]
    # The worst first.
    pools: list[PoolSummary]
    # The hosts for which these pools speak.
    hosts: frozenset[str] = frozenset()
