import hashlib
import json
from dataclasses import asdict

import pytest
import yaml
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios import attributes, plan, proof, request, versions
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios.survey import Survey
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.config import Bios
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import InputError
from hypothesis import given
from hypothesis import strategies as st
from support.errors import raises
from support.hosts import settings

SUM = "ab" * 32
FOUND = {"LogicalProc": "Enabled", "Delay": 5, "Turbo": True, "Profile": "Custom", "Tag": ""}
RULES = {"Profile": {"choices": ["Custom", "Perf"]}, "Delay": {"lowest": 0, "highest": 60}}


@pytest.fixture
def images(tmp_path):
    typed = []
    for version in ("A13", "A14", "A15"):
        (tmp_path / version).write_text(version)
        typed.append({"version": version, "image": version, "sha256": hashlib.sha256(version.encode()).hexdigest()})
    return settings(tmp_path, bios_images=typed).bios_images


def resolved(text, images=(), flash_ok=True, **survey):
    surveyed = asdict(Survey(**{"version": "A14", "settings": FOUND, "rules": RULES, **survey}))
    return plan.resolve({"X": request.parse(yaml.safe_load(text))}, surveyed, images, flash_ok)["X"]


@pytest.mark.parametrize(
    ("version", "code"),
    [("U30 v2.60", "wrong-family"), ("U68 v1.50 (04/01/2025)", "wrong-family"), ("u68 v1.50", "no-image")],
)
def test_a_proliant_takes_only_its_own_rom_family(version, code):
    with raises(code):
        plan.fit(Bios(version), Survey("U68 v1.40"), [], True)


def test_a_stored_value_has_no_path_and_reads_back():
    bios = request.parse({"version": "A15", "image": "files/a.bin", "sha256": SUM.upper(), "settings": {"smt": "off"}})
    stored = json.loads(json.dumps(asdict(bios)))
    assert stored == {"version": "A15", "sha256": SUM, "settings": {"smt": False}}
    assert request.parse(stored) == Bios.from_stored(stored) == bios
    assert bios.summary == "BIOS A15 smt=off"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{version: 2.10}", ["needs-quotes", "2.1"]),
        ("{version: A15, image: a.bin}", ["no-checksum", "sha256"]),
        (f"{{image: a.bin, sha256: {SUM}}}", ["no-version"]),
        ("{version: A15, image: a.bin, sha256: abc}", ["bad-checksum", "64"]),
        ("{setings: {smt: off}}", ["unknown-key", "'settings'"]),
        ("{settings: {smt: maybe}}", ["not-a-boolean", "maybe"]),
        ("{settings: {Ratio: 1.50}}", ["needs-quotes", "Ratio"]),
        ("{settings: {Ratio: }}", ["empty-value", "Ratio"]),
        ("A15", ["not-a-mapping"]),
    ],
)
def test_a_faulty_value_is_named(text, cause):
    with raises(*cause):
        request.parse(yaml.safe_load(text))


ANYTHING = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5) | st.just(SUM),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from([*request.KEYS, "smt", 1]), inner),
    max_leaves=6,
)


@given(ANYTHING)
def test_any_value_is_refused_plainly_or_survives_storing(typed):
    try:
        bios = request.parse(typed)
    except InputError:
        return
    assert request.parse(json.loads(json.dumps(asdict(bios)))) == bios


def test_images_are_found_in_the_project_and_each_version_has_one(tmp_path):
    config = {"name": "New", "bios": {"version": "A15", "image": "files/a.bin", "sha256": SUM}}
    assert settings(tmp_path, matrix=[config]).bios_images == [request.Image("A15", tmp_path / "files/a.bin", SUM)]
    other = {"version": "a15", "image": "b.bin", "sha256": "cd" * 32}
    with raises("conflicting-images"):
        _ = settings(tmp_path, matrix=[config], bios_images=[other]).bios_images


@pytest.mark.parametrize(
    "text",
    [
        "{address: b, username: u, password: 271828}",
        "{address: b, username: u, password: pi,271828}",
        "{address: 'https://u:271828@b', username: u, password: x}",
        "address=b password=271828",
    ],
)
def test_a_fault_in_the_bmc_setting_does_not_repeat_the_password(tmp_path, text):
    with pytest.raises(InputError, match="sidelab_bmc") as error:
        settings(tmp_path, bmc=yaml.safe_load(text)).validate()
    assert "271828" not in str(error.value)


def test_certificates_are_verified_unless_one_says_otherwise(tmp_path):
    bmc = settings(tmp_path, bmc={"address": "https://b:8443/", "username": "u", "password": "271828"}).bmc
    assert (bmc.address, bmc.validate_certs) == ("b:8443", True)
    assert "271828" not in repr(bmc)


def test_values_take_the_firmwares_names_and_types():
    wanted = resolved("{settings: {smt: off, delay: '7', Turbo: Disabled, Profile: perf}}")
    assert json.dumps(wanted.settings) == '{"LogicalProc": "Disabled", "Delay": 7, "Turbo": false, "Profile": "Perf"}'
    assert wanted.version == "A14"


