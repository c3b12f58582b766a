"""Enough of GRUB's script language to find a menu entry and copy it faithfully."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..errors import HostError

_PIECE = r"""'[^']*'|"(?:\\.|[^"\\])*"|\\.|\$\{[^}]*\}|[^\s;{}'"\\]"""
_LEXEME = re.compile(
    rf"(?P<skip>[ \t\r]+|\\\n|#[^\n]*)|(?P<end>[\n;])|(?P<brace>[{{}}])|(?P<word>(?:{_PIECE})+)", re.DOTALL
)
_VARIABLE = re.compile(r"\$(?:\{(\w+)\}|(\w+))")
_KEYWORDS_BEFORE_A_COMMAND = ("then", "else", "do")
LINUX_COMMANDS = ("linux", "linuxefi", "linux16")
INITRD_COMMANDS = ("initrd", "initrdefi", "initrd16")

# A command's words as written, with their quotes.
Command = list[str]


@dataclass
class Entry:
    """A menu entry, a submenu, a function, or the whole file."""

    header: Command = field(default_factory=list)
    commands: list[Command] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    # How many of its parent's commands come before it.
    position: int = 0

    @property
    def title(self) -> str:
        return meaning(self.header[1]) if len(self.header) > 1 else ""

    @property
    def names(self) -> set[str]:
        words = [meaning(word) for word in self.header]
        ids = {words[at + 1] for at, word in enumerate(words[:-1]) if word in ("--id", "$menuentry_id_option")}
        return {self.title, *ids, *(word[5:] for word in words if word.startswith("--id="))}

    def linux_commands(self) -> list[Command]:
        return [command for command in self.commands if command[0] in LINUX_COMMANDS and len(command) > 1]

    def initrds(self) -> list[str]:
        return next((command[1:] for command in self.commands if command[0] in INITRD_COMMANDS), [])

    def leaves(self) -> Iterator[Entry]:
        """Yield the entries of this menu and of its submenus, in order."""
        return (path[-1] for path in self.list_paths())

    def list_paths(self) -> Iterator[list[Entry]]:
        """Yield the same entries, each after the submenus that hold it."""
        for entry in self.entries:
            yield from ([entry, *path] for path in entry.list_paths()) if entry.entries else [[entry]]

    def assignments(self, variable: str) -> list[str]:
        """Return every value that is assigned to the variable, in order, from all branches."""
        words = [meaning(command[-1]) for command in self.commands if command[0] == "set" or len(command) == 1]
        return [word.partition("=")[2] for word in words if word.startswith(f"{variable}=")]


def parse(script: str) -> Entry:
    stack = [Entry()]
    for words, terminator in _split_commands(script):
        if terminator == "{":
            # The brace may stand on a line of its own.
            header = words or (stack[-1].commands.pop() if stack[-1].commands else ["block"])
            block = Entry(header, position=len(stack[-1].commands))
            if header[0] in ("menuentry", "submenu"):
                stack[-1].entries.append(block)
            stack.append(block)
            continue
        if words:
            stack[-1].commands.append(words)
        if terminator == "}":
            stack.pop()
            if not stack:
                break
    if len(stack) != 1:
        raise HostError("its braces do not match", code="unmatched-brace")
    return stack[0]


def _split_commands(script: str) -> Iterator[tuple[Command, str]]:
    words: Command = []
    position = 0
    while position < len(script):
        lexeme = _LEXEME.match(script, position)
        if lexeme is None:
            raise HostError(
                f"line {script.count(chr(10), 0, position) + 1} has an unclosed quote", code="unclosed-quote"
            )
        position = lexeme.end()
        if lexeme.lastgroup == "word":
            words.append(lexeme.group())
            if len(words) == 1 and words[0] in _KEYWORDS_BEFORE_A_COMMAND:
                yield words, ";"
                words = []
        elif lexeme.lastgroup != "skip":
            yield words, lexeme.group()
            words = []
    yield words, ";"


def meaning(word: str) -> str:
    """Remove the quotes and escapes from a word. Variables stay as written."""

    def unquote(match: re.Match[str]) -> str:
        piece = match.group()
        if piece[0] == "'":
            return piece[1:-1]
        if piece[0] == '"':
            return re.sub(r'\\([\\"$])', r"\1", piece[1:-1].replace("\\\n", ""))
        return piece[1:].strip("\n") if piece[0] == "\\" else piece

    return re.sub(_PIECE, unquote, word, flags=re.DOTALL)


def has_variable(word: str) -> bool:
    pieces = re.findall(_PIECE, word, flags=re.DOTALL)
    return any("$" in re.sub(r"\\.", "", piece) for piece in pieces if piece[0] != "'")


def list_variables(word: str) -> set[str]:
    return {braced or bare for braced, bare in _VARIABLE.findall(word)} if has_variable(word) else set()


def expand(text: str, variables: dict[str, str]) -> str:
    return _VARIABLE.sub(lambda match: variables.get(match[1] or match[2], ""), text)


def quote(text: str) -> str:
    """Write text as one word that GRUB passes on untouched."""
    return "'" + text.replace("'", "'\\''") + "'"


def select(menu: Entry, default: str) -> Entry | None:
    """Follow a `default` such as `1>2` or an id. Like GRUB, take the first entry for an unknown one."""
    parts = [part.replace(">>", ">") for part in re.split(r"(?<!>)>(?!>)", default)]
    entry = menu
    while entry.entries:
        if not parts:
            return None  # a submenu, which waits for a person
        wanted = parts.pop(0)
        matches = (e for number, e in enumerate(entry.entries) if wanted == str(number) or wanted in e.names)
        entry = next(matches, entry.entries[0])
    return None if entry is menu else entry
