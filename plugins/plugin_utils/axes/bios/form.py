"""The multipart body in which an image goes to a BMC."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import IO
from uuid import uuid4

from .device import DeclinedError

BLOCK_BYTES = 2**20
# The other parts of a form, by name: their text, and their content type if they need one.
Fields = Mapping[str, tuple[str, str | None]]


@dataclass(frozen=True)
class Attachment:
    name: str
    file: IO[bytes]
    size: int


class Form:
    """Each iteration reads the image from its start, one block at a time."""

    def __init__(self, fields: Fields, file_field: str, image: Attachment) -> None:
        try:
            from urllib3 import encode_multipart_formdata  # slow to load, and only a flash needs it
        except ImportError:
            message = "flashing through a BMC needs the Python library urllib3 on the controller. Install it"
            raise DeclinedError(message, code="missing-library") from None
        # urllib3 builds the form in memory, so it gets a marker in place of the image.
        marker = uuid4().hex.encode()
        parts = {name: (None, text, kind) for name, (text, kind) in fields.items()}
        encoded, content_type = encode_multipart_formdata(
            {**parts, file_field: (image.name, marker, "application/octet-stream")}  # type: ignore[dict-item]
        )
        self._file = image.file
        self._before, self._after = encoded.split(marker)
        # Without a length, Python would send the body in chunks, which not every BMC accepts.
        length = len(self._before) + image.size + len(self._after)
        self.headers = {"Content-Type": content_type, "Content-Length": str(length)}

    def __iter__(self) -> Iterator[bytes]:
        yield self._before
        self._file.seek(0)
        while block := self._file.read(BLOCK_BYTES):
            yield block
        yield self._after
