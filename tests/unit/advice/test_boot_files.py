"""Advice about a host's boot loader. Where it names a tool that is not here, the test writes what that tool would."""

import shutil
import subprocess

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import commands
from support.layouts import (
    BOOT_ON_LVM,
    DEBIAN,
    ESP_FS,
    PROXMOX_GRUB,
    RED_HAT,
    RED_HAT_ENVIRONMENT,
    ROOT_FS,
    SUSE,
    SYSTEMD_BOOT,
)
from support.loaders import NEW, OLD, block, build, kernel_image, mounted, partition, variable
from support.unified_layouts import ADDON, IMAGES, SECURE_BOOT, addon, unified_image

MENU, GRUBENV = "boot/grub/grub.cfg", "boot/grub/grubenv"
LOADER_CONF, OLD_ENTRY = "boot/efi/loader/loader.conf", f"boot/efi/loader/entries/id-{OLD}.conf"
MADE_ANEW = {MENU: DEBIAN[MENU]}
CURRENT = variable("LoaderEntryDefault", f"id-{OLD}.conf")
VERSION_247, VERSION_252 = (variable("LoaderInfo", f"systemd-boot {version}") for version in (247, 252))
NO_ONE_SHOT = dict.fromkeys(variable("LoaderEntryOneShot", ""))
MOUNTS = mounted(ROOT_FS, ESP_FS, ("/sys/firmware/efi/efivars", "efivarfs", "none"))
READ_ONLY_ROOT = {"proc/self/mountinfo": MOUNTS["proc/self/mountinfo"].replace("/ / rw", "/ / ro")}
PLAIN_BOOT = mounted(("/", "ext4", "dm-0"), ("/boot", "ext4", "sda3"))
ON_LVM = BOOT_ON_LVM | partition(2, "data")
IMAGE = f"{IMAGES}/lab-{OLD}.efi"
UNIFIED = SYSTEMD_BOOT | {LOADER_CONF: "default lab-*", IMAGE: unified_image(OLD), "proc/cmdline": "root=/dev/x ro"}
SIGNED = UNIFIED | SECURE_BOOT
OSTREE = RED_HAT | {"run/ostree-booted": ""}
LIMINE = DEBIAN | variable("LoaderInfo", "Limine 8") | {"proc/cmdline": "ro"}
PASSPHRASE = DEBIAN | {"etc/crypttab": "data /dev/sdb none luks"}


def menu(first="", old="", new=""):
    return {MENU: f"{first}\n" + DEBIAN[MENU].replace(old, new)}


