"""The steps against the lab's BMC, over real TLS."""

import hashlib
import itertools
import json
from dataclasses import asdict
from pathlib import Path

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios import plan, proof, request
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios.client import Client
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios.journal import Journal
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios.steps import Progress
from support.bios_steps import Role
from support.errors import raises

from lab.bmc.firmware import AS_FOUND
from lab.bmc.resources import SECRETS

NO_SMT = {"smt": False}
slow = pytest.mark.slow


def settings_only(machine, **access):
    return Role(machine, access, images=[])


def trial(role, surveyed, **typed):
    """As a run does it: plan, apply, reboot, read and prove."""
    wanted = plan.resolve({"X": request.parse(typed)}, surveyed, role.options["images"], True)["X"]
    role.apply(**typed)
    role.machine.boot()
    return proof.mismatches(wanted, role.read(**typed))


@pytest.mark.parametrize(
    "quirks",
    [
        "jobs swapped_uuid",
        "jobs no_apply_time",
        "etag_required no_registry",
        "etag_weak full_pending",
        "etag_refused busy",
    ],
)
def test_each_config_undoes_the_last_and_the_host_comes_back(build, quirks):
    machine = build(*quirks.split())
    role = settings_only(machine)
    surveyed = asdict(role.steps().survey())
    assert surveyed["settings"] == AS_FOUND
    assert machine.firmware.writes == []
    assert trial(role, surveyed, settings={"smt": "off", "PowerOnDelay": "5"}) == []
    assert machine.firmware.hardware()["threads"] == 1
    assert trial(role, surveyed, settings={"MemTest": "off"}) == []
    assert machine.firmware.settings == {**AS_FOUND, "MemTest": False}
    assert role.restore().changed
    assert machine.is_as_found
    assert not role.journal.exists()


@pytest.mark.parametrize("quirk", ["jobs", "full_pending"])
def test_what_is_staged_is_staged_once_and_can_be_taken_back_without_a_reboot(build, quirk):
    machine = build(quirk)
    role = settings_only(machine)
    first, again = role.apply(settings=NO_SMT), role.apply(settings=NO_SMT)
    assert (first.changed, first.staged, again.changed, again.staged) == (True, True, False, True)
    assert role.read(settings=NO_SMT)["reboot_owed"]
    role.apply(settings={"MemTest": False})
    assert machine.firmware.pending == {"MemTest": False}
    assert role.steps().survey().left_over
    role.restore()
    assert machine.is_as_found
    assert len(machine.boots) == 1


def test_a_state_that_the_host_has_writes_nothing(build):
    machine = build()
    role = settings_only(machine)
    assert not role.apply(version="A14", settings={"smt": True}).changed
    assert not role.restore().changed
    assert (machine.firmware.writes, role.journal.exists()) == ([], False)


@slow
@pytest.mark.parametrize("quirks", ["jobs", "busy", "forgets_tasks", "late_update", "flaky_tasks"])
def test_versions_go_up_and_down_and_settings_that_a_flash_reset_are_set_again(build, quirks):
    machine = build(quirks)
    role = Role(machine, timeout_s=10)
    surveyed = asdict(role.steps().survey())
    assert trial(role, surveyed, version="A15", settings=NO_SMT) == []
    assert machine.firmware.settings == {**AS_FOUND, "LogicalProc": "Disabled"}
    assert trial(role, surveyed, version="A15") == []
    assert trial(role, surveyed, version="A13") == []
    assert machine.firmware.hardware()["microcode"] == 0x15
    Role(machine, images=[], flash_ok=False).restore()
    assert machine.is_as_found
    assert machine.firmware.flashed == ["A15", "A13", "A14"]


def test_a_value_that_is_dropped_in_silence_fails_the_proof(build):
    role = settings_only(build("drops_smt"))
    surveyed = asdict(role.steps().survey())
    assert trial(role, surveyed, settings=NO_SMT) == ["the BIOS setting LogicalProc is Enabled, not Disabled"]
    with raises("wrong-settings", "LogicalProc is Enabled"):
        role.apply(reboot=True, settings=NO_SMT)


