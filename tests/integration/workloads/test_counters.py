"""The counters of each run, with real processes that do a known amount of each thing."""

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import noise
from ansible_collections.sidelab.fleet.plugins.module_utils.runner import execution, usage
from support.hosts import write_tree
from support.runner import Host

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
PYTHON = '"$SIDELAB_PYTHON" -BES'
WORK = """
import mmap, os, sys, time
def burn(step, seconds=0.15):
    end = time.process_time() + seconds
    while time.process_time() < end: step()
def work():
    burn(lambda: sum(range(99999)))
    burn(lambda: os.urandom(2**20))
    for _ in range(500): time.sleep(0.00001)
    for _ in range(5000): mmap.mmap(-1, 4096)[0] = 1
if sys.argv[1:]:
    while True:
        open("asked").read(); work(); open("answered", "w").close()
work()
"""


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setattr(noise, "WINDOW_S", 0.01)
    monkeypatch.setattr(usage, "CONTROL_S", 0.01)
    monkeypatch.setattr(execution, "BACKGROUND_LEAD_S", 0.01)
    return Host(write_tree(tmp_path, {"work.py": WORK}))


@pytest.mark.parametrize(
    "entry",
    [
        {"command": f"{PYTHON} work.py"},
        {
            "setup": "mkfifo asked answered",
            "service": f"exec {PYTHON} work.py serve",
            "command": ": >asked; cat answered",
        },
    ],
    ids=["command", "service"],
)
def test_each_run_counts_its_own_work_once(host, entry):
    record = host.measure({**entry, "repeats": 2})
    assert record["failure"] is None
    for own, whole in ((run["counters"]["own"], run["counters"]["host"]) for run in record["runs"]):
        assert min(own["user_s"], own["system_s"]) > 0.05
        assert 0.28 < own["user_s"] + own["system_s"] < 0.58
        assert 5000 <= own["faults"] < 10000
        assert own["switches"] >= 250
        assert min(whole["faults"] / 5000, whole["switches"] / 250, whole["interrupts"] / 50) >= 1


def test_neither_the_background_load_nor_an_untimed_step_is_counted(host):
    entry = {"command": "sleep 0.3", "before": f"{PYTHON} work.py", "background": "compute"}
    (run,) = host.measure(entry)["runs"]
    own, whole = run["counters"]["own"], run["counters"]["host"]
    assert own["user_s"] + own["system_s"] < 0.03 < whole["user_s"]
