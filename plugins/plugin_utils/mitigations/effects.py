"""The checks that each kernel option took effect."""

import re
from collections.abc import Collection, Iterator, Sequence

from ...module_utils import cmdline
from ...module_utils.records.state import State
from ..common.findings import Finding
from ..common.systems import X86
from . import controls, options
from .catalogue import Effect, catalogue
from .running import find_in_log, has_feature, has_flag, read_state
from .status import NOT_AFFECTED, VULNERABLE, Reading


def check_options(tokens: Sequence[str], state: State, exempt: Collection[str] = ()) -> Iterator[Finding]:
    """Yield what is wrong with each option's effect. The vulnerabilities in `exempt` are checked elsewhere."""
    readings = {name: reading for name, reading in read_state(state).items() if name not in exempt}
    effects = {
        token: each for token, each in find_effects(tokens, state).items() if not _is_redundant(token, tokens, state)
    }
    for token in tokens:
        effect = effects.get(token)
        if why := _explain_rejection(token, effect, state, exempt):
            yield Finding(f"{token} did not take effect: {why}")
        elif effect:
            yield from _check_stopped(token, effect.stops, readings)
            yield from _check_started(token, effect.starts, readings)
            yield from _check_wording(token, effect, readings)
            yield from _check_flags(token, effect, state)
            yield from _check_kvm(token, effect, state)
            if cmdline.parse_name(token) == "mitigations":
                yield from _check_mitigations_option(token, _select_unnamed(effects, readings), state["arch"])


def find_effects(tokens: Sequence[str], state: State) -> dict[str, Effect]:
    """Return the effect that each mitigation option must have."""
    found = {}
    for token in tokens:
        name = cmdline.parse_name(token)
        effect = options.find_effect(token)
        if effect is None and name in state["vulnerabilities"] and cmdline.parse_value(token) == "off":
            effect = Effect(stops=[name])  # newer than the catalogue, but named as the kernel names them
        if effect:
            found[token] = effect
    return found


def list_stopped_by_vectors(token: str) -> list[str]:
    vectors = options.list_vectors_off(token)
    return [name for rule in catalogue().attack_vectors if vectors >= {*rule.vectors} for name in rule.stops]


def _is_redundant(token: str, tokens: Sequence[str], state: State) -> bool:
    """Return whether the kernel lacks this option, but another option turns the same mitigation off."""
    effect = options.find_effect(token)
    return bool(effect and effect.stops and controls.explain_absence(token, state)) and is_covered(token, tokens, state)


def is_covered(token: str, tokens: Sequence[str], state: State) -> bool:
    """Return whether options that the kernel has turn off everything that this one would."""
    if options.has_mitigations_off(tokens):
        return True
    present = [options.find_effect(each) for each in tokens if not controls.explain_absence(each, state)]
    stopped = {name for each in present if each for name in each.stops}
    effect = options.find_effect(token)
    return bool(effect and effect.stops and {*effect.stops} <= stopped)


def _explain_rejection(token: str, effect: Effect | None, state: State, exempt: Collection[str]) -> str | None:
    name = cmdline.parse_name(token)
    patterns = [rf"(early option '|parameter `){re.escape(name).replace('_', '[-_]')}'"]
    # A mitigation that was not compiled in is off, whatever the kernel says of the option.
    if name in catalogue().rejections and cmdline.parse_value(token) != "off":
        patterns.append(catalogue().rejections[name])
    if line := find_in_log(state, "|".join(patterns)):
        return f'the kernel rejected it, and logged "{line}"'
    if effect is None or (effect.asks_for and {*effect.asks_for} <= {*exempt}):
        return None
    absence = controls.explain_absence(token, state)
    is_unseen = any(has_flag(state, flag) is None for flag in effect.flags)
    if absence and (is_unseen or controls.is_missed(token, effect, state, read_state(state))):
        return absence
    lacking = [feature for feature in effect.needs if "features" in state and not has_feature(state, feature)]
    return f"the CPU lacks {lacking[0]}" if lacking else None


def _quote_line(reading: Reading) -> str:
    if not reading.raw:
        return f"{reading.name} could not be read"
    return f"{reading.name} reads '{reading.raw}'" + (f" ({reading.note})" if reading.note else "")


