"""Which hosts are booted: the whole grid for `make kernels`, and the sample of it that `make test` has."""

import pytest

from lab.kernels.cpus import CPUS
from lab.kernels.packages import SUITES

from .kernel_hosts import STOCK_LINES, Host

# Stock lines that once misled the presets.
ODD_HOSTS = [
    Host("6.1", "skylake", "retbleed=stuff"),
    Host("6.12", "zen2", "retbleed=ibpb"),
    Host("6.12", "zen3", "mitigations=auto,no_guest_host"),
    Host("6.12", "zen2", "nosmt=force"),
]
ALL_HOSTS = [*(Host(series, cpu, line) for series in SUITES for cpu in CPUS for line in STOCK_LINES), *ODD_HOSTS]
# The presets write many configs of their own for the hardened line. So each CPU gets it under one kernel, in rotation.
_ROTATION = dict(zip(CPUS, (list(SUITES)[-at % len(SUITES)] for at in range(len(CPUS))), strict=True))
PRESET_HOSTS = [host for host in ALL_HOSTS if host.line != "hardened" or host.series == _ROTATION[host.cpu]]
SAMPLE_HOSTS = [Host("6.1", "zen3-guest"), Host("newest", "cascadelake"), Host("6.1", "neoverse-n1")]
SAMPLE_SERIES = "6.1"
SAMPLE_OPTIONS = ("mitigations=auto,no_guest_guest", "retbleed=stuff", "spec_rstack_overflow=microcode", "tsx=on")


def case(*values, in_sample):
    marks = [] if in_sample else [pytest.mark.slow, pytest.mark.grid]
    return pytest.param(*values, marks=marks, id="-".join(map(str, values)))


def each_host(hosts=PRESET_HOSTS):
    return pytest.mark.parametrize("host", [case(host, in_sample=host in SAMPLE_HOSTS) for host in hosts])
