"""Unified kernel images under systemd-boot. The scenarios boot-uki and boot-uki-signed have the real loader."""

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders import bls, one_shot
from ansible_collections.sidelab.fleet.plugins.module_utils.errors import HostError
from support.errors import raises
from support.loaders import NEW, OLD, arm, hazards, snapshot, variable
from support.unified_layouts import ADDON, IMAGES, SECURE_BOOT, UNIFIED, addon, running, unified_image

NEWER, OLDER = f"{IMAGES}/lab-{NEW}.efi", f"{IMAGES}/lab-{OLD}.efi"
SMBIOS = {"sys/firmware/dmi/entries/11-0/raw": b"\x0b\x05\0\0\1io.systemd.stub.kernel-cmdline-extra=c=3\0\0"}


@pytest.fixture
def host(host):
    return lambda files: host(UNIFIED | files)


def read_trial(root):
    entry = bls.parse(root / "boot/efi/loader/entries/-sidelab-trial.conf")
    return entry.last("efi"), entry.last("options")


def test_a_trial_starts_the_image_with_other_options_and_leaves_every_byte(host):
    root = host({})
    before = snapshot(root)
    assert [arm(root, remove=["ro"]) for _ in range(2)] == [True, False]
    assert read_trial(root) == (f"/EFI/Linux/lab-{NEW}.efi", "root=/dev/x nosmt panic=10")
    found = one_shot.inspect(root)
    assert (found["hazards"], found["not_default"], found["kernels"]) == ([], None, [NEW, OLD])
    one_shot.restore(False, root)
    assert snapshot(root) == before


@pytest.mark.parametrize(
    ("files", "options"),
    [
        ({ADDON: addon("a=1"), f"{NEWER}.extra.d/own.addon.efi": addon("b=2"), **SMBIOS}, "a=1 b=2 c=3"),
        ({ADDON: addon("a=1"), NEWER: unified_image(NEW, stub=252), **SMBIOS}, ""),
        ({ADDON: addon("a=1", (".uname", OLD)), NEWER: unified_image(NEW, more=[(".uname", NEW)])}, ""),
        ({ADDON: addon("a=1", signed=False), **SECURE_BOOT}, ""),
    ],
    ids=["addons and SMBIOS", "an old stub", "for another kernel", "not signed"],
)
def test_the_options_that_the_stub_adds_are_foreseen(host, files, options):
    found = one_shot.inspect(host(files | running(f"root=/dev/x ro {options}")))
    assert (found["not_default"], len(found["fixed_options"])) == (None, len(options.split()))


def test_an_option_typed_at_the_menu_is_not_taken_for_an_addons(host):
    assert "lacks nosmt" in one_shot.inspect(host(running("root=/dev/x ro nosmt")))["not_default"]


@pytest.mark.parametrize(("stub", "repeated"), [(252, " quiet"), (257, "")])
def test_another_kernel_gets_an_addons_options_exactly_once(host, stub, repeated):
    root = host({ADDON: addon("quiet"), OLDER: unified_image(OLD, "single", stub), **running("root=/dev/x ro quiet")})
    arm(root, kernel=OLD)
    assert read_trial(root) == (f"/EFI/Linux/lab-{OLD}.efi", f"root=/dev/x ro{repeated} nosmt panic=10")


def test_the_menu_is_sorted_by_the_systems_version_before_the_files_name(host):
    assert f"loads {OLD} while" in one_shot.inspect(host({OLDER: unified_image(OLD, version="14")}))["not_default"]


def test_the_first_profile_gives_the_options(host):
    profiles = [(".profile", ""), (".cmdline", "root=/dev/x quiet"), (".profile", ""), (".cmdline", "single")]
    root = host({NEWER: unified_image(NEW, more=profiles), **running("root=/dev/x quiet")})
    assert one_shot.inspect(root)["not_default"] is None


def test_under_secure_boot_only_images_without_options_are_offered(host):
    entry = {"boot/efi/loader/entries/open.conf": "sort-key a\nefi /open.efi\noptions root=/dev/x ro"}
    found = one_shot.inspect(host({"boot/efi/open.efi": unified_image(NEW, ""), **entry, **SECURE_BOOT}))
    assert (found["hazards"], found["not_default"], found["kernels"]) == ([], None, [NEW])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (SECURE_BOOT, "its options signed into it"),
        (variable("LoaderEntryDefault", f"lab-{NEW}.efi@1"), "a later profile"),
        (variable("LoaderInfo", "systemd-boot 250"), "no default set"),
        (variable("LoaderInfo", "") | variable("StubInfo", "systemd-stub 257"), "with no boot loader"),
        ({"run/ostree-booted": ""}, "OSTree image"),
    ],
)
def test_a_host_that_cannot_boot_once_is_told_why(host, files, cause):
    root = host(files)
    assert cause in hazards(root)
    before = snapshot(root)
    with pytest.raises(HostError, match=cause):
        arm(root)
    assert snapshot(root) == before


def test_an_early_initrd_is_refused(host):
    with raises("unified-image"):
        arm(host({}), early=True)