@pytest.mark.parametrize(
    ("name", "current", "rule", "on", "off"),
    [
        ("ProcSMT", "Enabled", {}, "Enabled", "Disabled"),
        ("ProcHyperthreading", "Disabled", {}, "Enabled", "Disabled"),
        ("Processors_HyperThreading", "Enable", {}, "Enable", "Disable"),
        ("Hyper_Threading_ALL__F27F", "Enable", {}, "Enable", "Disable"),
        ("SMTControl#0037", "Auto", {"choices": ["Disabled", "Auto"]}, "Auto", "Disabled"),
        ("HyperThreadingTechnology", "Enable", {"choices": ["Disable", "Enable"]}, "Enable", "Disable"),
    ],
)
def test_smt_is_each_vendors_own_setting(name, current, rule, on, off):
    survey = {"settings": {name: current, "SmtpServer": ""}, "rules": {name: rule}}
    assert resolved("{settings: {smt: on}}", **survey).settings == {name: on}
    assert resolved("{settings: {smt: off}}", **survey).settings == {name: off}


@pytest.mark.parametrize(
    ("text", "survey", "cause"),
    [
        ("{settings: {LogicalPro: x}}", {}, ["unknown-setting", "'LogicalProc'"]),
        ("{settings: {Profile: Fast}}", {}, ["unknown-value", "Custom, Perf"]),
        ("{settings: {Delay: 61}}", {}, ["not-an-integer", "0 to 60"]),
        ("{settings: {Delay: on}}", {}, ["not-an-integer", "'on'"]),
        ("{settings: {Tag: off}}", {}, ["needs-quotes", "Tag"]),
        ("{settings: {smt: off, LogicalProc: Enabled}}", {}, ["duplicate-setting", "LogicalProc"]),
        ("{settings: {smt: off}}", {"settings": {"CpuThreads": "2"}}, ["unknown-smt-setting", "CpuThreads"]),
        ("{settings: {Cores: 2}}", {"left_alone": ["Cores"]}, ["protected-setting", "Cores"]),
        ("{settings: {smt: off}}", {"waiting": ["job JID_1"]}, ["pending-changes", "JID_1"]),
        ("{}", {"left_over": True}, ["not-restored", "sidelab.fleet.restore"]),
        ("{version: A16}", {}, ["no-image", "A16"]),
        ("{version: A15}", {"version": "A12"}, ["no-rollback-image", "sidelab_bios_images"]),
        ("{version: A13}", {"lowest_version": "A14"}, ["version-too-low", "A13", "A14"]),
        ("{version: A15}", {"lowest_version": "A15"}, ["version-too-low", "A14", "A15"]),
        (
            "{version: A15}",
            {"settings": {"AllowBiosDowngrade": "Disabled"}},
            ["rollback-blocked", "AllowBiosDowngrade"],
        ),
        ("{version: A15}", {"cannot_set": "they are locked"}, ["cannot-set", "they are locked"]),
        ("{version: A15}", {"flash_ok": False}, ["no-flash-consent", "sidelab_flash_ok"]),
    ],
)
def test_the_plan_refuses_with_the_cause(images, text, survey, cause):
    with raises(*cause):
        resolved(text, images, **survey)


@pytest.mark.parametrize("damaged", ["A14", "A15"])
def test_the_images_there_and_back_are_verified(images, tmp_path, damaged):
    assert resolved("{version: a15}", images) == Bios("A15", images[2].sha256)
    (tmp_path / damaged).write_text("half a download")
    with raises("wrong-checksum", str(tmp_path / damaged)):
        resolved("{version: A15}", images)


def test_the_version_that_a_host_has_needs_no_image_and_no_consent():
    assert resolved("{version: A14}", flash_ok=False) == Bios("A14")


def test_versions_are_ordered_only_where_they_can_be():
    assert versions.is_below("2.9.1", "2.10.0")
    assert not versions.is_below("2.10.0", "2.9.1")
    assert not versions.is_below("N2HET71W (1.54 )", "0.1.60")


def test_secrets_and_facts_are_not_kept():
    found = {"SHA256SetupPassword": "f00", "PasswordCheck": "Enabled", "Proc1Microcode": "0x21", "Cores": 8, "X": None}
    assert attributes.select_restorable({**found, "Clock": 1}, {"Cores": {"read_only": True}}, ["clock"]) == {
        "PasswordCheck": "Enabled"
    }


@pytest.mark.parametrize(
    ("change", "mismatch"),
    [
        ({"version": "A14"}, "version is A14, not A15"),
        ({"settings": {"LogicalProc": "Enabled"}}, "LogicalProc is Enabled, not Disabled"),
        ({"settings": {}}, "does not report LogicalProc"),
        ({"settings": {"LogicalProc": "Disabled", "Turbo": False}}, "Turbo is False"),
        ({"reboot_owed": True}, "wait for a reboot"),
    ],
)
def test_the_proof_names_each_difference(change, mismatch):
    wanted = Bios("A15", None, {"LogicalProc": "Disabled"})
    reading = {"version": "A15", "settings": {"LogicalProc": "Disabled"}, "reboot_owed": False, "messages": []}
    assert proof.mismatches(wanted, reading) == []
    [sentence] = proof.mismatches(wanted, {**reading, **change})
    assert mismatch in sentence
