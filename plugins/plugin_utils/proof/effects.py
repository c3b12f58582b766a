"""Did each option do what it says?"""

import re
from collections.abc import Iterator

from ...module_utils import cmdline
from ..mitigations import options
from ..mitigations.catalogue import Effect, catalogue
from ..mitigations.status import NOT_AFFECTED, VULNERABLE, Reading, read_all
from ..model.config import Config
from ..model.cpus import X86
from .finding import Finding
from .states import State


def of_options(config: Config, state: State) -> Iterator[Finding]:
    # A config's own `expect` outranks what its options imply.
    readings = {n: r for n, r in read_all(state["vulnerabilities"]).items() if n not in config.expect}
    effects = by_token(config, state)
    for token, effect in effects.items():
        yield from _stops(token, effect.stops, readings)
        yield from _starts(token, [name for name in effect.starts if name not in config.expect], readings)
        yield from _wording(token, effect, readings)
        if state["arch"] == X86:
            yield from _flags(token, effect, state)
        if cmdline.name_of(token) == "mitigations":
            yield from _umbrella(token, _left_to_umbrella(effects, readings), state["arch"])


def by_token(config: Config, state: State) -> dict[str, Effect]:
    """What each mitigation option of a config must be seen to do."""
    found = {}
    for token in config.cmdline or []:
        name = cmdline.name_of(token)
        effect = options.effect_of(token)
        if effect is None and name in state["vulnerabilities"] and cmdline.value_of(token) == "off":
            effect = Effect(stops=[name])  # newer than the catalogue, but named as the kernel names them
        if effect:
            found[token] = effect
    return found


def _says(reading: Reading) -> str:
    return f"{reading.name} reads '{reading.raw}'" if reading.raw else f"{reading.name} could not be read"


def _stops(token: str, names: list[str], readings: dict[str, Reading]) -> Iterator[Finding]:
    for reading in (readings[name] for name in names if name in readings):
        if reading.locked:
            yield Finding(f"{token} cannot turn this mitigation off: {_says(reading)}", caveat=True)
        elif reading.running or reading.raw is None:
            yield Finding(f"{token} did not take effect: {_says(reading)}{_shared_with(reading, readings)}")


def _shared_with(reading: Reading, readings: dict[str, Reading]) -> str:
    for coupling in catalogue().couplings:
        others = [n for n in coupling.members if n != reading.name and n in readings and readings[n].running]
        if coupling.revives and reading.name in coupling.members and others:
            return f", as it shares {coupling.mechanism} with {', '.join(others)}"
    return ""


def _starts(token: str, names: list[str], readings: dict[str, Reading]) -> Iterator[Finding]:
    for name in names:
        reading = readings.get(name)
        if reading is None:
            yield Finding(f"{token} did not take effect: this kernel does not know {name}")
        elif not (reading.running or reading.free or reading.status == NOT_AFFECTED):
            yield Finding(f"{token} did not take effect: {_says(reading)}")
        elif reading.status == VULNERABLE:
            yield Finding(f"{token} runs but does not protect, so its full cost may be higher: {_says(reading)}", True)


def _wording(token: str, effect: Effect, readings: dict[str, Reading]) -> Iterator[Finding]:
    for patterns, wanted in ((effect.shows, True), (effect.hides, False)):
        for name, pattern in patterns.items():
            reading = readings.get(name)
            if reading and reading.status != NOT_AFFECTED and bool(re.search(pattern, reading.raw or "")) != wanted:
                yield Finding(f"{token} did not take effect: {_says(reading)}")


def _flags(token: str, effect: Effect, state: State) -> Iterator[Finding]:
    for flag, wanted in effect.flags.items():
        if (flag in state["flags"]) != wanted:
            yield Finding(f"{token} did not take effect: the CPU flag {flag} is {'absent' if wanted else 'present'}")


def _left_to_umbrella(effects: dict[str, Effect], readings: dict[str, Reading]) -> dict[str, Reading]:
    """The lines that only `mitigations=` governs: no option names them, or starts one coupled to them."""
    started = {name for effect in effects.values() for name in (*effect.starts, *effect.shows)}
    named = started | {name for effect in effects.values() for name in effect.stops}
    for coupling in catalogue().couplings:
        if started & {*coupling.members}:
            named |= {*coupling.members}
    return {name: reading for name, reading in readings.items() if name not in named}


def _umbrella(token: str, readings: dict[str, Reading], arch: str) -> Iterator[Finding]:
    known = catalogue()
    if cmdline.value_of(token) == "off":
        stopped = list(readings)
    else:
        vectors = options.vectors_of(token)
        stopped = [name for rule in known.attack_vectors if vectors >= {*rule.vectors} for name in rule.stops]
    for reading in (readings[name] for name in stopped if name in readings):
        survives = known.survives_off.get(arch, {}).get(reading.name)
        beyond_it = reading.name not in known.vulnerabilities or (survives and re.search(survives, reading.raw or ""))
        if beyond_it and reading.running:
            yield Finding(f"{token} leaves one mitigation on: {_says(reading)}", True)
        elif not beyond_it:
            yield from _stops(token, [reading.name], {reading.name: reading})
    if arch == X86:
        defaults = [n for n in known.on_by_default if n in readings and n not in stopped and readings[n].affected]
        yield from _starts(token, defaults, readings)
