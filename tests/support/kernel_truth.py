"""What a booted kernel really does, by evidence that Sidelab does not use, and by rules that share no code with it.

An x86 kernel patches itself for each mitigation by setting a feature bit. /proc/cpuinfo hides those bits, and the CPU's
modalias lists them. The rest comes from the whole log.
"""

import re
from pathlib import Path

import yaml

from lab.kernels.boot import REJECTION

CPU = "sys/devices/system/cpu"
# Word and bit, as in the kernel's cpufeatures.h.
MECHANISMS = {
    "PTI": (7, 11),
    "KERNEL_IBRS": (7, 12),
    "RSB_VMEXIT": (7, 13),
    "RSB_CTXSW": (7, 19),
    "SSBD_ON": (7, 23),
    "FENCE_SWAPGS": (11, 5),
    "ENTRY_IBPB": (11, 10),
    "RETPOLINE": (11, 12),
    "LFENCE": (11, 13),
    "RETHUNK": (11, 14),
    "UNRET": (11, 15),
    "CALL_DEPTH": (11, 19),
    "SRSO": (11, 24),
    "SRSO_ALIAS": (11, 25),
    "IBPB_ON_VMEXIT": (11, 26),
    "BHB_LOOP": (21, 1),
    "BHB_VMEXIT": (21, 4),
    "VERW": (3, 18),
    "VERW_VM": (21, 13),
    "IBPB_EXIT_TO_USER": (21, 14),
}
_MOVED = {"5.10.": {"VERW": (11, 19), "CALL_DEPTH": None}, "6.1.": {"VERW": (11, 18), "CALL_DEPTH": None}}
_HARDWARE = {"RTM": (9, 11), "AVX": (4, 28), "IBPB_BRTYPE": (20, 28), "VERW_CLEAR": (20, 5), "SRSO_USER_NO": (20, 30)}
_LOGGED = {
    "EIBRS": "Spectre V2 : Mitigation: Enhanced",
    "IBPB_ALWAYS": "Enabling always-on Indirect Branch Prediction Barrier",
    "IBPB_CONDITIONAL": "Enabling conditional Indirect Branch Prediction Barrier",
    "GDS_MICROCODE": "GDS: Mitigation: Microcode",
    "L1D_FLUSH": "Conditional flush on switch_mm",
    "PTI": r"detected: Kernel page table isolation",
}
OPTIONS = yaml.safe_load(Path(__file__).with_name("kernel_options.yml").read_text())


class Truth:
    def __init__(self, report):
        self.files, self.log = report.files, report.files["dev/kmsg"]
        self.release = self.files["proc/sys/kernel/osrelease"].strip()
        self.options = self.files["proc/cmdline"].split()
        bugs = re.search(r"^bugs\s*:(.*)", self.files["proc/cpuinfo"], re.MULTILINE)
        self.is_x86, self.bugs = bool(bugs), set(bugs[1].split() if bugs else ["arm64"])
        moved = next((bits for start, bits in _MOVED.items() if self.release.startswith(start)), {})
        self.running = self._find_set(MECHANISMS | moved) | {n for n, said in _LOGGED.items() if said in self.log}
        self.facts = self.running | self._find_set(_HARDWARE)
        if self.files[f"{CPU}/online"].strip() != "0":
            self.facts.add("SMT")

    def _find_set(self, bits):
        listed = self.files[f"{CPU}/modalias"].partition("feature:")[2] if self.is_x86 else ""
        numbers = {divmod(int(number, 16), 32) for number in re.findall(r"\w+", listed)}
        return {name for name, place in bits.items() if place in numbers}

    @property
    def complaints(self):
        return [line for line in self.log.splitlines() if REJECTION.search(line)]

    def holds(self, condition):
        """Terms are joined by ` & ` and ` | `. A term is FACT, bug or /log pattern/, with ! for not."""
        return any(all(map(self._holds_term, terms.split(" & "))) for terms in condition.split(" | "))

    def _holds_term(self, term):
        if term.startswith("!"):
            return not self._holds_term(term[1:])
        if term.startswith("/"):
            return bool(re.search(term.strip("/"), self.log, re.MULTILINE))
        assert term.islower() or term in (*MECHANISMS, *_HARDWARE, *_LOGGED, "SMT"), term
        return term in self.facts or term in self.bugs

    def list_open(self):
        """Return pairs of a vulnerability's file and a vector over which nothing protects it."""
        found = {
            (name, vector)
            for name, bug, vector, protection in _PROTECTIONS
            if bug in self.bugs and not self.holds(protection)
        }
        if "itlb_multihit" in self.bugs and {"mitigations=off", "kvm.nx_huge_pages=off"} & {*self.options}:
            found.add(("itlb_multihit", "guest_host"))
        return found


_SAFE_RET = "IBPB_BRTYPE & SRSO | IBPB_BRTYPE & SRSO_ALIAS | IBPB_BRTYPE & ENTRY_IBPB | retbleed & /SMT: Force/"
_PROTECTIONS = [
    ("meltdown", "cpu_meltdown", "user_kernel", "PTI"),
    ("spectre_v1", "spectre_v1", "user_kernel", "FENCE_SWAPGS"),
    ("spectre_v2", "spectre_v2", "user_kernel", "RETPOLINE & !LFENCE | KERNEL_IBRS | EIBRS"),
    ("spectre_v2", "spectre_v2", "user_user", "IBPB_ALWAYS | IBPB_CONDITIONAL"),
    ("spectre_v2", "bhi", "user_kernel", "BHB_LOOP | RETPOLINE & !LFENCE"),
    ("spectre_v2", "bhi", "guest_host", "BHB_VMEXIT | RETPOLINE & !LFENCE"),
    ("spec_store_bypass", "spec_store_bypass", "user_user", "/Speculative Store Bypass: Mitigation/"),
    ("l1tf", "l1tf", "guest_host", "!SMT"),
    ("mds", "mds", "user_kernel", "VERW & !SMT"),
    ("tsx_async_abort", "taa", "user_kernel", "!RTM | VERW & !SMT"),
    ("mmio_stale_data", "mmio_stale_data", "guest_host", "!SMT & /MMIO Stale Data: Mitigation/"),
    ("gather_data_sampling", "gds", "user_user", "GDS_MICROCODE | !AVX"),
    ("retbleed", "retbleed", "user_kernel", "KERNEL_IBRS | EIBRS | srso & UNRET | ENTRY_IBPB | !srso & CALL_DEPTH"),
    ("spec_rstack_overflow", "srso", "user_kernel", f"{_SAFE_RET} | SRSO_USER_NO"),
    ("spec_rstack_overflow", "srso", "guest_host", f"{_SAFE_RET} | IBPB_BRTYPE & IBPB_ON_VMEXIT"),
    ("indirect_target_selection", "its", "user_kernel", "RETHUNK"),
    ("tsa", "tsa", "user_kernel", "VERW & VERW_CLEAR"),
    ("tsa", "tsa", "guest_host", "VERW_VM & VERW_CLEAR"),
    ("vmscape", "vmscape", "guest_host", "IBPB_EXIT_TO_USER | IBPB_ON_VMEXIT"),
]
