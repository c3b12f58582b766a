"""Split a Linux host's mitigations into parts, and write the config that turns any of them off."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ....module_utils import cmdline
from ....module_utils.records.state import State
from ...common.config import Config
from ...common.errors import HostRefusedError
from ...common.systems import ARM
from ...common.text import some
from ...mitigations import controls, effects, options, parts
from ...mitigations.catalogue import catalogue
from ...mitigations.parts import FOLLOW_KVM, Part
from ...mitigations.running import has_whole_log, read_state
from ...mitigations.status import PROTECTING, read_all
from ..row import STOCK

SMT_OFF = "SMT off"


@dataclass(frozen=True)
class Whole:
    """The state whose cost is split into parts."""

    config: Config
    parts: list[Part]
    # Its mitigation options, none of which touches SMT.
    tokens: list[str]
    # The mitigations that must be seen to protect wherever their part is on.
    protecting: list[str]
    # The option that keeps SMT off in the way that the host does.
    nosmt: str


def split_into_parts(state: State, preset: str) -> Whole:
    """Return the host's parts, or raise HostRefusedError if it has none."""
    if state["arch"] not in parts.list_architectures():
        raise HostRefusedError(
            f"the {preset} preset knows the options of {some(parts.list_architectures())}, not of {state['arch']}. "
            "List its configs in sidelab_matrix",
            code="unknown-architecture",
        )
    whole = _describe_whole(state)
    if not whole.parts:
        raise HostRefusedError(
            "its kernel runs no mitigation that an option can turn off, so there is nothing to attribute. "
            "sidelab_matrix: on_off measures whatever mitigations=off still changes",
            code="nothing-to-attribute",
        )
    return whole


def _describe_whole(state: State) -> Whole:
    line = cmdline.kernel_part(cmdline.split(state["cmdline"]))
    nosmt = "nosmt=force" if state["smt_control"] == "forceoff" else "nosmt"
    all_off = options.has_mitigations_off(line)
    found = parts.list_parts_in_use(state, all_off)
    smt_is_off = state["smt_control"] in ("off", "forceoff") and options.may_turn_smt_off(" ".join(line))
    if smt_is_off:
        found.append(_describe_smt_part(state))
    if all_off:
        # What runs even so, as pti=on does, is forced by the host's own options.
        forced = [token for token in line if (effect := options.find_effect(token)) and effect.flags.get("pti")]
        forced = [token for token in forced if _is_obeyed(token, state)]
        defaults = Config("Kernel defaults", ["mitigations=auto", *forced, *([nosmt] if smt_is_off else [])])
        return Whole(defaults, found, forced, [], nosmt)
    latest = {cmdline.parse_name(token): token for typed in line for token in _without_smt(typed)}
    tokens = [token for name, token in latest.items() if name not in catalogue().inherited and _is_obeyed(token, state)]
    readings = read_all(state["vulnerabilities"])
    protecting = [n for n, each in readings.items() if each.status in PROTECTING and n not in FOLLOW_KVM]
    return Whole(STOCK, found, tokens, protecting, nosmt)


def _describe_smt_part(state: State) -> Part:
    """Return the part for SMT. On Zen 1 and 2, SMT off is SRSO's mitigation, and SMT on would start Safe RET."""
    if "SMT disabled" in (state["vulnerabilities"].get("spec_rstack_overflow") or ""):
        return Part(SMT_OFF, ["spec_rstack_overflow"], ["spec_rstack_overflow=off"])
    return Part(SMT_OFF, [], [])


def _without_smt(token: str) -> list[str]:
    """Return a token without its effect on SMT.

    With `auto,nosmt`, SMT would come back when the last mitigation that needs it off is turned off. Its cost would then
    count for the wrong part.
    """
    if token in ("l1tf=full", "l1tf=full,force"):
        return ["l1tf=flush", "kvm_intel.vmentry_l1d_flush=always"]
    effect = options.find_effect(token)
    if effect is None or effect.smt_off is False:
        return [token]
    words = [word for word in (cmdline.parse_value(token) or "").split(",") if word != "nosmt"]
    return [f"{cmdline.parse_name(token)}={','.join(words)}"] if words and effect.smt_off is not True else []


def _is_obeyed(token: str, state: State) -> bool:
    """Tell whether a token is a mitigation option that this kernel obeys. Any other would fail every proof."""
    if options.find_effect(token) is None or controls.explain_absence(token, state):
        return False
    # The host's other options may rightly overrule what mitigations= alone would do.
    return cmdline.parse_name(token) == "mitigations" or all(
        each.caveat for each in effects.check_options([token], state)
    )


def turn_off(whole: Whole, name: str, parts_off: Sequence[str]) -> Config:
    off = [part for part in whole.parts if part.name in parts_off]
    members = {member for part in off for member in part.members}
    switches = [switch for part in off for switch in part.switches]
    replaced = {cmdline.parse_name(switch) for switch in switches}
    kept = [t for t in whole.tokens if cmdline.parse_name(t) not in replaced and not members & _concerns(t)]
    on = [part for part in whole.parts if part not in off]
    expect = {member: [*PROTECTING] for part in on for member in part.members if member in whole.protecting}
    smt = [whole.nosmt for part in on if part.name == SMT_OFF]
    return Config(name, [*kept, *switches, *smt], expect=expect)


def _concerns(token: str) -> set[str]:
    effect = options.find_effect(token)
    return effect.concerns if effect else set()


def list_notes(whole: Whole, state: State) -> Iterator[str]:
    readings, arch = read_state(state), state["arch"]

    def titles(names: Sequence[str]) -> str:
        return some([catalogue().vulnerability(name).title for name in names], 8)

    if whole.config.cmdline is not None:
        yield "it boots with mitigations=off, so the parts are those that its kernel should turn on by default"
    if arch == ARM and not has_whole_log(state) and not (readings.get("meltdown") and readings["meltdown"].affected):
        yield "its kernel's log does not reach back to the boot, so nothing shows whether KPTI runs. It is no part"
    for part in whole.parts:
        if len(part.members) > 1:
            yield f"the mitigations of {titles(part.members)} share a mechanism, and count as one part: {part.name}"
    covered = {member for part in whole.parts for member in part.members}
    rest = [each for each in readings.values() if each.running and each.name not in covered]
    if asked := [each.name for each in rest if parts.is_on_request_only(each, arch)]:
        yield f"{titles(asked)} is mitigated only for processes that ask, and is no part; per_process measures it"
    if fixed := [each.name for each in rest if each.name not in asked]:
        yield f"no known option turns off the mitigation of {titles(fixed)} here, so it is no part"
