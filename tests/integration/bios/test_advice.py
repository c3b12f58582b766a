"""Advice about a host's BIOS, against the lab's BMC or made-up firmware-attributes files."""

import socket
import uuid
from dataclasses import asdict

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.firmware import attributes
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios import plan, request
from support.bios_steps import Role
from support.errors import raises
from support.firmware import Machine, write_sysfs

from lab.bmc.firmware import NO_ROLLBACK

NO_SMT, NEWER, OLDER = {"settings": {"smt": False}}, {"version": "A15"}, {"version": "A13"}
slow = pytest.mark.slow


@pytest.fixture
def machine(tmp_path):
    with Machine(tmp_path).build().serving() as built:
        yield built


def change(machine, **values):
    with machine.chip.opened() as firmware:
        vars(firmware).update(values)


def run(role, *configs):
    """As a run does it: plan, take each config, and restore."""
    asked = {str(number): request.parse(config) for number, config in enumerate(configs)}
    plan.resolve(asked, asdict(role.steps().survey()), role.options["images"], role.options["flash_ok"])
    for config in configs:
        role.apply(reboot=True, **config)
    role.restore()


def is_told(advice, role, *configs):
    """`advice` is the error's code, followed by the names that the message must quote."""
    with raises(*advice):
        run(role, *configs)
    assert (role.machine.firmware.writes, role.journal.exists()) == ([], False)


def succeeds(role, *configs):
    machine, boots = role.machine, len(role.machine.boots)
    found = (machine.firmware.version, machine.firmware.settings)
    run(role, *configs)
    after = machine.firmware
    assert (after.version, after.settings, after.pending, role.journal.exists()) == (*found, {}, False)
    assert len(machine.boots) >= boots + 2


@pytest.mark.parametrize(
    ("advice", "refused", "advised"),
    [
        (["login-refused", "username", "password"], {"password": "wrong"}, {}),
        (["untrusted-certificate", "ca_path"], {"ca_path": None}, {}),
        (
            ["untrusted-certificate", "validate_certs: false"],
            {"ca_path": None},
            {"ca_path": None, "validate_certs": False},
        ),
        (["no-system", "'2'", "sidelab_bmc"], {"system": "2"}, {}),
    ],
)
def test_the_access_to_the_bmc_is_corrected(machine, advice, refused, advised):
    is_told(advice, Role(machine, refused, images=[]), NO_SMT)
    succeeds(Role(machine, advised, images=[]), NO_SMT)


@pytest.mark.parametrize(
    ("advice", "quirk", "config"),
    [
        (["wrong-machine", "sidelab_bmc"], "foreign", NO_SMT),
        (["cannot-set", "@Redfish.Settings"], "no_settings_object", NO_SMT),
        (["cannot-set", "licence"], "unlicensed", NO_SMT),
        pytest.param(["cannot-flash", "OnReset"], "no_on_reset", NEWER, marks=slow),
        pytest.param(["cannot-flash", "MultipartHttpPushUri"], "no_uploads", NEWER, marks=slow),
    ],
)
def test_the_bmc_is_replaced_or_updated(machine, advice, quirk, config):
    change(machine, quirks=[quirk])
    is_told(advice, Role(machine), config)
    change(machine, quirks=[])
    succeeds(Role(machine), config)


def test_the_way_to_the_bmc_is_corrected_and_its_system_is_named(machine):
    change(machine, quirks=["two_systems"])
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = {"address": f"127.0.0.1:{closed.getsockname()[1]}"}
        is_told(["no-answer", "sidelab_bmc"], Role(machine, nowhere, images=[], timeout_s=0.2), NO_SMT)
    is_told(["ambiguous-system", "sidelab_bmc"], Role(machine, images=[]), NO_SMT)
    succeeds(Role(machine, {"system": "1"}, images=[]), NO_SMT)


def test_a_board_without_an_identity_is_given_one(machine):
    change(machine, uuid=str(uuid.UUID(int=0)), serial="Default string")
    machine.boot()
    is_told(["no-identity", "UUID"], Role(machine, images=[]), NO_SMT)
    change(machine, uuid=str(uuid.uuid4()))
    machine.boot()
    succeeds(Role(machine, images=[]), NO_SMT)


