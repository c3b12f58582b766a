"""Whether two boots are the same machine, as far as the machine can say."""

from typing import Any

from ...module_utils import cmdline, cmdline_masking
from ..axes import windows
from ..axes.cmdline import entry
from ..axes.states import CPUS, PLATFORM, State
from ..common import systems
from ..mitigations import options

# Tokens that say nothing which the rest of a state does not.
_SHOWN_ELSEWHERE = (cmdline.TRIAL_OPTION, cmdline_masking.ADDED_OPTION, "initrd", entry.NO_MICROCODE)


def fingerprint(state: State) -> tuple[Any, ...]:
    """Equal for two boots that nothing the kernel reports can tell apart."""
    # A line that warns of eBPF leaves out what else is on.
    hidden = "eBPF" in (state["vulnerabilities"].get("spectre_v2") or "")
    unseen = [
        cmdline.canonical(token)
        for token in cmdline.split(state["cmdline"])
        if cmdline.parse_name(token) not in _SHOWN_ELSEWHERE
        and (hidden or (e := options.effect_of(token)) is None or e.unseen)
    ]
    return (
        *(str(state[field]) for field in (*PLATFORM, *CPUS, "flags")),
        *sorted(state["per_process"].items()),
        *sorted(state["vulnerabilities"].items()),
        *(windows.marks(state) if systems.find_system(state) == systems.WINDOWS else unseen),
    )
