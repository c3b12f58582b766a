"""Check that a host can take each BIOS version and setting, and can go back to its original ones."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ...common.config import Bios, BiosValue
from ...common.errors import HostRefusedError
from ...common.text import some
from ..axis import refusing_for
from . import attributes, dependencies, packages, rollback, versions
from .request import Image, find_image
from .survey import Survey


def resolve(
    configs: Mapping[str, Bios | None], surveyed: Mapping[str, Any], images: Sequence[Image], flash_ok: bool
) -> dict[str, Bios]:
    """Return each config's BIOS on this host. It always has a version, and the firmware's own names and values."""
    survey = Survey.from_stored(surveyed)
    if survey.left_over:
        raise HostRefusedError(
            "an earlier run changed its BIOS and did not put it back. Run ansible-playbook sidelab.fleet.restore",
            code="not-restored",
        )
    wanted = {}
    for name, asked in configs.items():
        with refusing_for(name):
            wanted[name] = fit(asked or Bios(), survey, images, flash_ok)
    if flashed := [str(each.version) for each in wanted.values() if each.sha256]:
        for name, each in wanted.items():
            with refusing_for(name):
                _require_rollback_allowed(each.settings, str(survey.version), *flashed)
    require_nothing_waiting(survey)
    return wanted


def fit(asked: Bios, survey: Survey, images: Sequence[Image], flash_ok: bool) -> Bios:
    """Return one config's BIOS on this host, or refuse the host. The result has a checksum only if it needs a flash."""
    if asked.settings and survey.cannot_set:
        raise HostRefusedError(survey.cannot_set, code="cannot-set")
    settings = attributes.resolve(asked.settings, survey)
    if "settings" in survey.sealed_keys and any(survey.settings[name] != settings[name] for name in settings):
        raise HostRefusedError(survey.sealed_keys["settings"], code="sealed-key")
    if asked.version is None or versions.same(asked.version, survey.version):
        return Bios(survey.version, None, settings)
    image = _choose_image(asked, survey, images)
    _require_rollback_allowed(settings, str(survey.version), image.version)
    if not flash_ok:
        raise HostRefusedError(
            f"going from BIOS {survey.version} to {asked.version} means flashing, which can ruin a machine and needs "
            "a consent of its own. Set sidelab_flash_ok: true",
            code="no-flash-consent",
        )
    return Bios(image.version, image.sha256, settings)


def list_notes(wanted: Mapping[str, Bios], surveyed: Mapping[str, Any]) -> Iterator[str]:
    """Say where a config changes less or more than it names."""
    survey = Survey.from_stored(surveyed)
    for config, bios in ((config, bios) for config, bios in wanted.items() if bios.settings and not bios.sha256):
        after = dependencies.predict(survey.settings, bios.settings, survey.rules)
        changed = {name: value for name, value in after.items() if value != survey.settings[name]}
        if not changed:
            yield f"its BIOS already has the settings of '{config}'"
        elif forced := [f"{name}={value}" for name, value in changed.items() if name not in bios.settings]:
            yield f"for '{config}', its BIOS will also set {some(forced, 20)}"


def require_nothing_waiting(survey: Survey) -> None:
    if survey.waiting:
        raise HostRefusedError(
            f"somebody else's changes wait for its next boot: {some(survey.waiting, 8)}. "
            "Reboot it to apply them, or discard them",
            code="pending-changes",
        )


def _require_rollback_allowed(settings: Mapping[str, BiosValue], *between: str) -> None:
    """Refuse a config's own setting that would keep the BIOS from going between these versions."""
    if obstacles := rollback.find_obstacles(settings, *between):
        raise HostRefusedError(
            f"its BIOS would refuse older versions once {rollback.describe(obstacles)}. Leave that setting out",
            code="setting-blocks-rollback",
        )


def _choose_image(asked: Bios, survey: Survey, images: Sequence[Image]) -> Image:
    version, original = str(asked.version), survey.version
    if original is None:
        raise HostRefusedError(
            "it reports no BIOS version in /sys/class/dmi/id, so no flash could be proven", code="no-version"
        )
    if not versions.could_follow(version, original):
        raise HostRefusedError(
            f"it has BIOS {original}, and {version} is not of that ROM family. Use an image for this model, "
            "and write its version in the same form, without a date",
            code="wrong-family",
        )
    image = find_image(version, images)
    if image is None or asked.sha256 not in (None, image.sha256):
        raise HostRefusedError(
            f"it has BIOS {original}, and no image of {version} is named. Add image and sha256", code="no-image"
        )
    if "version" in survey.sealed_keys:
        raise HostRefusedError(survey.sealed_keys["version"], code="sealed-key")
    if survey.cannot_flash:
        raise HostRefusedError(survey.cannot_flash, code="cannot-flash")
    if survey.settings and survey.cannot_set:
        raise HostRefusedError(f"a flash may reset its BIOS settings, and {survey.cannot_set}", code="cannot-set")
    way_back = find_image(original, images)
    if way_back is None:
        raise HostRefusedError(
            f"there is no way back to its BIOS {original}. Add that version's image to sidelab_bios_images",
            code="no-rollback-image",
        )
    for each, what in ((version, f"BIOS {version}"), (original, f"there is no way back: its BIOS {original}")):
        if versions.is_below(each, survey.lowest_version):
            raise HostRefusedError(
                f"{what} is below {survey.lowest_version}, the lowest that it can be flashed to. Leave the config out",
                code="version-too-low",
            )
    if obstacles := rollback.find_obstacles(survey.settings | survey.rollback_guards, version, original):
        raise HostRefusedError(
            f"its BIOS refuses older versions, since {rollback.describe(obstacles)}. "
            "Change that first, or leave the config out",
            code="rollback-blocked",
        )
    for each_image in (image, way_back):
        each_image.verify()
        _require_acceptable(each_image, survey)
    return image


def _require_acceptable(image: Image, survey: Survey) -> None:
    with packages.open_image(image.path, survey.image_vendor) as opened:
        if survey.max_image_bytes and opened.size > survey.max_image_bytes:
            raise HostRefusedError(
                f"{image.path} has {opened.size:,} bytes, and its BMC takes at most {survey.max_image_bytes:,}. "
                "Check that it is the BIOS alone, and no bundle",
                code="image-too-large",
            )
