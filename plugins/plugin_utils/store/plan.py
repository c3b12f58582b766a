"""A host's plan: what it will run, and in which order."""

import hashlib
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field
from typing import Any, NotRequired, Self, TypedDict, cast

from ...module_utils.records.survey import Survey
from ..axes.registry import changes_at_run_time
from ..common.config import Config
from ..common.trial import Tuning
from ..mitigations import options
from ..workloads.workload import Workload
from .additions import Addition, insert_slots, runs_in
from .pools import Membership, Sampling
from .run_folder import HostFolder, Slot
from .service_plan import ServicePlan


@dataclass(frozen=True)
class Precision:
    # The host's samples have a column of each name.
    precision_pct: float
    first_rounds: int
    max_rounds: int


@dataclass(frozen=True)
class Design:
    """A screening, which the hosts of a pool share."""

    parts: list[str]
    # The positions of each pair's two configs.
    pairs: list[list[int]]
    # How often the pool boots each pair.
    passes: int


class StoredPlan(TypedDict):
    """The content of plan.json: the fields of a Plan, with each dataclass as a dict. The first release had fewer."""

    configs: list[dict[str, Any]]
    workloads: list[dict[str, Any]]
    order: list[list[int]]
    reboots: bool
    notes: list[str]
    tuning: NotRequired[Tuning]
    in_blocks: NotRequired[bool]
    parts_off: NotRequired[dict[str, str]]
    spares_twins: NotRequired[bool]
    precision: NotRequired[dict[str, Any] | None]
    services: NotRequired[list[str]]
    service_plan: NotRequired[dict[str, Any] | None]
    pool: NotRequired[dict[str, Any] | None]
    sampling: NotRequired[dict[str, Any] | None]
    looks: NotRequired[list[int]]
    additions: NotRequired[list[dict[str, Any]]]
    design: NotRequired[dict[str, Any] | None]
    latest_kernel: NotRequired[str]
    newer_kernel: NotRequired[str]