ADVICE = {
    "Mark that entry --unrestricted": (
        DEBIAN | menu("set superusers=root"),
        menu("set superusers=root", " {", " --unrestricted {"),
    ),
    "Put /boot on an unencrypted partition": (DEBIAN | menu("cryptomount -u 12"), MADE_ANEW),
    "Set GRUB_TIMEOUT to 0 or more": (DEBIAN | menu("set timeout=-1"), menu("set timeout=0")),
    "Make /etc/grub.d/41_custom executable": (DEBIAN | menu("", "source", "# source"), MADE_ANEW),
    "Turn check_signatures off": (DEBIAN | menu("set check_signatures=enforce"), menu("set check_signatures=no")),
    "clears the one-shot flag. Make it anew": (DEBIAN | menu("", "save_env next_entry"), MADE_ANEW),
    "cannot be read: .* Make it anew": (DEBIAN | menu("menuentry broken {"), MADE_ANEW),
    "Point GRUB_DEFAULT at the running kernel": (
        DEBIAN | menu("menuentry Windows { chainloader +1; }"),
        menu("set default=1\nmenuentry Windows { chainloader +1; }"),
    ),
    "Correct its default entry": (DEBIAN | menu("set default=1"), menu("set default=0")),
    "Run: grub-editenv /boot/grub/grubenv create": (DEBIAN | {GRUBENV: ""}, {GRUBENV: block()}),
    "on LVM.* Put /boot on a plain partition": (ON_LVM, PLAIN_BOOT),
    "on btrfs.* Put /boot on a plain partition": (SUSE | {"boot/grub2/grubenv": block()}, PLAIN_BOOT),
    "Set LOAD_KEXEC=false": (
        DEBIAN | {"etc/default/kexec": "LOAD_KEXEC=true"},
        {"etc/default/kexec": "LOAD_KEXEC=false"},
    ),
    "Run: kexec -u": (DEBIAN | {"sys/kernel/kexec_loaded": "1"}, {"sys/kernel/kexec_loaded": "0"}),
    "proxmox-boot-tool kernel unpin --next-boot": (
        PROXMOX_GRUB | {"etc/kernel/next-boot-pin": NEW},
        {"etc/kernel/next-boot-pin": None},
    ),
    "Run: proxmox-boot-tool refresh": (
        PROXMOX_GRUB | {"two/grub/grub.cfg": "set default=1\n" + PROXMOX_GRUB["two/grub/grub.cfg"]},
        {"two/grub/grub.cfg": PROXMOX_GRUB["one/grub/grub.cfg"]},
    ),
    "bootctl set-oneshot ''": (SYSTEMD_BOOT | variable("LoaderEntryOneShot", "other.conf"), NO_ONE_SHOT),
    "bootctl set-timeout 3": (
        SYSTEMD_BOOT | {LOADER_CONF: "default *-6.1.*\ntimeout menu-force"},
        variable("LoaderConfigTimeout", "3"),
    ),
    "no default set.* bootctl set-default @current": (SYSTEMD_BOOT | {LOADER_CONF: ""} | VERSION_247, CURRENT),
    "not load Linux. Run: bootctl set-default @current": (
        SYSTEMD_BOOT | {LOADER_CONF: "default auto-windows"},
        CURRENT,
    ),
    "Name one entry as `default` in loader.conf": (
        SYSTEMD_BOOT | {LOADER_CONF: "default *"} | CURRENT | VERSION_247,
        {LOADER_CONF: f"default id-{OLD}.conf"},
    ),
    "or install systemd-boot 248": (SYSTEMD_BOOT | {LOADER_CONF: "default *"} | CURRENT | VERSION_247, VERSION_252),
    "systemd-bless-boot good": (
        SYSTEMD_BOOT | {OLD_ENTRY: None, OLD_ENTRY.replace(".conf", "+2-1.conf"): SYSTEMD_BOOT[OLD_ENTRY]},
        {OLD_ENTRY: SYSTEMD_BOOT[OLD_ENTRY], OLD_ENTRY.replace(".conf", "+2-1.conf"): None},
    ),
    "Turn Secure Boot off": (SIGNED, dict.fromkeys(SECURE_BOOT)),
    "sign an image without built-in options": (
        SIGNED,
        {IMAGE: None, "boot/efi/open.efi": unified_image(OLD, ""), OLD_ENTRY: "efi /open.efi\noptions root=/dev/x ro"}
        | CURRENT,
    ),
    "Make the first profile the default": (
        UNIFIED | {LOADER_CONF: "default lab-*.efi@1"},
        {LOADER_CONF: "default lab-*"},
    ),
    "Put the host's own options in /etc/kernel/cmdline": (
        SYSTEMD_BOOT | READ_ONLY_ROOT,
        {"etc/kernel/cmdline": "root=/dev/x ro"},
    ),
    "Install its kernel again": (
        SYSTEMD_BOOT | {f"boot/efi/k/initrd.img-{OLD}": None},
        {f"boot/efi/k/initrd.img-{OLD}": "initrd", f"boot/efi/k/vmlinuz-{OLD}": kernel_image(OLD)},
    ),
    "Give it a key file": (PASSPHRASE, {"etc/crypttab": "data /dev/sdb /etc/key luks", "etc/key": "k"}),
}


@pytest.mark.parametrize("advice", ADVICE)
def test_the_files_are_changed_as_advised(operator, advice):
    files, changes = ADVICE[advice]
    user = operator(files)
    user.is_told(advice)
    build(user.host.root, changes)
    user.succeeds()


@pytest.mark.parametrize(
    "files",
    [
        DEBIAN | {GRUBENV: block("next_entry=1")},
        DEBIAN | {GRUBENV: block("initrdfail=1")},
        RED_HAT | {"boot/grub2/grubenv": block(*RED_HAT_ENVIRONMENT, "boot_counter=2")},
    ],
    ids=["next_entry", "initrdfail", "boot_counter"],
)
def test_the_command_is_run_as_given(operator, files):
    user = operator(files)
    tool, path, *words = user.is_told(r"[Rr]un: (grub2?-editenv .*)")[1].split()
    subprocess.run([tool, f"{user.host.root}{path}", *words], check=True)
    user.succeeds()


