"""Every config of a screening. That takes many boots, so only enough hosts to have each kernel and each CPU."""

import pytest
from support.kernel_grid import case
from support.kernel_hosts import Host
from support.kernel_judge import judge
from support.kernel_truth import Truth

from lab.kernels.cpus import CPUS
from lab.kernels.packages import SUITES

CPUS_BY_KERNEL = {
    "5.10": ("skylake", "zen4-guest"),
    "6.1": ("zen2", "zen3-guest", "neoverse-n1"),
    "6.12": ("cascadelake", "zen5", "zen5-guest"),
    "6.17": ("zen3",),
    "newest": ("skylake", "zen2-guest", "zen4", "neoverse-n1"),
}
HOSTS = [Host(series, cpu) for series, cpus in CPUS_BY_KERNEL.items() for cpu in cpus]
SAMPLE = Host("6.1", "neoverse-n1")
# Spectre v2's own, which the kernel skips while a barrier at each exit from a guest does its work.
REPLACED = {"RSB_VMEXIT"}


def test_every_kernel_and_every_cpu_is_screened():
    assert ({host.series for host in HOSTS}, {host.cpu for host in HOSTS}) == ({*SUITES}, {*CPUS})


def check_screening(host):
    plan = host.plan("screening")
    assert not [note for note in plan.notes if "fail its proof" in note]
    running = {}
    for position, config in enumerate(plan.configs, 1):
        booted = host.boot(host.edit_line(config))
        judge(booted)
        for state in (booted.state, booted.without_log):
            assert not host.prove(config, state).mismatches, config
        truth = Truth(booted.report)
        assert config.cmdline is None or not truth.complaints, config
        running[position] = truth.running - REPLACED
    # By the kernel's own feature bits, each mechanism must run in exactly one config of a pair. Otherwise one part's
    # switch would move another part's cost.
    nothing, whole = running[1], running[2]
    assert nothing == set()
    for one, other in plan.design.pairs:
        names = plan.parts_off[plan.configs[one - 1].name], plan.parts_off[plan.configs[other - 1].name]
        assert (running[one] | running[other], running[one] & running[other]) == (whole, set()), names


@pytest.mark.parametrize("host", [case(host, in_sample=host == SAMPLE) for host in HOSTS])
def test_every_config_is_proven_and_each_pair_shares_out_the_mechanisms(host):
    check_screening(host)
