"""Check that a reset would boot the kernel and options that the host had before the run."""

from __future__ import annotations

import re
from collections.abc import Collection
from pathlib import Path

from .. import cmdline, cmdline_masking
from ..files import ROOT
from ..journal import Journal
from ..observe import state
from .loader import Loader, Target


def in_trial_boot(root: Path = ROOT) -> bool:
    return cmdline.last_value(state.running_tokens(root), cmdline.TRIAL_OPTION) is not None


def difference_from_default(loader: Loader, root: Path) -> str | None:
    """Say how the default entry differs from what is running, if it does."""
    if in_trial_boot(root):
        return changed_kernel(loader, root)
    difference = describe_difference(loader)
    return difference and (
        f"{difference}, so no reboot would bring back what runs now. Correct its default entry. "
        "If you are sure that the entry is what you want, reboot the host once instead"
    )


def describe_difference(loader: Loader, ignored: Collection[str] = (), with_kernel: bool = True) -> str | None:
    """Compare the default entry with the running boot, apart from the options with the `ignored` names."""
    kernel, options = loader.read_running()
    targets, differences = loader.read_default(), []
    for target in targets:
        kept = target._replace(
            options=[each for each in target.options if cmdline.parse_name(each or "") not in ignored]
        )
        of_kernel = _compare_kernel(target, kernel) if with_kernel else None
        found = [of_kernel, _compare_options(kept, cmdline.edit(options, ignored, []))]
        differences.append(", and ".join(filter(None, found)))
    return f"{loader.title}'s default entry '{targets[0].title}' {differences[0]}" if all(differences) else None


def changed_kernel(loader: Loader, root: Path) -> str | None:
    """Say so if the default entry loads another kernel than before, as it does after a kernel update."""
    target = loader.read_default()[0]
    if in_trial_boot(root):
        # A trial may run any kernel, so only the journal knows which is stock.
        was = Journal(root).stock_kernel() or target.kernel
        difference = None if was == target.kernel else f"loads {target.kernel} in place of {was}"
    else:
        difference = _compare_kernel(target, loader.read_running()[0])
    return (
        difference and f"{loader.title}'s default entry now {difference}. Start a new run after the host's next reboot"
    )


def _compare_kernel(target: Target, running: str) -> str | None:
    if target.kernel == running:
        return None
    return f"loads {target.kernel} while the host runs {running or 'a kernel from elsewhere'}"


def _compare_options(target: Target, running: list[str]) -> str | None:
    have = [cmdline.canonical(token) for token in running]
    want = [None if token is None else cmdline.canonical(token) for token in target.options]
    # A variable, such as Ubuntu's $vt_handoff, stands for any tokens or none.
    pattern = "".join("(?:[^\n]*\n)*?" if token is None else re.escape(token) + "\n" for token in want)
    if re.fullmatch(pattern, "".join(f"{token}\n" for token in have)):
        return None
    listed = target.known_options
    changes = [f"adds {token}" for token in _list_absent(listed, running)]
    changes += [f"lacks {token}" for token in _list_absent(running, listed)]
    return " and ".join(changes) or "has its options in another order"


def _list_absent(tokens: list[str], others: list[str]) -> list[str]:
    """Return the tokens that `others` lacks, with any secrets hidden."""
    known, shown = {cmdline.canonical(token) for token in others}, cmdline_masking.hide(tokens)
    return [shown[at] for at, token in enumerate(tokens) if cmdline.canonical(token) not in known]