def test_a_setting_that_will_not_go_back_keeps_the_journal_until_it_does(build):
    machine = build()
    role = settings_only(machine)
    role.apply(reboot=True, settings=NO_SMT)
    with machine.chip.opened() as firmware:
        firmware.quirks = ["drops_smt"]
    with raises("wrong-settings", "LogicalProc is Disabled"):
        role.restore()
    with machine.chip.opened() as firmware:
        firmware.quirks = []
    role.restore()
    assert machine.is_as_found


def test_a_failed_flash_is_named_and_not_repeated(build):
    machine = build("failing_update")
    role = Role(machine)
    for code in ("flash-failed", "failed-before"):
        with raises(code, "Unable to write the image"):
            role.apply(version="A15")
    role.restore()
    assert machine.is_as_found
    assert len(machine.firmware.writes) == 1


@slow
def test_an_image_that_is_another_version_or_for_another_machine_is_named(build):
    machine = build()
    Path(machine.images[0]["image"]).write_bytes(b"a printer's")
    machine.images[0]["sha256"] = hashlib.sha256(b"a printer's").hexdigest()
    machine.images[2]["version"] = "A51"
    role = Role(machine)
    with raises("image-refused", "not for this system"):
        role.apply(version="A13")
    assert len(machine.boots) == 1
    with raises("wrong-version", "A51", "A15"):
        role.apply(version="A51")
    role.restore()
    assert machine.is_as_found


@slow
def test_a_way_back_that_has_been_damaged_is_not_flashed(build):
    machine = build()
    role = Role(machine)
    role.apply(version="A13")
    Path(machine.images[1]["image"]).write_bytes(b"overwritten")
    with raises("wrong-checksum"):
        role.restore()
    assert (machine.firmware.flashed, role.journal.exists()) == (["A13"], True)


class Killed(BaseException):
    pass


@slow
@pytest.mark.parametrize(
    ("quirks", "config"),
    [
        ("jobs no_apply_time", {"settings": NO_SMT}),
        ("jobs", {"version": "A15", "settings": NO_SMT}),
        ("full_pending", {"version": "A15", "settings": NO_SMT}),
        ("ilo", {"version": "A13"}),
        ("supermicro", {"version": "A13"}),
    ],
)
def test_a_kill_before_or_after_any_write_is_put_right(build, monkeypatch, quirks, config):
    left = [0]

    def mortal(owner, name, counts=lambda *_: True):
        real = getattr(owner, name)

        def moment():
            left[0] -= 1
            if left[0] <= 0:  # and it stays dead: no `finally` gets to write
                raise Killed

        def wrapped(self, *arguments):
            if not counts(*arguments):
                return real(self, *arguments)
            moment()
            result = real(self, *arguments)
            moment()
            return result

        monkeypatch.setattr(owner, name, wrapped)

    mortal(Client, "request", lambda method, *_: method != "GET")
    mortal(Client, "upload")
    mortal(Journal, "write")
    machine = build(*quirks.split())
    role = Role(machine) if "version" in config else settings_only(machine)
    # Between one write's end and the next one's start nothing changes, so every second moment is enough.
    for moment in itertools.count(2, 2):
        left[0] = moment
        try:
            role.apply(reboot=True, **config)
            role.restore()
            break
        except Killed:
            left[0] = 10**6
        if not machine.firmware.is_on:
            with raises("host-lost", "switched on"):
                role.restore()
            machine.boot()
        role.restore()
        assert (machine.is_as_found, machine.firmware.harm, machine.firmware.uploaded) == (True, [], None), moment
        assert not role.journal.exists()
        with machine.chip.opened() as firmware:
            firmware.jobs.clear()
    assert moment > 16


def test_a_host_that_does_not_answer_gets_its_settings_back_at_its_next_boot(build):
    machine = build("jobs")
    role = settings_only(machine)
    role.apply(reboot=True, settings=NO_SMT)
    (machine.folder / "unplugged").touch()
    with raises("host-lost", "sidelab.fleet.restore"):
        role.restore()
    machine.boot()
    assert machine.is_as_found
    assert role.journal.exists()