def _check_stopped(token: str, names: list[str], readings: dict[str, Reading]) -> Iterator[Finding]:
    for reading in (readings[name] for name in names if name in readings):
        if reading.locked:
            yield Finding(f"{token} cannot turn this mitigation off: {_quote_line(reading)}", caveat=True)
        elif reading.running or reading.raw is None:
            yield Finding(f"{token} did not take effect: {_quote_line(reading)}{_describe_coupling(reading, readings)}")


def _describe_coupling(reading: Reading, readings: dict[str, Reading]) -> str:
    for coupling in catalogue().couplings:
        others = [n for n in coupling.members if n != reading.name and n in readings and readings[n].running]
        if coupling.revives and reading.name in coupling.members and others:
            return f", as it shares {coupling.mechanism} with {', '.join(others)}"
    return ""


def _check_started(token: str, names: list[str], readings: dict[str, Reading]) -> Iterator[Finding]:
    for reading in (readings[name] for name in names if name in readings):
        if not (reading.running or reading.free or reading.status == NOT_AFFECTED):
            yield Finding(f"{token} did not take effect: {_quote_line(reading)}")
        elif reading.status == VULNERABLE:
            yield Finding(
                f"{token} runs but {reading.shortfall}, so its full cost may be higher: {_quote_line(reading)}",
                caveat=True,
            )


def _check_wording(token: str, effect: Effect, readings: dict[str, Reading]) -> Iterator[Finding]:
    for patterns, wanted in ((effect.shows, True), (effect.hides, False)):
        for name, pattern in patterns.items():
            reading = readings.get(name)
            if reading and reading.status != NOT_AFFECTED and bool(re.search(pattern, reading.meaning)) != wanted:
                yield Finding(f"{token} did not take effect: {_quote_line(reading)}")
    for name in effect.forces:
        if name in readings and readings[name].status == NOT_AFFECTED:
            yield Finding(f"{token} did not take effect: {_quote_line(readings[name])}")


def _check_flags(token: str, effect: Effect, state: State) -> Iterator[Finding]:
    for flag, wanted in effect.flags.items():
        if has_flag(state, flag) not in (wanted, None):
            what = f"the CPU flag {flag}" if state["arch"] == X86 else "the kernel's log says that isolation"
            yield Finding(f"{token} did not take effect: {what} is {'absent' if wanted else 'present'}")
    for flag in effect.offers:
        if not has_flag(state, flag):
            yield Finding(
                f"{token} changes nothing: the CPU, its microcode or the hypervisor offers no {flag}", caveat=True
            )


def _check_kvm(token: str, effect: Effect, state: State) -> Iterator[Finding]:
    for name, pattern in effect.kvm.items():
        if name not in state.get("kvm", {}):
            continue
        if (found := state["kvm"][name]) is None:
            yield Finding(f"{token} acts only on guests, and its KVM module was not loaded", caveat=True)
        elif not re.fullmatch(pattern, found):
            yield Finding(f"{token} did not take effect: KVM's parameter {name} is '{found}'")


def _select_unnamed(effects: dict[str, Effect], readings: dict[str, Reading]) -> dict[str, Reading]:
    """Return the lines that only `mitigations=` controls: no option names them or starts a coupled mitigation."""
    started = {name for effect in effects.values() for name in (*effect.starts, *effect.shows)}
    named = started | {name for effect in effects.values() for name in effect.stops}
    for coupling in catalogue().couplings:
        if started & {*coupling.members}:
            named |= {*coupling.members}
    return {name: reading for name, reading in readings.items() if name not in named}


def survives_off(reading: Reading, arch: str) -> bool:
    """Return whether `mitigations=off` may leave this on. That is so for every file that the catalogue lacks."""
    known = catalogue()
    pattern = known.survives_off.get(arch, {}).get(reading.name)
    return reading.name not in known.vulnerabilities or bool(pattern and re.search(pattern, reading.meaning))


def _check_mitigations_option(token: str, readings: dict[str, Reading], arch: str) -> Iterator[Finding]:
    known = catalogue()
    stopped = list(readings) if cmdline.parse_value(token) == "off" else list_stopped_by_vectors(token)
    for reading in (readings[name] for name in stopped if name in readings):
        beyond_it = survives_off(reading, arch)
        if beyond_it and reading.running:
            yield Finding(f"{token} leaves one mitigation on: {_quote_line(reading)}", caveat=True)
        elif not beyond_it:
            yield from _check_stopped(token, [reading.name], {reading.name: reading})
    if arch == X86:
        defaults = [n for n in known.on_by_default if n in readings and n not in stopped and readings[n].affected]
        yield from _check_started(token, defaults, readings)
