"""A trial on an emulated guest, against a bare SSH script and against a plain playbook."""

import itertools
import os
import signal
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from lab import site

from .plays import CHECKOUT, play
from .result import Result

TRIALS, PLAIN_TRIALS = 11, 3
OPTIONS = "mitigations=auto"
DEFINITIONS = CHECKOUT / "plugins/plugin_utils/workloads/definitions"
# What the workload `syscall` runs.
WORKLOAD = "cd /root && python3 -BES syscall.py 0.5"


def run() -> Iterator[Result]:
    """A shared machine's speed drifts by more than the target allows, so the floor runs meanwhile, on a twin."""
    guests = ["guest", "twin"]
    with site.running(f"bench-{os.getpid()}", guests) as config, TemporaryDirectory() as scratch:
        folder, files = Path(scratch), [DEFINITIONS / "syscall/syscall.py", DEFINITIONS / "batches.py"]
        for guest in guests:
            subprocess.run(["scp", "-qOF", config, *files, f"{guest}:/root"], check=True)
        reach = {"ansible_ssh_common_args": f"-F {config}", "ansible_python_interpreter": "/usr/bin/python3"}
        # The floor has no wait for the machine to fall quiet, so neither has the trial.
        ours = {"reboot_ok": True, "rounds": TRIALS + 1, "settle": 0, "workloads": ["syscall"]}
        settings = {f"sidelab_{name}": value for name, value in ours.items()}
        settings["sidelab_matrix"] = [{"name": "On", "cmdline": OPTIONS}]
        plain = {"trials": PLAIN_TRIALS + 1, "options": OPTIONS, "workload": WORKLOAD, "results": f"{folder}/results"}

        with _floor(config, "twin") as floor_ends:
            play(folder, CHECKOUT / "run-matrix.yml", {"guest": None}, reach | settings, 1)
            # Last, as it changes the guest for good.
            play(folder, CHECKOUT / "benchmarks/plain.yml", {"guest": None}, reach | plain, 1)
        ends = _written(folder.glob("reports/*/hosts/guest/trials/*.json"))
        plain_s = _between(_written(folder.glob("results/*")))

    meanwhile = [end for end in floor_ends if ends[0] <= end <= ends[-1]]
    trial_s, floor_s = _between(ends), _between(meanwhile)
    yield Result(f"A trial, from one stored result to the next (median of {TRIALS})", trial_s, "s")
    yield Result(f"The floor, in the same minutes (median of {len(meanwhile) - 1})", floor_s, "s")
    yield Result("Trial / floor", trial_s / floor_s, "x", at_most=1.35)
    yield Result(f"A plain playbook (median of {PLAIN_TRIALS})", plain_s, "s")
    yield Result("Trial / plain playbook", trial_s / plain_s, "x", at_most=0.5)


@contextmanager
def _floor(config: Path, guest: str) -> Iterator[list[float]]:
    """Afterwards, the list has the times at which its trials ended."""
    ends: list[float] = []
    command = [str(CHECKOUT / "benchmarks/floor"), str(config), guest, OPTIONS, WORKLOAD]
    with subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, env={**os.environ, "LC_ALL": "C"}, process_group=0
    ) as floor:
        try:
            yield ends
            if floor.poll() is not None:
                raise SystemExit("The floor's script failed.")
        finally:
            if floor.poll() is None:
                os.killpg(floor.pid, signal.SIGTERM)
        ends += map(float, floor.communicate()[0].split())


def _written(results: Iterable[Path]) -> list[float]:
    return sorted(path.stat().st_mtime for path in results)


def _between(ends: Sequence[float]) -> float:
    return median(later - earlier for earlier, later in itertools.pairwise(ends))