@pytest.mark.parametrize(
    ("quirks", "access", "cause"),
    [
        (["foreign"], {}, ["wrong-machine"]),
        (["no_settings_object"], {}, ["cannot-set", "@Redfish.Settings"]),
        ([], {"system": "2"}, ["no-system", "'2'"]),
        ([], {"password": "wrong"}, ["login-refused"]),
        ([], {"ca_path": None}, ["untrusted-certificate"]),
    ],
)
def test_a_bmc_that_will_not_do_is_named_before_any_write(build, quirks, access, cause):
    machine = build(*quirks)
    role = settings_only(machine, **access)
    with raises(*cause):
        role.apply(settings=NO_SMT)
    assert (machine.firmware.writes, role.journal.exists()) == ([], False)


def test_restore_writes_to_no_other_machine(build):
    machine, neighbour = build(), build()
    settings_only(machine).apply(reboot=True, settings=NO_SMT)
    with raises("wrong-machine"):
        settings_only(machine, **neighbour.bmc).restore()
    renamed = settings_only(neighbour)
    renamed.journal = settings_only(machine).journal
    with raises("foreign-journal"):
        renamed.restore()
    assert neighbour.firmware.writes == []


@pytest.mark.parametrize("quirk", ["jobs", "full_pending"])
def test_somebody_elses_pending_value_or_job_refuses_the_host(build, quirk):
    machine = build(quirk)
    with machine.chip.opened() as firmware:
        firmware.pending = {"MemTest": False}
        job = firmware.add_job()
    with raises("pending-changes", "MemTest=False", job):
        settings_only(machine).apply(settings=NO_SMT)
    assert machine.firmware.writes == []


def test_flashing_needs_both_consents_and_a_version_that_the_bmc_allows(build):
    machine = build()
    with machine.chip.opened() as firmware:
        firmware.lowest_version = "A14"
    for options, version, cause in [
        ({"flash_ok": False}, "A15", ["no-flash-consent", "sidelab_flash_ok"]),
        ({"reboot_ok": False}, "A15", ["no-reboot-consent", "sidelab_reboot_ok"]),
        ({}, "A13", ["version-too-low", "A14"]),
    ]:
        with raises(*cause):
            Role(machine, **options).apply(version=version)
    assert machine.firmware.writes == []


def test_secrets_reach_neither_the_survey_nor_the_journal_which_is_private(build):
    machine = build()
    role = settings_only(machine, ca_path=None, validate_certs=False)
    surveyed = json.dumps(asdict(role.steps().survey()))
    role.apply(settings=NO_SMT)
    text = role.journal.path.read_text()
    assert json.loads(text)["original"]["settings"] == AS_FOUND
    for secret in (machine.bmc["password"], *SECRETS.values()):
        assert str(secret) not in text + surveyed + json.dumps(role.read(settings=NO_SMT))
    assert role.journal.path.stat().st_mode & 0o777 == 0o600


def test_a_host_with_a_long_name_has_a_journal(build):
    machine = build()
    role = settings_only(machine)
    role.journal = Journal(machine.folder / "reports", "計" * 31)
    role.apply(settings=NO_SMT)
    assert role.journal.exists()


def test_a_journal_of_the_first_release_becomes_private_and_is_restored(build):
    machine = build()
    role = settings_only(machine)
    role.apply(reboot=True, settings=NO_SMT)
    stored = json.loads(role.journal.path.read_text())
    del stored["original"]["rollback_guards"]
    stored["original"]["settings"]["SgxEpoch0"] = SECRETS["SgxEpoch0"]
    role.journal.path.write_text(json.dumps(stored))
    role.journal.path.chmod(0o644)
    assert role.steps().survey().settings == AS_FOUND
    assert role.steps().restore(Progress()).reboot_first
    assert role.journal.path.stat().st_mode & 0o777 == 0o600
    role.restore()
    assert machine.is_as_found
