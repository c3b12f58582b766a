"""Flashing through HPE's iLO and a Supermicro BMC, as the lab's BMC imitates them."""

import hashlib
import json
import zipfile
from pathlib import Path

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios import request
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios.steps import Progress
from support.bios_steps import Role
from support.errors import raises

from lab.bmc import firmware, resources, server

slow = pytest.mark.slow


def replace_image(machine, name, content):
    """Give A15 another file."""
    path = machine.folder / name
    if isinstance(content, bytes):
        path.write_bytes(content)
    else:
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
            for member, data in content.items():
                package.writestr(member, data)
    machine.images[2] |= {"image": str(path), "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}


def fwpkg(direct=True, **more):
    devices = {"Device": [{"FirmwareImages": [{"FileName": "rom.signed.flash", "DirectFlashOk": direct}]}]}
    return {"payload.json": json.dumps({"Devices": devices, **more}), "rom.signed.flash": firmware.image("A15")}


@pytest.mark.parametrize(
    "quirks",
    ["ilo", "supermicro", *(pytest.param(f"supermicro {each}", marks=slow) for each in ("older_board", "on_reset"))],
)
def test_a_version_that_resets_the_settings_goes_there_and_back(build, quirks):
    machine = build(*quirks.split())
    role = Role(machine)
    role.apply(reboot=True, version="A15", settings={"smt": False})
    assert machine.firmware.version == "A15"
    assert machine.firmware.settings == firmware.AS_FOUND | {"LogicalProc": "Disabled"}
    role.restore()
    after = machine.firmware
    assert (machine.is_as_found, after.flashed, after.harm, after.sessions) == (True, ["A15", "A14"], [], [])
    assert (f"POST {resources.RESET}" in after.writes) == (quirks in ("supermicro", "supermicro older_board"))


@pytest.mark.parametrize("quirk", ["ilo", "supermicro"])
def test_after_a_failed_flash_the_host_is_on_and_as_found(build, quirk):
    machine = build(quirk, "failing_update")
    role = Role(machine)
    with raises("flash-failed"):
        role.apply(version="A15")
    role.restore()
    assert (machine.is_as_found, machine.firmware.is_on, role.journal.exists()) == (True, True, False)


def test_settings_that_a_version_renames_beyond_recognition_fail_its_proof(build):
    machine = build("renames_all")
    role = Role(machine, timeout_s=1)
    with raises("wrong-settings", "other names", "SysProfile"):
        role.apply(reboot=True, version="A15")
    role.restore()
    assert machine.is_as_found


def test_a_host_that_does_not_shut_down_keeps_its_power(build):
    machine = build("supermicro", "ignores_button")
    role = Role(machine, timeout_s=0.3)
    with raises("flash-failed", "power button"):
        role.apply(version="A15")
    role.restore()
    assert (machine.firmware.harm, machine.firmware.flashed, role.journal.exists()) == ([], [], False)


def test_a_host_is_not_shut_down_for_an_image_that_fails_its_check(build):
    machine = build("supermicro")
    replace_image(machine, "printer.bin", b"a printer's")
    with raises("flash-failed", "not for this system"):
        Role(machine).apply(version="A15")
    assert machine.firmware.writes == [f"POST {resources.UPLOAD}"]


@slow
def test_a_start_whose_answer_is_lost_is_waited_for(build, monkeypatch):
    machine, usual = build("supermicro"), server.Handler._answer

    def lose(handler, held, path, content):
        answer = usual(handler, held, path, content)
        if path == resources.START_UPDATE:
            raise ConnectionAbortedError
        return answer

    monkeypatch.setattr(server.Handler, "_answer", lose)
    Role(machine).apply(version="A13")
    assert (machine.firmware.flashed, machine.firmware.harm) == (["A13"], [])


@slow
def test_a_host_that_was_left_off_is_switched_on_once_its_bios_is_written(build):
    machine = build("supermicro")
    role = Role(machine)

    def write_and_die(record, write=role.journal.write):
        write(record)
        if record.flash and record.flash.offline_step == "writing":
            raise KeyboardInterrupt

    role.journal.write = write_and_die
    with pytest.raises(KeyboardInterrupt):
        role.apply(version="A13")
    assert not machine.firmware.is_on
    with raises("host-lost", "switched on", "sidelab.fleet.restore"):
        Role(machine).restore()
    machine.boot()
    Role(machine).restore()
    assert (machine.is_as_found, machine.firmware.flashed, machine.firmware.harm) == (True, ["A13", "A14"], [])


def test_the_image_is_taken_out_of_an_older_fwpkg(build):
    machine = build("ilo")
    replace_image(machine, "U30.fwpkg", fwpkg())
    Role(machine).apply(version="A15")
    assert machine.firmware.flashed == ["A15"]


def test_a_newer_fwpkg_is_sent_whole_and_a_refusal_shows_no_token(build, monkeypatch):
    machine, usual, sent = build("ilo"), server.Handler._answer, []
    replace_image(machine, "U58.fwpkg", fwpkg(PackageFormat="FWPKG-v2"))

    def refuse(handler, held, path, content):
        if path != resources.ILO_UPLOAD:
            return usual(handler, held, path, content)
        sent.extend([content, held.sessions[0]])
        return 400, {}, {"error": {"message": handler.headers["Cookie"]}}

    monkeypatch.setattr(server.Handler, "_answer", refuse)
    with raises("image-refused") as caught:
        Role(machine).steps().apply(request.parse({"version": "A15"}), Progress())
    assert Path(machine.images[2]["image"]).read_bytes() in sent[0]
    assert (sent[1] in str(caught.value), machine.firmware.sessions) == (False, [])


@pytest.mark.parametrize(
    ("quirk", "name", "content"),
    [
        ("ilo", "cp012345.exe", b"MZ"),
        ("ilo", "agent.fwpkg", fwpkg(direct=False)),
        ("ilo", "odd.fwpkg", {"payload.json": "[]"}),
        ("supermicro", "X13_BIOS.zip", {"BIOS.bin": b""}),
        ("supermicro", "U30.fwpkg", fwpkg()),
        ("jobs", "U30.fwpkg", fwpkg()),
        ("jobs", "U30_2.60.signed.flash", b"ROM"),
    ],
)
def test_a_download_that_the_bmc_cannot_flash_is_refused_before_any_write(build, quirk, name, content):
    machine = build(quirk)
    replace_image(machine, name, content)
    role = Role(machine)
    with raises("wrong-image-kind", name):
        role.apply(version="A15")
    assert (machine.firmware.writes, role.journal.exists()) == ([], False)


@pytest.mark.parametrize(("quirks", "name"), [(["jobs"], "BIOS_2.19.1.EXE"), ([], "nvfw_sbios.fwpkg")])
def test_a_name_that_only_another_vendors_bmc_refuses_is_taken(build, quirks, name):
    machine = build(*quirks)
    replace_image(machine, name, firmware.image("A15"))
    assert Role(machine).steps().would_change(request.parse({"version": "A15"}))


def test_somebody_elses_update_in_the_ilo_refuses_the_host(build):
    machine = build("ilo")
    with machine.chip.opened() as held:
        held.busy_looks = 3
    with raises("pending-changes", "Updating"):
        Role(machine).apply(version="A15")