@dataclass(frozen=True)
class Plan:
    configs: list[Config]
    workloads: list[Workload]
    # For each round, the configs' positions in the order in which they run.
    order: list[list[int]]
    # If one config needs a boot, all get one: a fresh boot and a long-running one are not alike.
    reboots: bool
    notes: list[str]
    tuning: Tuning = field(default_factory=Tuning)
    # Whether each round has only the configs of one BIOS version.
    in_blocks: bool = False
    # Maps each config of an attribution to the parts that it turns off.
    parts_off: dict[str, str] = field(default_factory=dict)
    # Whether a config is no longer booted once it is proven equivalent to another. This name is in plan.json.
    spares_twins: bool = False
    # If this is set, `order` grows once the first rounds are done.
    precision: Precision | None = None
    # The units of `sidelab_services`, if the trials reboot.
    services: list[str] = field(default_factory=list)
    service_plan: ServicePlan | None = None
    pool: Membership | None = None
    # If this is set, `order` starts empty, and grows whenever the pool needs the host.
    sampling: Sampling | None = None
    # For each round, the pool's look that it was added for, or 0. Later rounds may be left out.
    looks: list[int] = field(default_factory=list)
    additions: list[Addition] = field(default_factory=list)
    # If this is set, each round is one of its pairs, and the host has only its share of them.
    design: Design | None = None
    # What `kernel: latest` means in this run, and a newer kernel that a resume has found.
    latest_kernel: str = ""
    newer_kernel: str = ""

    @property
    def rounds(self) -> int:
        """The number of trials that every config gets."""
        return min(Counter(config for configs in self.order for config in configs).values(), default=0)

    @property
    def trials_per_round(self) -> int:
        return 2 if self.design else len(self.configs)

    @property
    def own_configs(self) -> list[Config]:
        """The configs that this host boots. In a screening, the others are left to its pool's other hosts."""
        positions = {slot.config for slot in self.slots}
        return [config for at, config in enumerate(self.configs, 1) if at in positions or not self.design]

    @property
    def keeps_journal(self) -> bool:
        """Whether the host has a journal and a watchdog during its trials."""
        return self.reboots or any(map(changes_at_run_time, self.configs))

    @property
    def sets_bios(self) -> bool:
        return any(config.sets_bios for config in self.configs)

    @property
    def slots(self) -> list[Slot]:
        slots = [Slot(number, config) for number, configs in enumerate(self.order, 1) for config in configs]
        return insert_slots(slots, self.additions) if self.additions else slots

    def list_workloads(self, slot: Slot) -> list[Workload]:
        return [each for each in self.workloads if runs_in(slot, each.name, self.additions)]

    def config(self, slot: Slot) -> Config:
        return self.configs[slot.config - 1]

    def holding(self) -> dict[str, Any]:
        """Return the arguments with which a host keeps services off in a trial's boot, and proves that it did."""
        planned = self.service_plan
        return {"hold": planned.masked, "services": planned.for_host()} if planned else {}

    def stored(self) -> StoredPlan:
        """Return the content of plan.json. It has the digest of a workload's files, but not their paths."""
        return {
            "configs": [asdict(config) for config in self.configs],
            "workloads": [asdict(workload.without_paths()) for workload in self.workloads],
            "order": self.order,
            "reboots": self.reboots,
            "notes": self.notes,
            "tuning": self.tuning,
            "in_blocks": self.in_blocks,
            "parts_off": self.parts_off,
            "spares_twins": self.spares_twins,
            "precision": asdict(self.precision) if self.precision else None,
            "services": self.services,
            "service_plan": asdict(self.service_plan) if self.service_plan else None,
            "pool": asdict(self.pool) if self.pool else None,
            "sampling": asdict(self.sampling) if self.sampling else None,
            "looks": self.looks,
            "additions": [asdict(addition) for addition in self.additions],
            "design": asdict(self.design) if self.design else None,
            "latest_kernel": self.latest_kernel,
            "newer_kernel": self.newer_kernel,
        }

    def write(self, folder: HostFolder) -> None:
        folder.write("plan", self.stored())

    @classmethod
    def read(cls, folder: HostFolder) -> Self:
        return cls.from_stored(cast(StoredPlan, folder.read("plan")))

    @classmethod
    def from_stored(cls, stored: StoredPlan) -> Self:
        return cls(
            configs=[Config.from_stored(config) for config in stored["configs"]],
            workloads=[Workload.from_stored(workload) for workload in stored["workloads"]],
            order=stored["order"],
            reboots=stored["reboots"],
            notes=stored["notes"],
            tuning=stored.get("tuning", {}),
            in_blocks=stored.get("in_blocks", False),
            parts_off=stored.get("parts_off", {}),
            spares_twins=stored.get("spares_twins", False),
            precision=Precision(**precision) if (precision := stored.get("precision")) else None,
            services=stored.get("services", []),
            service_plan=ServicePlan(**service_plan) if (service_plan := stored.get("service_plan")) else None,
            pool=Membership(**pool) if (pool := stored.get("pool")) else None,
            sampling=Sampling(**sampling) if (sampling := stored.get("sampling")) else None,
            looks=stored.get("looks", []),
            additions=[Addition(**addition) for addition in stored.get("additions", [])],
            design=Design(**design) if (design := stored.get("design")) else None,
            latest_kernel=stored.get("latest_kernel", ""),
            newer_kernel=stored.get("newer_kernel", ""),
        )


def shuffled_rounds(seed: int, host: str, rounds: int, configs: int) -> list[list[int]]:
    return [shuffled_round(seed, host, number, range(1, configs + 1)) for number in range(1, rounds + 1)]


def shuffled_round(seed: int, host: str, number: int, configs: Iterable[int]) -> list[int]:
    """Shuffle the configs. The order depends only on seed, host and round, and not on Python's version."""
    return sorted(configs, key=lambda config: hashlib.sha256(f"{seed}\0{host}\0{number}\0{config}".encode()).digest())


def digest_likeness(plan: Plan, survey: Survey) -> str:
    """Return a digest of what hosts must share to form a pool without a name, and that samples would not show."""
    workloads = sorted(repr(workload.without_paths()) for workload in plan.workloads)
    stock_options = sorted(filter(options.find_effect, survey["state"]["cmdline"].split()))
    return "k" + hashlib.sha256(repr((workloads, plan.tuning, stock_options)).encode()).hexdigest()[:12]


# The names of the conditions that a history also follows.
MATRIX, TUNING, SERVICES = "matrix", "governor or turbo", "sidelab_services"


def list_conditions(plan: Plan, survey: Survey) -> dict[str, Any]:
    """Return what two sets of trials must share to be pooled."""
    state = survey["state"]
    return {
        MATRIX: plan.configs,
        "workloads": [workload.without_paths() for workload in plan.workloads],
        TUNING: plan.tuning,
        SERVICES: plan.services,
        "CPU": (survey["machine"]["cpu"]["name"], survey["machine"]["topology"]),
        "kernel": state["kernel"],
        "command line": state["cmdline"],
        "microcode": state["microcode"],
        "BIOS": state["bios_version"],
        "run-time switches": state.get("watched", {}),
        "BIOS settings": survey.get("bios", {}).get("settings"),
    }
