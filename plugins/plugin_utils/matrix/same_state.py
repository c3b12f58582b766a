"""The one definition of "same state": two trials are in it if their labels are equal."""

import hashlib
from typing import Any

from ...module_utils import cmdline, cmdline_masking
from ...module_utils.records.state import State
from ..axes import windows
from ..axes.cmdline import entry
from ..axes.registry import list_axes
from ..axes.states import CPUS, PLATFORM, select_fields
from ..common import systems
from ..common.config import Config
from ..common.trial import StoredTrial, get_state_before
from ..mitigations import options

# The rest of the state already shows the effect of these options.
_SHOWN_ELSEWHERE = (cmdline.TRIAL_OPTION, cmdline_masking.ADDED_OPTION, "initrd", entry.NO_MICROCODE)


def label_state(config: Config, trial: StoredTrial) -> str:
    """Return a digest of all that the kernel reported in a proven trial, and of what it cannot see of the config."""
    state = get_state_before(trial)
    before, after = fingerprint(state), fingerprint(trial["after"])
    unseen = [mark for axis in list_axes(config) for mark in axis.identify(config, state)]
    # KVM's lines appear only once a workload has loaded it.
    marks = (*before, *unseen) if after == before else (*before, *unseen, after)
    return "s" + hashlib.sha256(repr(marks).encode()).hexdigest()[:12]


def fingerprint(state: State) -> tuple[Any, ...]:
    """Return a value that is equal for two readings which differ in nothing that matters."""
    # A line that warns of eBPF leaves out what else is on.
    hidden = "eBPF" in (state["vulnerabilities"].get("spectre_v2") or "")
    unseen = [
        cmdline.canonical(token)
        for token in cmdline.split(state["cmdline"])
        if cmdline.parse_name(token) not in _SHOWN_ELSEWHERE
        and (hidden or (e := options.find_effect(token)) is None or e.unseen)
    ]
    return (
        *map(str, select_fields(state, (*PLATFORM, *CPUS, "flags")).values()),
        *sorted(state["per_process"].items()),
        *sorted(state["vulnerabilities"].items()),
        *(windows.list_marks(state) if systems.find_system(state) == systems.WINDOWS else unseen),
    )
