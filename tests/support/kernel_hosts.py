"""Hosts that are real kernels on the test bed. Sidelab surveys, plans and proves them with its own code."""

import tempfile
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from ansible_collections.sidelab.fleet.plugins.module_utils import cmdline
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import machine, state
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.cmdline import entry
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix.proof import prove_boot
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import planner

from lab.kernels.boot import Report, boot
from lab.kernels.cpus import CPUS

from . import hosts

_HARDENED_X86 = (
    "mitigations=auto,nosmt pti=on spectre_v2=on spec_store_bypass_disable=on l1tf=full,force mds=full,nosmt"
)
_HARDENED_ARM = "mitigations=auto,nosmt kpti=1 ssbd=force-on"
STOCK_LINES = ("default", "hardened", "nosmt", "mitigations=off")
# The CPU seconds of each boot that this process has asked for, whether or not the lab's cache had it.
BOOTED = {}


@dataclass(frozen=True)
class Boot:
    report: Report
    state: dict
    machine: dict

    @property
    def without_log(self):
        """The state as a login without root reads it."""
        return self.state | {"kernel_log": None}


@dataclass(frozen=True)
class Host:
    series: str
    cpu: str
    # One of STOCK_LINES, or the options themselves.
    line: str = "default"

    def __str__(self):
        return f"{self.series}-{self.cpu}-{self.line}"

    @property
    def is_arm(self):
        return CPUS[self.cpu].architecture == "arm64"

    @property
    def tokens(self):
        named = {"default": "", "hardened": _HARDENED_ARM if self.is_arm else _HARDENED_X86}
        return named.get(self.line, self.line).split()

    @cached_property
    def stock(self):
        return self.boot(self.tokens)

    def plan(self, matrix):
        survey = hosts.survey(self.stock.state) | {"machine": self.stock.machine}
        return planner.make_plan("db1", hosts.settings(matrix=matrix), survey, 1, None)

    def edit_line(self, config):
        return cmdline.edit(self.tokens, *entry.list_edits(config))

    def boot(self, tokens, kvm=False):
        # In one order, so that configs with the same options share a boot.
        key = (self.series, self.cpu, " ".join(sorted(tokens)))
        booted = _observe(*key, kvm)
        BOOTED[repr((*key, kvm))] = booted.report.cpu_s
        return booted

    def prove(self, config, running, stock=None):
        return prove_boot(config, running, (stock or self.stock).state, None)


@cache
def _observe(series, cpu, options, kvm):
    report = boot(series, cpu, options, kvm)
    with tempfile.TemporaryDirectory() as folder:
        root = report.write_tree(Path(folder))
        return Boot(report, state.running_state(root) | {"arch": CPUS[cpu].machine}, machine.describe(root))
