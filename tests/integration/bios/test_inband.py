"""Settings through a mock of the kernel's firmware-attributes files."""

from pathlib import Path

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.firmware import attributes, dmi
from support.bios_steps import Role
from support.errors import raises
from support.firmware import Machine, write_sysfs

DELL = {
    "attributes/LogicProc/type": "enumeration",
    "attributes/LogicProc/current_value": "Enabled",
    "attributes/LogicProc/possible_values": "Disabled;Enabled;",
    "attributes/AutoOnHr/type": "integer",
    "attributes/AutoOnHr/current_value": 3,
    "attributes/AutoOnHr/min_value": 0,
    "attributes/AutoOnHr/max_value": 23,
    "attributes/pending_reboot": 0,
    "authentication/Admin/role": "bios-admin",
    "authentication/Admin/is_enabled": 0,
}
LOCKED = {"authentication/Admin/is_enabled": 1, "authentication/Admin/current_password": ""}


@pytest.fixture
def machine(tmp_path):
    built = Machine(tmp_path).build()
    built.driver = built.sysfs / "class/firmware-attributes/dell-wmi-sysman"
    write_sysfs(built.driver, DELL)
    write_sysfs(built.driver.with_name("asus-armoury"), {"attributes/ppt_pl1/current_value": 45})
    return built


@pytest.fixture
def writes(monkeypatch):
    """What the kernel would be told, in order. It refuses the value 13."""
    told, real = [], Path.write_text

    def write_text(path, text):
        if "firmware-attributes" in path.parts:
            told.append(text)
            if text == "13":
                raise PermissionError(13, "Permission denied")
        return real(path, text)

    monkeypatch.setattr(Path, "write_text", write_text)
    return told


def make_role(machine, **options):
    return Role(machine, None, images=[], **options)


def values(machine):
    return attributes.describe(machine.sysfs)["values"]


def test_settings_go_there_and_back(machine):
    role = make_role(machine)
    assert role.apply(settings={"smt": False, "AutoOnHr": "7"}).staged
    assert not role.apply(settings={"smt": False, "AutoOnHr": "7"}).changed
    # The files show the new values already; only a reboot makes them true.
    assert role.read()["reboot_owed"]
    machine.boot()
    assert role.read() == {
        "version": "A14",
        "settings": {"AutoOnHr": 7, "LogicProc": "Disabled"},
        "reboot_owed": False,
        "messages": [],
    }
    role.restore()
    assert (values(machine), len(machine.boots)) == ({"AutoOnHr": 3, "LogicProc": "Enabled"}, 3)


def test_values_that_are_written_back_but_not_yet_booted_still_get_their_reboot(machine):
    role = make_role(machine)
    role.apply(reboot=True, settings={"smt": False})
    role.apply()
    assert values(machine)["LogicProc"] == "Enabled"
    role.restore()
    assert (len(machine.boots), role.journal.exists()) == (3, False)


def test_a_value_that_stays_out_of_sight_until_the_boot_is_written_over(machine, writes):
    role = make_role(machine)
    role.apply(settings={"smt": False})
    write_sysfs(machine.driver, DELL)
    writes.clear()
    role.restore()
    assert writes == ["Enabled"]


@pytest.mark.parametrize(
    ("files", "settings", "cause"),
    [
        ({"attributes/pending_reboot": 1}, {"smt": False}, ["pending-changes"]),
        (LOCKED, {"smt": False}, ["cannot-set", "sidelab_bios_password"]),
        ({**LOCKED, "authentication/Admin/mechanism": "certificate"}, {"smt": False}, ["cannot-set", "certificate"]),
        ({}, {"AutoOnHr": 24}, ["not-an-integer", "0 to 23"]),
        ({}, {"LogicProc": "Auto"}, ["unknown-value", "Disabled, Enabled"]),
    ],
)
def test_what_is_in_the_way_is_named(machine, files, settings, cause):
    write_sysfs(machine.driver, files)
    with raises(*cause) as caught:
        make_role(machine).apply(settings=settings)
    # The driver ends its list of values with a semicolon.
    assert not str(caught.value).endswith(", ")
    assert values(machine) == {"AutoOnHr": 3, "LogicProc": "Enabled"}


def test_an_older_thinkstation_shows_its_choices_in_the_value(tmp_path):
    machine = Machine(tmp_path).build()
    driver = machine.sysfs / "class/firmware-attributes/thinklmi/attributes"
    notes = ";[Optional:Disable,Enable]"
    shown = {"HyperThreadingTechnology": f"Enable{notes}", "TxT": f"Disable{notes}[Status:ShowOnly]"}
    write_sysfs(driver, {f"{name}/current_value": value for name, value in shown.items()})
    role = make_role(machine)
    found = role.steps().survey()
    assert (found.settings, found.left_alone) == ({"HyperThreadingTechnology": "Enable"}, ["TxT"])
    with raises("unknown-value", "Disable, Enable"):
        role.apply(settings={"HyperThreadingTechnology": "Auto"})
    role.apply(settings={"smt": False})
    assert (driver / "HyperThreadingTechnology/current_value").read_text() == "Disable"
    write_sysfs(driver, {"HyperThreadingTechnology/current_value": f"Disable{notes}"})
    machine.boot()
    assert role.read()["settings"] == {"HyperThreadingTechnology": "Disable"}
    # An earlier release recorded the whole text.
    role.journal.path.write_text(role.journal.path.read_text().replace(': "Enable"', f': "Enable{notes}"'))
    role.restore()
    assert (driver / "HyperThreadingTechnology/current_value").read_text() == "Enable"


def test_a_host_with_neither_way_is_refused(tmp_path):
    with raises("cannot-set", "sidelab_bmc", "/sys/class/firmware-attributes"):
        make_role(Machine(tmp_path).build()).apply(settings={"smt": False})


def test_the_password_is_given_for_each_value_and_cleared_and_saves_are_batched(machine, writes):
    write_sysfs(machine.driver, {**LOCKED, "attributes/save_settings": "single"})
    writes.clear()
    assert attributes.write(machine.sysfs, {"LogicProc": "Disabled", "AutoOnHr": 4}, "pw") == (True, None)
    assert writes == ["bulk", "pw", "Disabled", "pw", "4", "save", "single", "\n"]


def test_a_refused_value_clears_the_password_and_costs_no_reboot(machine, writes):
    write_sysfs(machine.driver, LOCKED)
    role = make_role(machine, password="pw")
    with raises("setting-refused", "AutoOnHr", "13", "Permission denied"):
        role.apply(settings={"AutoOnHr": 13})
    assert writes[-1] == "\n"
    role.restore()
    assert (len(machine.boots), role.journal.exists()) == (1, False)


@pytest.mark.parametrize(
    ("vendor", "version", "shown"),
    [("HPE", "U30", "U30 v2.04"), ("Dell Inc.", "A15", "A15"), ("LENOVO", "N2HET71W  (1.54 ) ", "N2HET71W (1.54 )")],
)
def test_a_version_tells_one_release_from_the_next(tmp_path, vendor, version, shown):
    write_sysfs(tmp_path / "class/dmi/id", {"bios_vendor": vendor, "bios_version": version, "bios_release": "2.4"})
    assert dmi.version(tmp_path) == shown
