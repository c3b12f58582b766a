"""What a command says beside its answer. It goes to standard error, so that the answer can be piped."""

import sys

from ..common.text import one_line


def tell(message: object) -> None:
    print(f"sidelab: {one_line(message)}", file=sys.stderr)
