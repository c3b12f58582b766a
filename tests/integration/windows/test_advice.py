"""Advice about a Windows host, through the real playbook and a stand-in for Windows."""

import pytest
from support.windows import MASK, MEMORY, OVERRIDE, QUICK

ONE_TRIAL = {
    "rounds": 1,
    "matrix": [{"name": "Off", "windows": {"spectre_v2": False}}],
    "workloads": [{"name": "own", "command": "Start-Sleep -Milliseconds 50"}],
}
REBOOT_PENDING = r"SOFTWARE\Microsoft\Windows\CurrentVersion\Component Based Servicing\RebootPending"


@pytest.mark.slow
def test_each_refusal_is_put_right_and_the_host_ends_as_it_was(project, machine):
    def play(*arguments, services="W3SVC", **settings):
        return project.play({"win": machine.inventory(services)}, *arguments, **QUICK | ONE_TRIAL | settings)

    machine.store("bitlocker", {"protectors": ["TpmPin"], "suspended_for": 0})
    machine.key(REBOOT_PENDING).mkdir(parents=True)
    for name in (OVERRIDE, MASK):
        machine.set(MEMORY, name, "DWord", 3)
    said = play("--check").stdout
    assert "Give it a protector that needs nobody" in said
    assert said.count("Restart it first") == 2

    machine.store("bitlocker", {"protectors": ["Tpm"], "suspended_for": 0})
    machine.key(REBOOT_PENDING).rmdir()
    machine.boot()
    found = machine.footprint()
    assert "The presets on_off and attribution suit both systems" in play("--check", matrix="cyberus").stdout
    assert "Name each in sidelab_services" in play("--check", matrix="on_off", services=[]).stdout
    done = play(matrix="on_off")
    assert done.returncode == 0, done.stdout
    assert (machine.footprint(), machine.load("kernel/services")["W3SVC"]) == (found, "Running")
