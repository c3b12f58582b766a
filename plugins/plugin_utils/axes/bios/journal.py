"""The controller's record of a host's original BIOS, written before each change."""

import contextlib
import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from ....module_utils import files
from ....module_utils.records.survey import Identity
from ...common.config import BiosValue
from ...common.errors import InputError
from ...common.text import MAX_STEM_BYTES, file_name

FORMAT = 1
# No run can have this name, and `rm -r reports/*` does not delete it.
FOLDER = ".bios"
# Private, because a setting with a harmless name may still hold a secret.
MODE = 0o600


@dataclass
class Flash:
    """An image that may have been sent, and whose success or failure has not been seen yet."""

    version: str
    sha256: str
    boot_id: str
    task: str | None = None
    second_boot: bool = False
    # How far a flash with the host switched off has come. None once the host is on again, and for any other flash.
    offline_step: Literal["uploaded", "shutting down", "writing"] | None = None


@dataclass
class Staging:
    """Settings that may have been written in this boot."""

    values: dict[str, BiosValue]
    boot_id: str | None
    complete: bool = False
    job: str | None = None


@dataclass
class Record:
    identity: Identity
    through_bmc: bool
    # The survey before the first change.
    original: dict[str, Any]
    # The image of the original version. It is set before the first flash.
    way_back: dict[str, str] | None = None
    flash: Flash | None = None
    # The checksum of the image that was last written, even if the host never showed its version.
    last_written: str | None = None
    # By checksum, why an image failed. It is not tried again.
    bad_images: dict[str, str] = field(default_factory=dict)
    staging: Staging | None = None
    # The settings that any config has named.
    named: list[str] = field(default_factory=list)


class Journal:
    def __init__(self, reports_dir: Path, host: str) -> None:
        self.path = reports_dir / FOLDER / f"{file_name(host, MAX_STEM_BYTES)}.json"

    def exists(self) -> bool:
        return self.path.exists()

    def read(self) -> Record | None:
        if not self.exists():
            return None
        try:
            stored = json.loads(self.path.read_bytes())
            if stored.pop("format") != FORMAT:
                raise InputError(f"{self.path} was written by a newer release. Upgrade Sidelab", code="newer-format")
            flash, staging = stored.pop("flash"), stored.pop("staging")
            return Record(**stored, flash=flash and Flash(**flash), staging=staging and Staging(**staging))
        except PermissionError:
            raise InputError(
                f"{self.path} can be read only by its owner. Run this as that user", code="permission-denied"
            ) from None
        except (ValueError, KeyError, TypeError, AttributeError):
            raise InputError(
                f"{self.path} is damaged. Put the BIOS back by hand, then delete that file", code="damaged-journal"
            ) from None

    def may_be_flashing(self) -> bool:
        """Return True if a flash may be in progress. The host must not be reset then."""
        try:
            record = self.read()
        except InputError:
            return True
        return record is not None and record.flash is not None

    def write(self, record: Record) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        # A file that is replaced keeps its mode, and an earlier release let everybody read it.
        with contextlib.suppress(FileNotFoundError):
            self.path.chmod(MODE)
        files.replace(self.path, json.dumps({"format": FORMAT, **asdict(record)}, indent=1).encode(), MODE)

    def set_aside(self) -> None:
        """Keep the present settings: nothing restores them unless `bring_back` is called."""
        if self.exists():
            self.path.replace(self._aside)
        else:
            self.drop_aside()

    def bring_back(self) -> None:
        if self._aside.exists():
            self._aside.replace(self.path)

    def drop_aside(self) -> None:
        self._aside.unlink(missing_ok=True)

    @property
    def _aside(self) -> Path:
        return self.path.with_suffix(".kept")

    def close(self) -> None:
        self.path.unlink(missing_ok=True)
