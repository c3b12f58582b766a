"""On a terminal, the table of hosts stays under whatever is printed."""

import os
import pty
import re
import subprocess
from contextlib import suppress

from support.project import CHECKOUT, LOCAL, TOOLS, TWO_ALIKE
from support.rack import workload


def render(output):
    """Return the lines that are left on the screen, and those that were erased."""
    lines, erased = [], []
    for count, text in re.findall(r"\x1b\[(\d+)F\x1b\[J|([^\n]*?)\r\n", re.sub(r"\x1b\[\?7[lh]", "", output)):
        if count:
            erased += lines[-int(count) :]
            del lines[-int(count) :]
        else:
            lines.append(text)
    return "\n".join(lines), "\n".join(erased)


def test_only_the_table_is_ever_erased_and_none_of_it_is_left(project):
    project.write_inventory(LOCAL, matrix=TWO_ALIKE, rounds=1, workloads=workload("true"))
    screen, terminal = pty.openpty()
    command = [TOOLS / "ansible-playbook", "-i", "hosts.yml", CHECKOUT / "run-matrix.yml"]
    env = {**os.environ, "ANSIBLE_CONFIG": str(CHECKOUT / "ansible.cfg"), "ANSIBLE_NOCOLOR": "1"}
    streams = {"stdin": subprocess.DEVNULL, "stdout": terminal, "stderr": terminal}
    output = b""
    with subprocess.Popen(command, cwd=project.path, env=env, **streams) as process:
        os.close(terminal)
        with open(screen, "rb", buffering=0) as reader, suppress(OSError):
            while chunk := reader.read(65536):
                output += chunk
    left, erased = render(output.decode())
    assert process.returncode == 0, left
    assert (left.count(": proven"), "Time left" in left) == (3, False), left
    assert ("proven" in erased, "Time left" in erased) == (False, True), erased
