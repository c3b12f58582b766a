"""The records of catalogue.yml, which explains each field."""

from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

from ..common.text import read_yaml


@dataclass(frozen=True)
class Vulnerability:
    title: str
    cves: list[str] = field(default_factory=list)
    switch_off: str | None = None
    attempted: str | None = None
    free: str | None = None
    locked: str | None = None
    volatile: str | None = None


@dataclass(frozen=True)
class Effect:
    stops: list[str] = field(default_factory=list)
    starts: list[str] = field(default_factory=list)
    shows: dict[str, str] = field(default_factory=dict)
    hides: dict[str, str] = field(default_factory=dict)
    forces: list[str] = field(default_factory=list)
    about: list[str] = field(default_factory=list)
    flags: dict[str, bool] = field(default_factory=dict)
    offers: list[str] = field(default_factory=list)
    needs: list[str] = field(default_factory=list)
    kvm: dict[str, str] = field(default_factory=dict)
    since: str | None = None
    until: str | None = None
    smt_off: bool | list[str] = False
    unseen: bool = False

    @property
    def asks_for(self) -> list[str]:
        """List the vulnerabilities that a kernel must know before it can obey the option."""
        return list(dict.fromkeys([*self.starts, *self.shows, *self.forces, *self.about]))

    @property
    def concerns(self) -> set[str]:
        return {*self.asks_for, *self.stops, *self.hides}

    @property
    def acts_on_any_cpu(self) -> bool:
        return bool(self.forces or self.needs or self.smt_off is True or any(self.flags.values()))


@dataclass(frozen=True)
class Coupling:
    mechanism: str
    members: list[str]
    revives: bool


@dataclass(frozen=True)
class AttackVectors:
    vectors: list[str]
    stops: list[str]


@dataclass(frozen=True)
class Catalogue:
    vulnerabilities: dict[str, Vulnerability]
    options: dict[str, dict[str, Effect]]
    booleans: dict[str, list[str]]
    modifiers: dict[str, list[str]]
    architectures: dict[str, list[str]]
    not_on_x86: list[str]
    backporting: str
    rejections: dict[str, str]
    couplings: list[Coupling]
    attack_vectors: list[AttackVectors]
    open_parts: str
    smt_is_safe: str
    survives_off: dict[str, dict[str, str]]
    inherited: list[str]
    on_by_default: list[str]
    mistaken_for: dict[str, str]
    not_misspelt: list[str]
    strands: str

    def vulnerability(self, name: str) -> Vulnerability:
        """Look up a vulnerability. One that is newer than the catalogue has its file's name as its title."""
        return self.vulnerabilities.get(name) or Vulnerability(name)

    @property
    def vector_names(self) -> set[str]:
        return {vector for rule in self.attack_vectors for vector in rule.vectors}


@cache
def catalogue() -> Catalogue:
    data = read_yaml(Path(__file__).with_suffix(".yml"))
    data["vulnerabilities"] = {name: Vulnerability(**row) for name, row in data["vulnerabilities"].items()}
    data["options"] = {
        name: {value: Effect(**effect) for value, effect in values.items()} for name, values in data["options"].items()
    }
    data["couplings"] = [Coupling(**row) for row in data["couplings"]]
    data["attack_vectors"] = [AttackVectors(**row) for row in data["attack_vectors"]]
    return Catalogue(**data)