@pytest.mark.parametrize("files", [ON_LVM, SIGNED, OSTREE, LIMINE], ids=["LVM", "signed image", "OSTree", "Limine"])
def test_the_preset_that_needs_no_boot_loader_is_taken(operator, files):
    user = operator(files)
    user.is_told("per_process preset")
    user.succeeds(matrix="per_process")


def test_a_host_whose_default_entry_has_changed_is_rebooted_once(operator):
    user = operator(DEBIAN | menu("", " ro\n", " ro quiet\n"))
    user.is_told("adds quiet, .* reboot the host once")
    user.host.stock_line += " quiet"
    user.host.reset()
    user.succeeds()


def test_a_new_kernel_that_the_menu_lacks_is_no_missing_candidate(operator):
    user = operator(DEBIAN | {"boot/vmlinuz-9.9.0": kernel_image("9.9.0"), "lib/modules/9.9.0/modules.dep": ""})
    given = {"matrix": "update", "candidate": {"kernel": "latest"}}
    user.is_told("9.9.0, has no working entry in the boot menu", **given)
    build(user.host.root, {MENU: DEBIAN[MENU] + "menuentry 'Newest' {\n\tlinux /boot/vmlinuz-9.9.0 ro\n}\n"})
    user.succeeds(**given)


def test_an_addons_option_is_put_into_the_config(operator):
    user = operator(UNIFIED | {ADDON: addon("nopti"), "proc/cmdline": "root=/dev/x ro nopti"})
    user.host.facts["options"] = "nopti"
    user.is_told("would drop or replace nopti, .* Put that option into the config too")
    user.succeeds(matrix=[{"name": "Stock"}, {"name": "Off", "cmdline": "mitigations=off nopti"}])


def test_a_unified_image_gives_way_to_a_plain_entry_for_a_microcode_file(operator, microcode_matrix):
    user = operator(UNIFIED)
    given = microcode_matrix(user)
    user.is_told("install the kernel as a plain entry", **given)
    build(user.host.root, CURRENT)
    user.succeeds(**given)


def test_grubs_tools_are_installed(operator, monkeypatch):
    user = operator()
    with monkeypatch.context() as bare:
        bare.setattr(commands, "find", lambda _: None)
        user.is_told("Install GRUB's tools")
    user.succeeds()


def test_a_disk_that_opens_unseen_is_vouched_for(operator):
    user = operator(PASSPHRASE)
    user.is_told("set sidelab_unlocks_itself: true")
    user.host.facts["unlocks_itself"] = True
    user.succeeds(unlocks_itself=True)


def test_a_kernel_update_in_mid_run_needs_a_reboot_and_a_new_run(operator):
    user = operator()
    steps = user.run("night", user.settings())
    while not user.host.options:
        next(steps)
    build(user.host.root, menu("set default=1", " single", " ro"))
    list(steps)
    assert "Start a new run after the host's next reboot" in user.states()["night"].stopped
    user.host.stock_line = user.host.stock_line.replace(OLD, NEW)
    user.host.facts["state"] = {"kernel": NEW}
    user.host.reset()
    list(user.restore(hooks=True))
    user.succeeds("next")


def test_room_is_made_for_the_early_initrd(operator, monkeypatch, microcode_matrix):
    user = operator()
    given = microcode_matrix(user)
    with monkeypatch.context() as full:
        usage = shutil.disk_usage(user.host.root)._replace(free=4096)
        full.setattr(shutil, "disk_usage", lambda path: usage if "host" in path.parts else usage._replace(free=2**40))
        user.is_told("Remove an old kernel", **given)
    user.succeeds(**given)


def test_a_kernel_without_built_in_microcode_is_chosen(operator, microcode_matrix):
    user = operator(DEBIAN | {f"boot/config-{OLD}": 'CONFIG_EXTRA_FIRMWARE="intel-ucode/06-8e-09"'})
    given = microcode_matrix(user)
    user.is_told("Use a kernel without CONFIG_EXTRA_FIRMWARE", **given)
    user.succeeds("next", **given, kernels=[NEW])
