"""The role and the lab's BMC on an emulated guest, with real reboots."""

import json
import os
import subprocess

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.firmware import bmc
from ansible_collections.sidelab.fleet.plugins.plugin_utils.firmware.session import Session
from support.project import Project

from lab import site, ssh
from lab.bmc import resources
from lab.bmc.firmware import AS_FOUND, Chip

HARDWARE = "cat /sys/class/dmi/id/bios_version; nproc; grep -m1 microcode /proc/cpuinfo | cut -d' ' -f2"


@pytest.mark.slow
def test_the_bmc_really_changes_the_guest_and_the_role_brings_it_back(tmp_path):
    name = f"pytest-bmc-{os.getpid()}"
    try:
        config = site.up(name, ["guest"], bmcs=["guest:jobs"])
        folder = config.parent
        access, images = (json.loads((folder / each).read_text()) for each in ("guest.bmc.json", "bios-images.json"))

        def hardware():
            return subprocess.check_output(["ssh", "-F", config, "guest", HARDWARE], text=True).split()

        def play(entry, **variables):
            task = {"include_role": {"name": "sidelab.fleet.bios", "tasks_from": entry}, "vars": variables}
            (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "all", "gather_facts": False, "tasks": [task]}]))
            reach = {"ansible_ssh_common_args": f"-F {config}", "ansible_python_interpreter": "/usr/bin/python3"}
            settings = {"bmc": access, "bios_images": images, "reboot_ok": True, "flash_ok": True}
            hosts = {"guest": {**reach, "ansible_ssh_timeout": 60}}
            done = Project(tmp_path).play(hosts, playbook=tmp_path / "play.yml", **settings)
            assert done.returncode == 0, done.stdout

        def press(button):
            session = Session(bmc.parse(access, folder), 10)
            assert session.request("POST", resources.RESET, {"ResetType": button}).status == 204
            return session.get(resources.SYSTEM)["PowerState"]

        assert hardware() == ["A14", "2", "0x1b"]
        play("main", bios_config={"version": "A15", "settings": {"smt": False}})
        assert hardware() == ["A15", "2", "0x21"]
        assert (press("ForceOff"), press("On")) == ("Off", "On")
        ssh.wait_until_up(config, "guest")
        assert hardware() == ["A15", "1", "0x21"]
        play("restore")
        assert hardware() == ["A14", "2", "0x1b"]
        with Chip("guest", folder).opened() as firmware:
            assert firmware.settings == AS_FOUND
    finally:
        site.down(name)
