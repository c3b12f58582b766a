"""Configs that a preset writes for one host, from its survey."""

from dataclasses import dataclass, field

from ..model.config import Config


@dataclass(frozen=True)
class Written:
    configs: list[Config]
    notes: list[str]
    # By config, its place in an attribution: see model/ladder.py.
    parts_off: dict[str, str] = field(default_factory=dict)
