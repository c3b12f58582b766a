"""Messages between the runner and its agent in a sandbox: lines of JSON, through pipes or a serial port."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import IO, Any, NamedTuple

# An engine, a boot loader or a login prompt may write to the same stream.
MARK = b"sidelab-message "


class Channel(NamedTuple):
    reader: IO[bytes]
    writer: IO[bytes]

    def send(self, message: Mapping[str, object]) -> None:
        self.writer.write(MARK + json.dumps(message).encode() + b"\n")
        self.writer.flush()

    def receive(self) -> dict[str, Any]:
        """Wait for the next message. Raise EOFError if the other side has gone."""
        for line in self.reader:
            _, found, text = line.partition(MARK)
            if found and line.endswith(b"\n"):
                return dict(json.loads(text))
        raise EOFError
