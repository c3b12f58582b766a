"""Hosts made of hand-written boot files. The lab's guests have the real loaders."""

import struct
import sys
from pathlib import Path

from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders import disks, efi, one_shot

OLD, NEW = "6.1.0-9", "6.12.3"
CPIO = b"070701" + bytes(105)
# The hosts' tools, as far as they are used here.
EDITENV = f"""#!{sys.executable} -S
import sys
path, verb, *words = sys.argv[1:]
lines = [line for line in open(path).read().split("\\n")[1:] if "=" in line]
pairs = dict(line.split("=", 1) for line in lines)
for name, _, value in (word.partition("=") for word in words):
    pairs.update({{name: value}}) if verb == "set" else pairs.pop(name, None)
text = "".join(f"{{name}}={{value}}\\n" for name, value in pairs.items())
print(text) if verb == "list" else open(path, "w").write(("# GRUB Environment Block\\n" + text).ljust(1024, "#"))
"""
ZFS = "#!/bin/sh\necho -\n"
BLKID = '#!/bin/sh\n[ "$1" = -p ] && exec /bin/cat "${0%/*}/../probed/${4##*/}"\nexit 2\n'


def block(*lines):
    return "\n".join(["# GRUB Environment Block", *lines, ""]).ljust(1024, "#")


def write_efi_headers(image, sections, signed):
    """Each section is a name, a size and an offset."""
    struct.pack_into("<2s58xI4s2xH12xH", image, 0, b"MZ", 0x40, b"PE\0\0", len(sections), 160)
    struct.pack_into("<I", image, 0x40 + 24 + 148, signed)
    for number, (name, size, offset) in enumerate(sections):
        struct.pack_into("<8s8xII", image, 0x40 + 24 + 160 + 40 * number, name.encode(), size, offset)


def kernel_image(release, signed=False):
    """The headers of an x86 kernel that is also an EFI program."""
    image = bytearray(0x400)
    write_efi_headers(image, [(".text", 0x200, 0x200)], signed)
    struct.pack_into("<4s8xH", image, 0x202, b"HdrS", 0x100)
    struct.pack_into("64s", image, 0x300, f"{release} (builder) #1 SMP".encode())
    return bytes(image)


def kernels(folder, initrd="initrd.img-{}"):
    found = {}
    for release in (OLD, NEW):
        found[f"{folder}/vmlinuz-{release}"] = kernel_image(release)
        found[f"{folder}/{initrd.format(release)}"] = "initrd"
        found[f"lib/modules/{release}/modules.dep"] = ""
    return found


def variable(name, value, vendor=efi.LOADER):
    data = value if isinstance(value, bytes) else f"{value}\0".encode("utf-16-le")
    return {str(efi.variable(Path(), name, vendor)): b"\7\0\0\0" + data}


def partition(number, kind=disks.ESP[0], disk="sda"):
    name, uuid = f"{disk}{number}", f"AAAA-000{number}"
    return {
        f"sys/block/{disk}/{name}/partition": str(number),
        f"sys/class/block/{name}": Path(f"../../block/{disk}/{name}"),
        f"dev/{name}": "",
        f"dev/disk/by-uuid/{uuid}": Path(f"../../{name}"),
        f"dev/disk/by-partuuid/part-{number}": Path(f"../../{name}"),
        f"probed/{name}": f"UUID={uuid}\nTYPE=vfat\nPART_ENTRY_TYPE={kind}\n",
    }


def mounted(*mounts):
    """Each is a mount point, a file system and a device's name."""
    lines = (f"1 0 0:0 / {point} rw - {filesystem} /dev/{device} rw" for point, filesystem, device in mounts)
    return {"proc/self/mountinfo": "\n".join(lines)}


def build(root, files):
    """A value is text, bytes, a link's target as a Path, or None for no file."""
    tools = {"bin/grub-editenv": EDITENV, "bin/grub2-editenv": EDITENV, "bin/blkid": BLKID, "bin/zfs": ZFS}
    for name, content in {"var/lib/other": "", "early.cpio": CPIO, **tools, **files}.items():
        path = root / name
        path.unlink(missing_ok=True)
        if content is None:
            continue
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, Path):
            path.symlink_to(content)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
            path.chmod(0o755 if name.startswith("bin/") else 0o644)
    return root


def snapshot(root):
    return {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}


def arm(root, remove=(), add=("nosmt",), early=False, dry_run=False, kernel=None):
    return one_shot.arm(remove, add, False, dry_run, root, kernel, root / "early.cpio" if early else None)


def hazards(root):
    return "; ".join(hazard["message"] for hazard in one_shot.inspect(root)["hazards"])
