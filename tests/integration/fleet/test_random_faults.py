"""The model's promises, with the real playbooks: seeded sequences of entry points, each cut off at a random moment."""

import os
import random
import signal
import subprocess
import time
from contextlib import suppress

import pytest
from support import rack
from support.project import TWO_ALIKE
from support.rack import OFF, ON, PANICS, QUICK, RESTORE, workload

from lab import rack as hardware
from lab import ssh

pytestmark = pytest.mark.slow

# The host keeps the load balancer's word, so that each boot can note it.
HOOKS = {"drain.yml": "touch /var/lib/drained", "undrain.yml": "rm -f /var/lib/drained"}
NOTE = 'echo "$(ls /var/lib/drained) $(cat /proc/cmdline)" >>/var/lib/{}'
ENTRY_POINTS = [
    {"run": None, "matrix": [OFF, ON]},
    {"run": None, "matrix": [OFF, ON]},
    {"run": "panics", "matrix": [PANICS, OFF]},
    {"run": "no-boots", "matrix": TWO_ALIKE, "workloads": workload(NOTE.format("called-stock"))},
    {"playbook": RESTORE},
]


@pytest.mark.parametrize("seed", range(4))
def test_no_sequence_leaves_a_host_serving_weakened_or_without_a_way_back(project, seed):
    chance = random.Random(seed)
    for name, command in HOOKS.items():
        (project.path / name).write_text(f"- ansible.builtin.raw: {command}\n")
    settings = {**QUICK, "lease": 15, "reboot_timeout": 20, "drain": "drain.yml", "undrain": "undrain.yml"}
    settings |= {"workloads": workload("sleep 2"), "services": "shop", "keep_services": "witness"}
    with rack.running("a") as hosts:
        for script in ("shop", "witness"):
            hosts.add_init_script("a", script, NOTE.format(script))
        for entry_point in [ENTRY_POINTS[0], *chance.choices(ENTRY_POINTS, k=5)]:
            with project.start(hosts.hosts("a"), **settings | entry_point) as controller:
                with suppress(subprocess.TimeoutExpired):
                    controller.wait(chance.uniform(6, 30))
                with suppress(ProcessLookupError):
                    os.killpg(controller.pid, chance.choice([signal.SIGINT, signal.SIGHUP, signal.SIGKILL]))
                print(controller.communicate()[0])
            if (afterwards := chance.choice(["nothing", "reset", "wait"])) == "reset":
                hardware.power_off("a", hosts.config.parent)
                hardware.power_on("a", hosts.config.parent)
            elif afterwards == "wait":
                time.sleep(3)
                rack.await_true(lambda: hosts.run("a", "cat /proc/cmdline", check=False).decode() == rack.STOCK, 90)
            ssh.wait_until_up(hosts.config, "a")
        done = project.play(hosts.hosts("a"), playbook=RESTORE, **{**QUICK, "lease": 15})
        assert done.returncode == 0, done.stdout
        assert (hosts.is_stock("a"), hosts.run("a", "ls /var/lib/drained", check=False)) == (True, b"")
        weakened = [boot for boot in hosts.lines("a", "/var/lib/witness") if "mitigations=off" in boot]
        assert weakened
        assert all(boot.startswith("/var/lib/drained ") for boot in weakened)
        assert not any(
            "sidelab" in boot for log in ("shop", "called-stock") for boot in hosts.lines("a", f"/var/lib/{log}")
        )
