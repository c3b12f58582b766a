"""Find a Python that can run our modules, using only shell commands."""

import re
import shlex
from typing import Any

from ..plugin_utils.ansible.connection import ConnectedAction, time_limit, unreachable
from ..plugin_utils.ansible.controller import Result
from ..plugin_utils.common.errors import HostRefusedError, NoAnswerError

LIMIT_S = 120
CANDIDATES = ["/usr/bin/python3", "python3", *(f"python3.{minor}" for minor in range(15, 8, -1))]
# python3-minimal has the version but not the libraries.
PROBE = (
    "import sys; assert sys.version_info >= (3, 9); import ctypes, json, os, shutil, zlib; "
    'print("sidelab-python", os.geteuid(), sys.executable)'
)


class ActionModule(ConnectedAction):
    def act(self, args: dict[str, Any]) -> Result:
        chosen = str(self.variable("ansible_python_interpreter") or "auto")
        if self.on_windows:
            # Windows needs no Python, and its survey says whether the login is an administrator.
            return {"interpreter": chosen, "needs_become": False, "uid": 0}
        candidates = CANDIDATES if chosen.startswith("auto") else [chosen]
        try:
            with time_limit(LIMIT_S, NoAnswerError(f"its login did not end in {LIMIT_S} s", code="no-answer")):
                status, output = self.shell(" || ".join(f"{c} -c {shlex.quote(PROBE)} 2>/dev/null" for c in candidates))
        except NoAnswerError as error:
            raise unreachable(error) from None
        if found := re.search(r"sidelab-python (\d+) (.+?)\s*$", output, re.MULTILINE):
            return {
                "interpreter": found[2] if len(candidates) > 1 else chosen,
                "needs_become": found[1] != "0",
                "uid": int(found[1]),
            }
        if status == 255:
            raise unreachable(" ".join(output.split()))
        which = "it has no" if len(candidates) > 1 else f"its ansible_python_interpreter, {chosen}, is not a"
        raise HostRefusedError(
            f"{which} usable Python, 3.9 or newer. Install one (apt-get install python3, or "
            "dnf install python3.11), or point ansible_python_interpreter at one",
            code="no-python",
        )
