"""The two processes of a guest's BMC. Usage: serve NAME FOLDER PORT, or post NAME FOLDER."""

import sys
from pathlib import Path

from .firmware import Chip
from .server import Server

chip = Chip(sys.argv[2], Path(sys.argv[3]))
if sys.argv[1] == "post":
    chip.post()
else:
    Server(chip, int(sys.argv[4])).serve_forever()
