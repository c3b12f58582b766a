"""Check that the kernel command line is the surveyed one, with the config's edits and nothing else."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ....module_utils import cmdline, cmdline_masking
from ....module_utils.bootloaders import one_shot
from ....module_utils.records.state import State
from ...common import systems
from ...common.config import Config
from ...common.findings import Finding
from ...mitigations.catalogue import catalogue
from . import entry

# GRUB names the kernel, and systemd-boot the initrds. Ubuntu's GRUB adds vt.handoff if it has a graphical display,
# and panic=-1 while it tries to boot without an initrd.
_LOADERS_OWN = re.compile(r"(BOOT_IMAGE|initrd|vt\.handoff)(=.*)?|panic=-1")
_SIDELABS_OWN = re.compile(r"sidelab\..*|systemd\.mask=.*|systemd\.(wants|unit)=sidelab-.*")
_PER_BOOT = re.compile(r"sidelab\..*|systemd\.wants=sidelab-.*")
# What the first release stored in place of a password.
_FIRST_MASK = "***"
_QUOTES_A_LINE = re.compile(r"/proc/cmdline (has|lacks the host's own)|command line changed|default entry '")


@dataclass(frozen=True)
class Option:
    name: str
    # Equal for equal options. In a run folder of the first release it may hold a secret, so it is never shown.
    key: str
    shown: str
    # The option comes before those of the boot loader, so it is from the kernel's image or its initrd.
    built_in: bool


def check_command_line(config: Config, state: State, stock: State | None) -> Iterator[Finding]:
    if missing := find_missing(config, state):
        yield Finding(f"/proc/cmdline lacks {' '.join(missing)}")
    replaced, added = entry.list_edits(config)[0], entry.list_required(config)
    surveyed, running = _read_alike(stock["cmdline"] if stock else "", state["cmdline"], added)
    # Only the kernel's own part of a line is edited.
    end = len(cmdline.kernel_part([option.shown for option in surveyed]))
    kept = [option for at, option in enumerate(surveyed) if at >= end or option.name not in replaced]
    ours = [option for option in running if _is_sidelabs(option.key)]
    ours = [option for option in ours if option.key not in {each.key for each in kept}]
    # Sidelab may choose the unit that a trial boots into.
    if any(option.name == "systemd.unit" for option in ours):
        kept = [option for option in kept if option.name != "systemd.unit" or option in running]
    gained, lost = _compare(kept, [option for option in running if option not in ours])
    if stock is None:
        gained = [option for option in gained if option.name in replaced]
    elif config.kernel and state["kernel"] != stock["kernel"]:
        built_in = [each for each in (*gained, *lost) if each.built_in and each.name not in catalogue().options]
        if built_in:
            text = f"that kernel or its initrd has other options built in ({_join(built_in)}). Their cost is included"
            yield Finding(text, caveat=True)
        gained, lost = ([option for option in side if option not in built_in] for side in (gained, lost))
    for option in gained:
        yield Finding(f"/proc/cmdline has {option.shown}, which the config did not ask for")
    if lost:
        yield Finding(f"/proc/cmdline lacks the host's own {_join(lost)}")


def find_missing(config: Config, state: State) -> list[str]:
    """Return the config's tokens that the kernel did not get."""
    running = cmdline.kernel_part(cmdline.split(state["cmdline"]))
    return [token for token in entry.list_required(config) if not any(_is_stored_as(token, each) for each in running)]


def describe_change(then: State, now: State) -> str | None:
    """Say how a command line changed, if it did: "gained isolcpus=1 and lost quiet"."""
    if systems.find_system(now) == systems.WINDOWS:
        return None if then["cmdline"] == now["cmdline"] else f"'{then['cmdline']}' became '{now['cmdline']}'"
    return describe_line_change(then["cmdline"], now["cmdline"])


