"""Parse a config's `bios` key, and the images that it names."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...common import values
from ...common.config import Bios, BiosValue
from ...common.errors import InputError, located
from . import smt, versions

KEYS = ("version", "image", "sha256", "settings")
MAX_IMAGE_MIB = 512


@dataclass(frozen=True)
class Image:
    version: str
    path: Path
    sha256: str

    def verify(self) -> None:
        if not self.path.is_file():
            raise InputError(f"the image of BIOS {self.version}, {self.path}, is not a file", code="not-a-file")
        if not 0 < self.path.stat().st_size <= MAX_IMAGE_MIB * 2**20:
            raise InputError(
                f"{self.path} is empty or larger than {MAX_IMAGE_MIB} MiB, so it is no BIOS image",
                code="bad-image-size",
            )
        with self.path.open("rb") as file:
            found = hashlib.file_digest(file, "sha256").hexdigest()
        if found != self.sha256:
            raise InputError(
                f"{self.path} has the SHA-256 {found}, not {self.sha256}. Download the image of BIOS {self.version} "
                "again, and take the checksum from its vendor",
                code="wrong-checksum",
            )


def parse(typed: object) -> Bios:
    """Read the key as a user types it, or as it was stored. No file is opened."""
    given = {key: value for key, value in values.mapping(typed, KEYS).items() if value is not None}
    with located("version"):
        version = values.name(given["version"]) if "version" in given else None
    with located("sha256"):
        sha256 = values.checksum(given["sha256"]) if "sha256" in given else None
    if "image" in given:
        with located("image"):
            values.text(given["image"])
        if sha256 is None:
            raise InputError("an image needs its checksum. Add sha256, as the vendor publishes it", code="no-checksum")
    if sha256 and version is None:
        raise InputError(
            "an image needs its version. Add version, as /sys/class/dmi/id/bios_version will show it", code="no-version"
        )
    with located("settings"):
        settings = {values.name(n): _parse_value(n, v) for n, v in values.mapping(given.get("settings", {})).items()}
        values.require_distinct(settings, "setting")
    return Bios(version, sha256, settings)


def parse_images(typed: object, project: Path) -> list[Image]:
    """Read `sidelab_bios_images`."""
    images = []
    for number, entry in enumerate(values.items(typed), 1):
        with located(f"image {number}"):
            if values.mapping(entry, KEYS[:3]).get("image") is None:
                raise InputError("it names no file. Give version, image and sha256", code="no-image")
            images.append(_parse_image(entry, project))
    return images


def images_within(typed: object, project: Path) -> Iterator[Image]:
    """Yield the image of every `bios` value in a matrix, at any depth."""
    if isinstance(typed, Mapping) and typed.get("image") is not None:
        yield _parse_image(typed, project)
    elif isinstance(typed, Mapping | list | tuple):
        for part in typed.values() if isinstance(typed, Mapping) else typed:
            yield from images_within(part, project)


def one_per_version(images: Iterable[Image]) -> list[Image]:
    """Drop repeated images, and refuse two different images of one version: the second would never be flashed."""
    chosen: dict[str, Image] = {}
    for image in images:
        first = chosen.setdefault(versions.key(image.version), image)
        if first.sha256 != image.sha256:
            raise InputError(
                f"BIOS {image.version} is given two checksums. Name one image for each version",
                code="conflicting-images",
            )
    if len({image.sha256 for image in chosen.values()}) < len(chosen):
        raise InputError(
            "two BIOS versions are given the same checksum. Name each version's own image", code="duplicate-checksum"
        )
    return list(chosen.values())


def find_image(version: str, images: Iterable[Image]) -> Image | None:
    return next((image for image in images if versions.same(image.version, version)), None)


def _parse_image(typed: Mapping[str, Any], project: Path) -> Image:
    bios = parse(typed)
    return Image(str(bios.version), project / Path(typed["image"]).expanduser(), str(bios.sha256))


def _parse_value(name: str, typed: object) -> BiosValue:
    with located(name):
        if smt.is_alias(name):
            return values.boolean({"enabled": True, "disabled": False}.get(str(typed).lower(), typed))
        if isinstance(typed, int):
            return typed if isinstance(typed, bool) else int(typed)
        text = values.text(typed)
        if not text.isprintable():
            raise InputError("a value is one line of printable characters", code="not-printable")
        return text
