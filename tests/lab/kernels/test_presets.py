"""Every preset, on every kernel and CPU, from several stock command lines."""

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations import threats
from support.kernel_grid import each_host
from support.kernel_judge import judge
from support.kernel_truth import Truth

# No option closes these: the microcode is missing or old, or only the hypervisor knows.
BEYOND_OPTIONS = ("no microcode", "smt host state unknown", "unknown: ")


def boot_each(host, preset):
    plan = host.plan(preset)
    return plan, {config.name: host.boot(host.edit_line(config)) for config in plan.configs}


@pytest.mark.parametrize("preset", ["on_off", "cyberus", "attribution", "threat_models"])
@each_host()
def test_every_config_is_proven_or_the_plan_said_why_not(host, preset):
    plan, boots = boot_each(host, preset)
    for config in plan.configs:
        booted = boots[config.name]
        judge(booted)
        foretold = any(note.startswith(f"'{config.name}' will") for note in plan.notes)
        for state in (booted.state, booted.without_log):
            assert foretold or not host.prove(config, state).mismatches, config
        if config.cmdline is not None:
            assert not Truth(booted.report).complaints, config


@each_host()
def test_every_part_off_leaves_nothing_running(host):
    _, boots = boot_each(host, "attribution")
    assert Truth(boots["No mitigations"].report).running == set()
    assert Truth(boots["Every part off"].report).running == set()


@each_host()
def test_no_config_of_an_attribution_runs_what_the_whole_does_not(host):
    plan, boots = boot_each(host, "attribution")
    whole = Truth(boots.get("Kernel defaults", host.stock).report).running
    if "IBPB_ON_VMEXIT" in whole:
        whole.add("RSB_VMEXIT")  # Spectre v2's own, which the kernel skips while that barrier does its work
    for name in plan.parts_off:
        assert Truth(boots[name].report).running <= whole, name


@each_host()
def test_each_threat_models_config_is_closed_to_it_as_far_as_the_cpu_allows(host):
    _, boots = boot_each(host, "threat_models")
    for model in threats.models().values():
        state = boots[model.title].state
        for opening in filter(model.minds, threats.find_openings(state)):
            line = state["vulnerabilities"][opening.vulnerability]
            beyond = opening.vulnerability == "old_microcode" or any(each in line.lower() for each in BEYOND_OPTIONS)
            assert beyond, f"{model.title}: {opening.title}: {line}"
