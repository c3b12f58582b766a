"""A flash that the BMC reports badly, or that would have no way back."""

from dataclasses import asdict

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios import attributes, plan, request, rollback
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios.steps import Progress
from support.bios_steps import Role
from support.errors import raises

from lab.bmc.firmware import NO_ROLLBACK
from lab.bmc.resources import UPLOAD

slow = pytest.mark.slow
HP_VERSIONS = ("Q78 Ver. 01.07.00", "Q78 Ver. 01.12.00")


def set_quirks(machine, *quirks):
    with machine.chip.opened() as firmware:
        firmware.quirks = list(quirks)


def upload(role, version="A15"):
    return role.steps().apply(request.parse({"version": version}), Progress())


def test_a_job_that_is_shown_only_now_and_then_is_waited_for(build):
    machine = build("jobs", "flaky_tasks")
    role = Role(machine, timeout_s=30)
    assert upload(role).reboot_first
    assert role.journal.may_be_flashing()
    assert role.journal.read().bad_images == {}


@pytest.mark.parametrize(
    "quirks",
    ["jobs tasks_500", *(pytest.param(each, marks=slow) for each in ("tasks_404", "jobs tasks_404", "tasks_dropped"))],
)
def test_a_job_that_cannot_be_read_has_not_failed(build, quirks):
    machine = build(*quirks.split())
    role = Role(machine, timeout_s=0.5)
    for step in (lambda: upload(role), role.restore):
        with raises("flash-unknown", "sidelab.fleet.restore"):
            step()
        assert role.journal.may_be_flashing()
    assert len(machine.boots) == 1
    # As the message advises.
    set_quirks(machine, *quirks.split()[:-1])
    role.restore()
    assert (machine.is_as_found, role.journal.exists()) == (True, False)


@slow
def test_the_journal_stays_while_any_update_waits_for_a_reset(build):
    machine = build("failing_update")
    role = Role(machine)
    upload(role)
    machine.boot()
    with machine.chip.opened() as firmware:
        job = firmware.add_job(image={})
    with raises("job-waiting"):
        role.restore()
    assert role.journal.may_be_flashing()
    with machine.chip.opened() as firmware:
        del firmware.jobs[job]
    role.restore()
    assert (machine.is_as_found, role.journal.exists()) == (True, False)


@pytest.mark.parametrize(
    ("quirk", "uploads", "code"), [("no_apply_time", 1, "no-on-reset"), ("no_on_reset", 0, "cannot-flash")]
)
def test_no_image_is_sent_without_an_apply_time(build, quirk, uploads, code):
    machine = build(quirk)
    role = Role(machine)
    with raises(code, "OnReset"):
        role.apply(version="A15")
    role.restore()
    assert (machine.firmware.writes, machine.firmware.flashed) == ([f"POST {UPLOAD}"] * uploads, [])
    assert not role.journal.exists()


def test_a_read_only_setting_that_forbids_the_way_back_refuses_the_flash(build):
    machine = build("no_rollback")
    with raises("rollback-blocked", "BIOS Rollback Policy is Restricted"):
        Role(machine).apply(version="A15")
    assert machine.firmware.writes == []


def test_an_ignored_setting_counts_and_so_does_one_that_a_config_sets(build):
    machine = build("rollback_setting")
    role = Role(machine)
    configs = {"New": request.parse({"version": "A15"}), "Locked": request.parse({"settings": {NO_ROLLBACK: True}})}
    with raises("setting-blocks-rollback", "'Locked'"):
        plan.resolve(configs, asdict(role.steps().survey()), role.options["images"], True)
    with machine.chip.opened() as firmware:
        firmware.settings[NO_ROLLBACK] = True
    with raises("rollback-blocked", f"{NO_ROLLBACK} is True"):
        Role(machine, ignore=[NO_ROLLBACK]).apply(version="A15")
    assert machine.firmware.writes == []


@pytest.mark.parametrize(
    ("sealed_to", "config"), [("version", {"version": "A15"}), ("settings", {"settings": {"smt": False}})]
)
def test_a_disk_key_that_is_sealed_to_the_bios_refuses_the_change(build, monkeypatch, sealed_to, config):
    machine = build()
    role = Role(machine)
    module = role.module
    monkeypatch.setattr(role, "module", lambda **args: module(**args) | {"sealed_keys": {sealed_to: "it is sealed"}})
    with raises("sealed-key", "it is sealed"):
        role.apply(**config)
    assert machine.firmware.writes == []


@slow
def test_a_guard_that_a_flash_turned_on_is_put_back_before_the_way_back(build):
    machine = build("rollback_setting")
    found, role = machine.firmware.settings, Role(machine)
    upload(role)
    machine.boot()
    assert machine.firmware.settings[NO_ROLLBACK]
    role.restore()
    assert (machine.firmware.flashed, machine.firmware.settings) == (["A15", "A14"], found)


@pytest.mark.parametrize(
    ("name", "forbids", "allows"),
    [
        ("BIOS Rollback Policy", "Restricted Rollback to older BIOS", "Unrestricted Rollback to older BIOS"),
        ("Lock BIOS Version", "Enable", "Disable"),
        ("Minimum BIOS Version", "01.10.00", "01.07.00"),
        ("Minimum BIOS Version", "F.30", "00.00.00"),
        ("Minimum BIOS Version", "1.7.1", ""),
        ("BIOS Update Credential Policy", "Require Credentials on Downgrade Only", "Never Require Credentials"),
        ("AllowBiosDowngrade", "Disabled", "Enabled"),
        ("SecureRollBackPrevention", "Yes", "No"),
        ("SecureRollBackPrevention", "Enable;[Optional:Disable,Enable]", "Disable;[Optional:Disable,Enable]"),
        ("DowngradePolicy", "RecoveryDowngrade", "AllowDowngrade"),
        ("AntiRollback_01A3", True, False),
    ],
)
def test_each_vendors_guard_is_known(name, forbids, allows):
    assert rollback.find_obstacles({name: forbids, "Fast Boot": "Enable"}, *HP_VERSIONS) == {name: forbids}
    assert rollback.find_obstacles({name: allows}, *HP_VERSIONS) == {}


def test_secrets_are_told_from_settings_by_name_and_value():
    secrets = ("SgxEpoch1", "SGX Owner EPOCH 0", "TmeKey", "WifiPsk", "SHA256SetupPasswordSalt", "UserPin", "AuthToken")
    settings = {"KeySplit": 1, "KeyboardLayout": "US", "SpinUpDelay": 2, "CorePinning": "A", "PasswordLock": "Enabled"}
    found = dict.fromkeys(secrets, "1A2B") | {"UrlBootFile": "https://me:pw@example.org/a"} | settings
    assert attributes.select_restorable(found, {}, []) == settings