def describe_line_change(then: str, now: str) -> str | None:
    gained, lost = _compare(*_read_alike(then, now))
    changes = [f"{verb} {_join(options)}" for verb, options in (("gained", gained), ("lost", lost)) if options]
    return f"it {' and '.join(changes)}" if changes else None


def drop_per_boot_options(line: str) -> str:
    """Return a line without what the boot loader adds by itself, and without Sidelab's marks of one boot."""
    tokens = ((token, cmdline.canonical(token)) for token in cmdline.split(line))
    return " ".join(token for token, key in tokens if not (_LOADERS_OWN.fullmatch(key) or _PER_BOOT.fullmatch(key)))


def hide_in_state(state: State) -> State:
    """Return a stored state without secrets. The first release stored most values as they were."""
    if systems.find_system(state) == systems.WINDOWS:
        return state.copy()
    return {**state, "cmdline": cmdline_masking.hide_line(state["cmdline"])}


def hide_in_message(text: str) -> str:
    """Return a stored message without secrets. The first release quoted command lines as they were."""
    quoting = _QUOTES_A_LINE.search(text)
    return text[: quoting.start()] + cmdline_masking.hide_in_text(text[quoting.start() :]) if quoting else text


def _is_sidelabs(key: str) -> bool:
    return bool(_SIDELABS_OWN.fullmatch(key)) or key in (one_shot.PANIC_REBOOT, *one_shot.DRACUT_REBOOT)


def _is_stored_as(token: str, stored: str) -> bool:
    start, mask, end = cmdline.canonical(stored).partition(_FIRST_MASK)
    wanted = cmdline.canonical(token)
    return wanted.startswith(start) and wanted.endswith(end) if mask and "=" in start else wanted == start + mask + end


def _read_alike(then: str, now: str, added: Sequence[str] = ()) -> tuple[list[Option], list[Option]]:
    """Split two lines, and leave out of the second what a config added.

    A value that the first release stored cannot be compared with a digest. Then only the options' names count.
    """
    lines = (then, now)
    alike = all(map(cmdline_masking.DIGEST.search, lines)) or not any("[hidden" in line for line in lines)
    return _read(then, alike, ()), _read(now, alike, added)


def _read(line: str, with_hidden_values: bool, added: Sequence[str]) -> list[Option]:
    tokens = cmdline.split(line)
    names, end = [cmdline.parse_name(token) for token in tokens], len(cmdline.kernel_part(tokens))
    start = next((at for at, name in enumerate(names) if name in ("BOOT_IMAGE", "initrd", "root")), 0)
    start = 0 if names[start : start + 1] == ["root"] else start
    found = []
    for at, (token, shown) in enumerate(zip(tokens, cmdline_masking.hide(tokens), strict=True)):
        key = token if with_hidden_values else cmdline_masking.DIGEST.sub(cmdline_masking.HIDDEN, shown)
        is_added = at < end and any(_is_stored_as(each, token) for each in added)
        if not is_added and not _LOADERS_OWN.fullmatch(cmdline.canonical(token)):
            found.append(Option(names[at], cmdline.canonical(key), shown, at < start))
    return found


def _compare(then: Sequence[Option], now: Sequence[Option]) -> tuple[list[Option], list[Option]]:
    """Return the options that were gained, and those that were lost."""
    before, after = ({option.key: option for option in side} for side in (then, now))
    gained = [option for key, option in after.items() if key not in before]
    lost = [option for key, option in before.items() if key not in after]
    # Of several values the last one counts, so `a=1 a=2` is not `a=1 a=2 a=1`.
    named = {option.name for option in (*gained, *lost)}
    last_before, last_after = ({each.name: each for each in side if not _is_sidelabs(each.key)} for side in (then, now))
    gained += [
        option
        for name, option in last_after.items()
        if name not in named and name in last_before and option.key != last_before[name].key
    ]
    return gained, lost


def _join(options: Sequence[Option]) -> str:
    return " ".join(option.shown for option in options)
