"""Open the part of a vendor's download that a BMC can flash."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .device import DeclinedError
from .form import Attachment
from .request import MAX_IMAGE_MIB

DELL, HPE, SUPERMICRO = "Dell", "HPE", "Supermicro"
_FOR_THE_HOST = (".exe", ".scexe", ".rpm", ".deb", ".cab", ".zip", ".iso")
# NVIDIA's packages end in .fwpkg too, so a BMC of an unknown vendor may take one.
_FOR_AN_ILO = (".fwpkg", ".signed.flash")
# By vendor: the endings of the files that its BMC cannot flash, and what to take in their place.
_REFUSED = {DELL: _FOR_AN_ILO, HPE: _FOR_THE_HOST, SUPERMICRO: (*_FOR_THE_HOST, *_FOR_AN_ILO)}
_WANTED = {
    DELL: "Dell's update package for this model",
    HPE: "the System ROM's .fwpkg or .signed.flash file",
    SUPERMICRO: "the .bin file from inside the download",
}


@contextmanager
def open_image(path: Path, vendor: str | None = None) -> Iterator[Attachment]:
    """Raise DeclinedError for a file that this vendor's BMC would refuse."""
    if vendor in _REFUSED and path.name.lower().endswith(_REFUSED[vendor]):
        raise DeclinedError(f"its BMC cannot flash {path.name}. Give {_WANTED[vendor]}", code="wrong-image-kind")
    with ExitStack() as stack:
        try:
            image = Attachment(path.name, stack.enter_context(path.open("rb")), path.stat().st_size)
            if vendor == HPE and path.suffix.lower() == ".fwpkg" and zipfile.is_zipfile(image.file):
                image = _open_fwpkg(stack, image)
        except OSError as error:
            raise DeclinedError(f"{path} cannot be read: {error.strerror}", code="unreadable-file") from None
        except (zipfile.BadZipFile, NotImplementedError, ValueError, LookupError, TypeError, AttributeError):
            raise DeclinedError(
                f"{path} is not a firmware package that HPE's iLO can flash. Give {_WANTED[HPE]}",
                code="wrong-image-kind",
            ) from None
        yield image


def _open_fwpkg(stack: ExitStack, package: Attachment) -> Attachment:
    """As HPE's iLOrest does, send a newer package whole, and take the image out of an older one."""
    archive = stack.enter_context(zipfile.ZipFile(package.file))
    if "payload.json" not in archive.namelist():  # the newest have their description in a file beside them
        return package
    with archive.open("payload.json") as file:
        payload = json.loads(file.read(2**20))
    images = [
        {key.lower(): value for key, value in image.items()}
        for device in payload["Devices"]["Device"]
        for image in device["FirmwareImages"]
    ]
    if not all(image["directflashok"] for image in images):
        raise ValueError("only the host can install it")
    if payload.get("PackageFormat") == "FWPKG-v2":
        return package
    (name,) = {image["filename"] for image in images}
    if (size := archive.getinfo(name).file_size) > MAX_IMAGE_MIB * 2**20:
        raise ValueError("no BIOS is that large")
    return Attachment(Path(name).name, stack.enter_context(archive.open(name)), size)
