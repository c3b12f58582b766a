"""Unified kernel images: one EFI program that holds a kernel, its initrd and its options, behind systemd's stub."""

from __future__ import annotations

import re
from pathlib import Path

from .. import cmdline, files
from . import efi, images

# The first version of the stub that adds the options of addons, and of an SMBIOS string.
ADDS_OPTIONS = 254
_SMBIOS_OPTIONS = re.compile(rb"io\.systemd\.stub\.kernel-cmdline-extra=([^\0]*)")


def is_unified(image: Path) -> bool:
    return ".linux" in images.list_efi_sections(image)


def read_options(image: Path) -> list[str]:
    """Return the options that are built in. Those of an entry take their place."""
    return cmdline.split(re.sub(r"[\x00-\x1f]", " ", images.read_section(image, ".cmdline")))


def takes_options(image: Path, root: Path) -> bool:
    """Return whether the stub heeds an entry's options. Under Secure Boot, the signed ones cannot be replaced."""
    return not (efi.is_secure_boot(root) and ".cmdline" in images.list_efi_sections(image))


def read_appended_options(image: Path, extras: Path, partition: Path, root: Path) -> list[str]:
    """Return the options that the stub puts after all others. `extras` is the image's own folder of addons."""
    stub = re.search(r"systemd-stub (\d+)", images.read_section(image, ".sdmagic"))
    if not stub or int(stub[1]) < ADDS_OPTIONS:
        return []
    folders = (partition / "loader/addons", extras)
    addons = [addon for folder in folders for addon in sorted(folder.glob("[!.]*.addon.efi"))]
    options = [option for addon in addons if _is_loaded(addon, image, root) for option in read_options(addon)]
    tables = b"".join(map(files.content, sorted(root.glob("sys/firmware/dmi/entries/11-*/raw"))))
    from_smbios = _SMBIOS_OPTIONS.search(tables)
    return [*options, *cmdline.split(from_smbios[1].decode(errors="surrogateescape") if from_smbios else "")]


def describe(image: Path) -> list[tuple[str, str]] | None:
    """Return the lines by which systemd-boot sorts an image in its menu, or None if it does not list the image."""
    pairs = re.findall(r"""^(\w+)=["']?(.*?)["']?$""", images.read_section(image, ".osrel"), re.MULTILINE)
    release = dict(pairs)

    def first(*names: str) -> str:
        return next(filter(None, map(release.get, names)), "")

    if not first("PRETTY_NAME", "IMAGE_ID", "NAME", "ID"):
        return None
    version = first("IMAGE_VERSION", "VERSION", "VERSION_ID", "BUILD_ID")
    return [("sort-key", first("IMAGE_ID", "ID")), ("version", version)]


def _is_loaded(addon: Path, image: Path, root: Path) -> bool:
    releases = {images.read_section(each, ".uname") for each in (addon, image)} - {""}
    return len(releases) < 2 and not is_unified(addon) and (images.is_signed(addon) or not efi.is_secure_boot(root))
