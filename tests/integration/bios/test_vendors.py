"""Settings on each vendor's BMC, as the lab's BMC imitates it."""

import json
from dataclasses import asdict

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios import plan, power, proof, request
from support.bios_steps import Role
from support.errors import raises

from lab.bmc import resources

NO_SMT = {"settings": {"smt": False}}
NO_TURBO = {"settings": {"ProcTurboMode": False, "SysProfile": "Custom"}}


def planned(role, config):
    surveyed = json.loads(json.dumps(asdict(role.steps().survey())))
    return plan.resolve({"X": request.parse(config)}, surveyed, role.options["images"], True)["X"]


def change(machine, **settings):
    with machine.chip.opened() as firmware:
        firmware.settings |= settings


@pytest.mark.parametrize(
    ("quirks", "name", "value"),
    [
        ("supermicro", "Hyper_Threading_ALL__001B", "Disable"),
        ("gigabyte etag_required", "Rome0059", "Disable"),
        ("ami", "ProcessorHyperThreadingDisable", "Disabled"),
        ("intel", "ProcessorHyperThreadingDisable", 1),
        ("ilo full_pending rsa_only", "LogicalProc", "Disabled"),
    ],
)
def test_smt_goes_off_and_comes_back(build, quirks, name, value):
    machine = build(*quirks.split())
    role = Role(machine, images=[])
    wanted = planned(role, NO_SMT)
    assert json.dumps(wanted.settings) == json.dumps({name: value})
    role.apply(reboot=True, settings=wanted.settings)
    assert machine.firmware.hardware()["threads"] == 1
    assert proof.mismatches(wanted, role.read(settings=wanted.settings)) == []
    role.restore()
    assert (machine.is_as_found, role.journal.exists()) == (True, False)


@pytest.mark.parametrize("quirk", ["supermicro", "gigabyte"])
def test_a_staged_value_is_taken_back_without_a_reboot(build, quirk):
    machine = build(quirk)
    role = Role(machine, images=[])
    role.apply(**NO_SMT)
    assert machine.firmware.pending == {"LogicalProc": "Disabled"}
    role.restore()
    assert (machine.is_as_found, len(machine.boots)) == (True, 1)


def test_the_inventory_names_the_address_that_a_bmc_does_not(build):
    machine = build("no_settings_object")
    for access, advice in [
        ({}, "settings_path"),
        ({"settings_path": f"{resources.BIOS}/Pending"}, "nothing at"),
        ({"settings_path": resources.BIOS}, "pending ones"),
    ]:
        with raises("cannot-set", advice):
            planned(Role(machine, access, images=[]), NO_SMT)
    role = Role(machine, {"settings_path": resources.PENDING}, images=[])
    role.apply(reboot=True, **NO_SMT)
    assert machine.firmware.hardware()["threads"] == 1
    role.restore()
    assert machine.is_as_found


@pytest.mark.parametrize(
    ("quirks", "config", "cause"),
    [
        ("locked_smt", NO_SMT, ["protected-setting", "LogicalProc", "read-only"]),
        ("jobs lockdown", NO_SMT, ["cannot-set", "Lockdown"]),
        ("supermicro lockdown", {"version": "A15"}, ["cannot-flash", "Lockdown"]),
        ("profiles", {"settings": {"ProcTurboMode": False}}, ["locked-setting", "SysProfile is not Custom"]),
        ("ami", {"version": "A15"}, ["cannot-flash", "OemParameters"]),
        ("supermicro no_start_update", {"version": "A15"}, ["cannot-flash", "StartUpdate"]),
        ("small_uploads", {"version": "A15"}, ["image-too-large", "16"]),
        ("weak_tls", NO_SMT, ["no-common-tls"]),
    ],
)
def test_what_a_bmc_cannot_do_is_refused_in_the_plan(build, quirks, config, cause):
    machine = build(*quirks.split())
    with raises(*cause):
        planned(Role(machine), config)
    assert machine.firmware.writes == []


@pytest.mark.parametrize(("quirks", "boots"), [("jobs", 1), ("unlocks_late", 2)])
def test_a_profile_and_the_setting_that_it_locks_are_set_together(build, quirks, boots):
    machine = build("profiles", quirks)
    role, found = Role(machine, images=[]), machine.firmware.settings
    role.apply(reboot=True, **NO_TURBO)
    assert machine.firmware.settings == found | {"SysProfile": "Custom", "ProcTurboMode": "Disabled"}
    assert len(machine.boots) == 1 + boots
    role.restore()
    assert (machine.firmware.settings, len(machine.boots)) == (found, 2 + boots)


def test_a_setting_that_follows_the_profile_is_proven_to_have_the_profiles_value(build):
    machine = build("profiles")
    role, config = Role(machine, images=[]), {"settings": {"SysProfile": "PerfPerWatt"}}
    wanted = planned(role, config)
    role.apply(reboot=True, **config)
    assert machine.firmware.settings["ProcTurboMode"] == "Disabled"
    assert proof.mismatches(wanted, role.read(**config)) == []
    change(machine, ProcTurboMode="Enabled")
    (problem,) = proof.mismatches(wanted, role.read(**config))
    assert "ProcTurboMode is Enabled" in problem


def test_a_setting_gets_its_value_back_before_it_is_locked_again(build):
    machine = build("profiles", "jobs")
    role, found = Role(machine, images=[]), machine.firmware.settings
    role.apply(reboot=True, settings={"PxeDevice": True, "PxeProtocol": "IPv6"})
    assert machine.firmware.settings["PxeProtocol"] == "IPv6"
    role.restore()
    assert (machine.firmware.settings, role.journal.exists()) == (found, False)


def test_a_bmc_that_lists_its_resets_elsewhere_gets_one_that_it_has(build, monkeypatch):
    monkeypatch.setattr(resources, "RESET_TYPES", ["On", "ForceOff"])
    machine = build("supermicro")
    role = Role(machine)
    power.switch(role.options["bmc"], role.module()["identity"]).power_cycle()
    assert (machine.firmware.writes, machine.firmware.is_on) == ([f"POST {resources.RESET}"] * 2, True)