@pytest.mark.parametrize("way", ["reboot", "discard"])
def test_somebody_elses_changes_are_applied_or_discarded(machine, way):
    change(machine, pending={"MemTest": False})
    is_told(["pending-changes", "MemTest"], Role(machine, images=[]), NO_SMT)
    if way == "reboot":
        machine.boot()
    else:
        change(machine, pending={})
    succeeds(Role(machine, images=[]), NO_SMT)


def test_a_bios_that_an_earlier_run_left_is_restored_first(machine):
    role = Role(machine, images=[])
    role.apply(reboot=True, **NO_SMT)
    with raises("not-restored", "sidelab.fleet.restore"):
        run(role, NO_SMT)
    role.restore()
    succeeds(role, NO_SMT)
    assert machine.is_as_found


@slow
def test_a_flash_gets_its_consents_and_its_images_one_by_one(machine):
    older, found, newer = request.parse_images(machine.images, machine.folder)
    is_told(["no-image", "A15", "sha256"], Role(machine, images=[older], flash_ok=False), NEWER)
    is_told(["no-rollback-image", "sidelab_bios_images"], Role(machine, images=[newer], flash_ok=False), NEWER)
    is_told(["no-flash-consent", "sidelab_flash_ok: true"], Role(machine, images=[found, newer], flash_ok=False), NEWER)
    is_told(
        ["no-reboot-consent", "sidelab_reboot_ok: true"], Role(machine, images=[found, newer], reboot_ok=False), NEWER
    )
    succeeds(Role(machine, images=[found, newer]), NEWER)


@slow
def test_what_would_bar_the_way_back_is_left_out_or_changed(machine):
    settings = machine.firmware.settings
    change(machine, lowest_version="A14", settings=settings | {NO_ROLLBACK: True})
    is_told(["version-too-low", "A13"], Role(machine), OLDER, NEWER)
    is_told(["rollback-blocked", NO_ROLLBACK], Role(machine), NEWER)
    change(machine, settings=settings | {NO_ROLLBACK: False}, quirks=["rollback_setting"])
    is_told(
        ["setting-blocks-rollback", NO_ROLLBACK], Role(machine), NEWER, {"settings": {NO_ROLLBACK: True, "smt": False}}
    )
    succeeds(Role(machine), NEWER, NO_SMT)


def test_a_host_without_a_bmc_gets_its_driver_a_password_lock_and_the_password(machine):
    driver = machine.sysfs / "class/firmware-attributes/dell-wmi-sysman"
    smt = {"type": "enumeration", "current_value": "Enabled", "possible_values": "Disabled;Enabled;"}
    lock = {"role": "bios-admin", "is_enabled": 1, "current_password": "", "mechanism": "certificate"}
    is_told(["cannot-set", "dell-wmi-sysman"], Role(machine, None, images=[]), NO_SMT)
    write_sysfs(driver / "attributes/LogicProc", smt)
    write_sysfs(driver / "authentication/Admin", lock)
    is_told(["cannot-set", "certificate"], Role(machine, None, images=[]), NO_SMT)
    write_sysfs(driver / "authentication/Admin", {"mechanism": "password"})
    is_told(["cannot-set", "sidelab_bios_password"], Role(machine, None, images=[]), NO_SMT)
    succeeds(Role(machine, None, images=[], password="sesame"), NO_SMT)
    assert attributes.describe(machine.sysfs)["values"] == {"LogicProc": "Enabled"}


def test_a_journal_is_restored_on_its_own_machine_and_through_its_bmc(machine, tmp_path):
    role = Role(machine, images=[])
    role.apply(reboot=True, **NO_SMT)
    with raises("no-bmc", "sidelab_bmc"):
        Role(machine, None, images=[]).restore()
    (tmp_path / "other").mkdir()
    with Machine(tmp_path / "other").build().serving() as other:
        renamed = Role(other, images=[])
        renamed.journal = role.journal
        with raises("foreign-journal"):
            renamed.restore()
    role.restore()
    assert (machine.is_as_found, role.journal.exists()) == (True, False)
