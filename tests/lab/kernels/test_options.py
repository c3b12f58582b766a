"""Every option of the catalogue, on every kernel."""

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import HostRefusedError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix.config_parsing import parse_config
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations import threats
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations.catalogue import catalogue
from support.kernel_grid import SAMPLE_OPTIONS, SAMPLE_SERIES, case
from support.kernel_hosts import Host
from support.kernel_judge import judge
from support.kernel_truth import OPTIONS, Truth

from lab.kernels.packages import SUITES

CASES = [
    case(Host(series, cpu), line, in_sample=series == SAMPLE_SERIES and line in SAMPLE_OPTIONS)
    for series in SUITES
    for line, (cpus, _) in OPTIONS.items()
    for cpu in cpus.split()
]
KVM_LINES = ["", "mitigations=off", *(f"kvm.nx_huge_pages={value}" for value in ("off", "never", "force"))]


def test_every_option_of_the_catalogue_is_booted():
    listed = {f"{name}={value}".rstrip("=") for name, values in catalogue().options.items() for value in values}
    assert listed - {token for line in OPTIONS for token in line.split()} == set()


@pytest.mark.parametrize(("host", "line"), CASES)
def test_an_option_is_proven_only_where_the_kernel_took_it_and_else_the_plan_said_so(host, line):
    config, booted = parse_config({"name": "A", "cmdline": line}), host.boot(line.split())
    judge(booted)
    truth, condition = Truth(booted.report), OPTIONS[line][1]
    holds = condition is None or truth.holds(condition)
    proof = host.prove(config, booted.state)
    assert bool(proof.mismatches) == (bool(truth.complaints) or not holds), (proof, truth.complaints, truth.facts)
    assert holds or host.prove(config, booted.without_log).mismatches, "proven where the log cannot be read"
    try:
        notes = host.plan([{"name": "A", "cmdline": line}]).notes
    except HostRefusedError as refusal:
        assert proof.mismatches, f"it works, and was refused: {refusal}"  # noqa: PT017
    else:
        assert not proof.mismatches or any(note.startswith("'A' will") for note in notes), proof


@pytest.mark.parametrize(
    ("host", "line"),
    [
        case(Host(series, "skylake"), line, in_sample=series == SAMPLE_SERIES and "pages=off" in line)
        for series in SUITES
        for line in KVM_LINES
    ],
)
def test_itlb_multihit_has_the_same_rating_before_kvm_is_loaded_and_after(host, line):
    before, after = host.boot(line.split()), host.boot(line.split(), kvm=True)
    is_open = after.report.files["sys/module/kvm/parameters/nx_huge_pages"].strip() != "Y"
    for booted in (before, after):
        assert ("itlb_multihit" in [each.vulnerability for each in threats.find_openings(booted.state)]) == is_open
    assert not host.prove(parse_config({"name": "A", "cmdline": line}), after.state, host.boot([], kvm=True)).mismatches
