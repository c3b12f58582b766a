"""Status lines that a terminal or a mail program has wrapped or cut. The end of a line often says "vulnerable"."""

import re
from itertools import pairwise

# The words of the kernel's lines. They show what continues a line, and whether it was broken inside a word.
_WORDS = frozenset(
    re.findall(
        r"\w+",
        """
        vulnerable mitigation mitigated not affected unknown none processor microcode attempted disabled enabled but no
        smt host state via prctl seccomp and only on with always conditional forced clear cpu buffers register file
        speculative store bypass pte inversion vmx ept cache flushes flush necessary unsupported split huge pages kvm
        usercopy swapgs barriers __user pointer sanitization load fences full generic amd minimal retpoline retpolines
        lfence enhanced automatic ibrs eibrs ibrs_fw ibpb stibp rsb filling pbrsb sw sequence loop bhi bhi_dis_s bhb
        csv2 untrained return thunk thunks protection safe ret vmexit before exit to userspace dependent hypervisor
        status mitigations tsx unprivileged ebpf module loaded aligned branch syscall hardening
        """,
    )
)
_CUT = re.compile(r"Mitigation.*(?:[;:]|\b(?:SMT|BHI|VMX|but|but not)|\b(?:SMT|BHI|VMX):? (?P<stub>[Vv][a-z]{0,8}))")


def continues(above: str, line: str, label: str) -> bool:
    """Return whether an unindented line continues the one above. `label` is its name if it stands alone."""
    if re.search(r"[$#@|=>]", line):
        return False
    words = re.findall(r"\w+", (line.partition(":")[0] if label else line).lower())
    known = [word in _WORDS for word in words]
    if known:
        known[0] |= _find_last_word(above) + words[0] in _WORDS
        # The last word may be broken too.
        known[-1] |= len(words) > 1 and not label and any(word.startswith(words[-1]) for word in _WORDS)
    return all(known) if label else 2 * sum(known) > len(known)


def join_lines(lines: list[str], column: int, edge: int) -> str:
    """Join wrapped lines, from `column` of the first. `edge` is the length of a line that fills the terminal."""
    text = lines[0][column:]
    for above, line in pairwise(lines):
        rest = line[column:] if line[:column].isspace() else line
        end, start = _find_last_word(text), re.findall(r"^\w*", rest.lstrip().lower())[0]
        if end and start and end + start in _WORDS:
            text += rest.lstrip()
            continue
        # A space at the edge is lost when a file is saved or pasted.
        whole = above.endswith((";", ",", ":")) or (end and start and {end, start} & _WORDS)
        text += rest if len(above) >= edge and not whole else f" {rest}"
    return " ".join(text.split())


def is_cut(raw: str) -> bool:
    """Return whether a line ends just where it would say what is still open."""
    found = _CUT.fullmatch(raw)
    return found is not None and "vulnerable".startswith((found["stub"] or "").lower())


def _find_last_word(text: str) -> str:
    return str(re.findall(r"\w*$", text[-40:].lower())[0])
