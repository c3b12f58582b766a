"""The parts of a setting's text that apply changes, and how each change is taken back."""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from .. import cmdline


class Wanted(NamedTuple):
    """How the default boot is to differ from the host's own. Without arguments, it does not differ."""

    # The names of options.
    remove: Sequence[str] = ()
    add: Sequence[str] = ()
    # The release that stays the default, even after a kernel update.
    kernel: str | None = None


class Past(NamedTuple):
    """What the last apply did to a text that somebody has changed since, or to those that it is modelled on."""

    before: str | None
    after: str | None
    added: Sequence[str]
    removed: Sequence[str]


class Part(ABC):
    @abstractmethod
    def change(self, own: str | None, wanted: Wanted) -> str | None: ...

    @abstractmethod
    def take_back(self, now: str, past: Past) -> str | None:
        """Return the text without our change, and with everybody else's."""

    def normalise(self, text: str) -> str:
        """Return a text that is equal for all texts of equal meaning."""
        return text


class Options(Part):
    def __init__(self, pattern: str, template: str, preferred: str = "", seed: str | None = None) -> None:
        """`pattern` matches each line of options, and has them in the group `options`.

        New options join the last line that starts with `preferred`, or else a new one from `template`. A text that
        does not exist starts as `seed`, and stays absent without one.
        """
        self._pattern, self._template = re.compile(pattern, re.MULTILINE), template
        self._preferred, self._seed = preferred, seed

    def matches(self, line: str) -> bool:
        return bool(self._pattern.match(line))

    def read(self, text: str | None) -> list[str]:
        return [token for line in self._pattern.finditer(text or "") for token in cmdline.split(line["options"])]

    def change(self, own: str | None, wanted: Wanted) -> str | None:
        text = self._seed if own is None else own
        if text is None or holds(self.read(text), wanted):
            return own
        return self._edit(text, lambda token: cmdline.parse_name(token) in wanted.remove, wanted.add)

    def take_back(self, now: str, past: Past) -> str:
        names = {cmdline.parse_name(token) for token in self.read(now) if token not in past.added}
        lost = [token for token in past.removed if cmdline.parse_name(token) not in names]
        return self._edit(now, lambda token: token in past.added, lost)

    def normalise(self, text: str) -> str:
        return self.map_lines(text, lambda tokens: sorted(tokens, key=cmdline.parse_name))

    def map_lines(self, text: str, change: Callable[[list[str]], list[str]]) -> str:
        return self._pattern.sub(lambda line: _rewrite(line, change(cmdline.split(line["options"]))), text)

    def _edit(self, text: str, drops: Callable[[str], bool], add: Sequence[str]) -> str:
        def drop(tokens: list[str]) -> list[str]:
            end = len(cmdline.kernel_part(tokens))
            return [token for at, token in enumerate(tokens) if at >= end or not drops(token)]

        text = self.map_lines(text, drop)
        lines = [line for line in self._pattern.finditer(text) if line[0].lstrip().startswith(self._preferred)]
        if not lines:
            return _append_line(text, self._template.format(" ".join(add))) if add else text
        last = lines[-1]
        return (
            text[: last.start()]
            + _rewrite(last, cmdline.edit(cmdline.split(last["options"]), (), add))
            + text[last.end() :]
        )


class Assignment(Part):
    """A shell variable that decides the default kernel. It is set only while a kernel is wanted."""

    def __init__(self, name: str, value: Callable[[str], str], if_absent: bool = True) -> None:
        self._name, self._value, self._if_absent = name, value, if_absent
        self._pattern = re.compile(rf"^[ \t]*{name}=.*\n?", re.MULTILINE)

    def change(self, own: str | None, wanted: Wanted) -> str | None:
        if own is None or wanted.kernel is None or not (self._if_absent or self._find(own)):
            return own
        return self._set(own, f"{self._name}={self._value(wanted.kernel)}\n")

    def take_back(self, now: str, past: Past) -> str:
        is_ours = past.after is not None and self._find(now) == self._find(past.after) != self._find(past.before)
        return self._set(now, self._find(past.before)) if is_ours else now

    def _find(self, text: str | None) -> str:
        return next(reversed(self._pattern.findall(text or "")), "")

    def _set(self, text: str, line: str) -> str:
        found = list(self._pattern.finditer(text))
        return text[: found[-1].start()] + line + text[found[-1].end() :] if found else _append_line(text, line)


class DefaultEntry(Part):
    """A variable that names the default entry."""

    def __init__(self, name_entry: Callable[[str], str]) -> None:
        self._name_entry = name_entry

    def change(self, own: str | None, wanted: Wanted) -> str | None:
        return self._name_entry(wanted.kernel) if wanted.kernel else own

    def take_back(self, now: str, past: Past) -> str:
        """Somebody has chosen another entry since, and that stands."""
        return now


def shell_options(preferred: str) -> Options:
    """Return the part for the two variables of /etc/default/grub. New options join the one that is named."""
    name = r"^[ \t]*GRUB_CMDLINE_LINUX(?:_DEFAULT)?"
    # The value ends at the last quote that is neither escaped nor in a comment.
    value = r"""(?P<quote>["'])(?P<options>(?:(?!(?P=quote)[ \t]+#).)*)(?<!\\)(?P=quote)"""
    return Options(f"{name}={value}", preferred + '="{}"\n', f"{preferred}=")


def plain_options(seed: str | None = None) -> Options:
    return Options(r"^(?!#)(?P<options>.+)$", "{}\n", seed=seed)


def holds(tokens: Sequence[str], wanted: Wanted) -> bool:
    """Return whether these options are as wanted already."""
    return is_same(select(tokens, wanted.remove), wanted.add)


def select(tokens: Sequence[str], names: Collection[str]) -> list[str]:
    return [token for token in cmdline.kernel_part(tokens) if cmdline.parse_name(token) in names]


def is_same(one: Sequence[str], other: Sequence[str]) -> bool:
    """Compare options. Their order counts only among those of one name, where the last one wins."""
    first, second = (sorted(map(cmdline.canonical, side), key=cmdline.parse_name) for side in (one, other))
    return first == second


def subtract(tokens: Sequence[str], others: Sequence[str]) -> list[str]:
    left, found = [*map(cmdline.canonical, others)], []
    for token in tokens:
        if cmdline.canonical(token) in left:
            left.remove(cmdline.canonical(token))
        else:
            found.append(token)
    return found


def _rewrite(line: re.Match[str], tokens: list[str]) -> str:
    """Return a line with other options. A line whose options are the same keeps its spaces."""
    if tokens == cmdline.split(line["options"]):
        return line[0]
    start, end = (at - line.start() for at in line.span("options"))
    return line[0][:start] + " ".join(tokens) + line[0][end:]


def _append_line(text: str, line: str) -> str:
    return text + ("\n" if text and not text.endswith("\n") else "") + line
