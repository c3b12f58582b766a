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
HOSTS = [*(Host(series, cpu, line) for series in SUITES for cpu in CPUS for line in STOCK_LINES), *ODD_HOSTS]
SAMPLE_HOSTS = [Host("6.1", "zen3-guest"), Host("newest", "cascadelake"), Host("6.1", "neoverse-n1")]
SAMPLE_SERIES = "6.1"
SAMPLE_OPTIONS = ("mitigations=auto,no_guest_guest", "retbleed=stuff", "spec_rstack_overflow=microcode", "tsx=on")


def case(*values, in_sample):
    marks = [] if in_sample else [pytest.mark.slow, pytest.mark.grid]
    # Tests of one kernel and CPU share most boots. Two workers would make each of them at the same time.
    if isinstance(host := values[0], Host):
        marks.append(pytest.mark.xdist_group(f"{host.series}-{host.cpu}"))
    return pytest.param(*values, marks=marks, id="-".join(map(str, values)))


def each_host():
    return pytest.mark.parametrize("host", [case(host, in_sample=host in SAMPLE_HOSTS) for host in HOSTS])
