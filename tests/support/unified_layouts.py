"""Hosts that boot unified kernel images under systemd-boot, running the newer of two kernels."""

import struct

from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders import efi

from support.layouts import ESP_FS, ROOT_FS
from support.loaders import NEW, OLD, kernel_image, mounted, partition, variable, write_efi_headers

IMAGES, ADDON = "boot/efi/EFI/Linux", "boot/efi/loader/addons/more.addon.efi"
SECURE_BOOT = variable("SecureBoot", b"\1", efi.FIRMWARE)


def program(*sections, signed=True):
    """An EFI program. Each section is a name and its content."""
    image = bytearray(0x400 * (1 + len(sections)))
    write_efi_headers(image, [(name, 0x400, 0x400 * at) for at, (name, _) in enumerate(sections, 1)], signed)
    for at, (_, content) in enumerate(sections, 1):
        struct.pack_into("1024s", image, 0x400 * at, content if isinstance(content, bytes) else content.encode())
    return bytes(image)


def unified_image(release, options="root=/dev/x ro\n", stub=257, version="13", more=()):
    return program(
        (".sdmagic", f"#### LoaderInfo: systemd-stub {stub}.1 ####"),
        (".osrel", f'ID=lab\nVERSION_ID="{version}"\n'),
        *([(".cmdline", options)] if options else []),
        (".linux", kernel_image(release)),
        *more,
    )


def addon(options, *more, signed=True):
    return program((".cmdline", options), *more, signed=signed)


def running(options):
    return {"proc/cmdline": options, "proc/sys/kernel/osrelease": NEW}


UNIFIED = {
    **partition(2),
    **{f"{IMAGES}/lab-{release}.efi": unified_image(release) for release in (OLD, NEW)},
    **{f"lib/modules/{release}/modules.dep": "" for release in (OLD, NEW)},
    **variable("LoaderInfo", "systemd-boot 257.1"),
    **variable("LoaderDevicePartUUID", "PART-2"),
    **running("root=/dev/x ro"),
    **mounted(ROOT_FS, ESP_FS),
}
