"""The role in a user's playbook, under real Ansible."""

import base64
import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from ansible.parsing.vault import VaultLib, VaultSecret
from support.bios_steps import Role
from support.firmware import Machine, write_sysfs
from support.hosts import write_tree
from support.project import CHECKOUT, TOOLS

from lab.bmc import server
from lab.bmc.firmware import AS_FOUND


def role(entry="main", name="bios", **variables):
    return {"include_role": {"name": f"sidelab.fleet.{name}", "tasks_from": entry}, "vars": variables}


def keep(name, expression):
    """Save a result where the test can read it."""
    return {"set_stats": {"data": {name: f"{{{{ {expression} }}}}"}}}


def start(machine, tasks, *arguments, bmc=True, **settings):
    """The password is in a vault, so that any file which holds it is a leak."""
    folder = machine.folder
    variables = {"ansible_connection": "stand_in", "stand_in_folder": str(folder), "ansible_become": False}
    variables |= {"ansible_python_interpreter": sys.executable, "sidelab_reboot_timeout": 10}
    variables |= {"sidelab_reboot_ok": True, "sidelab_bmc": {**machine.bmc, "password": "VAULTED"} if bmc else None}
    variables |= {f"sidelab_{name}": value for name, value in settings.items()}
    sealed = VaultLib().encrypt(server.PASSWORD, VaultSecret(b"open")).decode()
    inventory = yaml.safe_dump({"fleet": {"hosts": {"host": variables}}})
    write_tree(folder, {"vault": "open", "play.yml": json.dumps([{"hosts": "all", "gather_facts": 0, "tasks": tasks}])})
    (folder / "hosts.yml").write_text(inventory.replace("VAULTED", f"!vault {json.dumps(sealed)}"))
    (folder / "tmp").mkdir(exist_ok=True)
    environment = {
        "ANSIBLE_CONFIG": str(CHECKOUT / "ansible.cfg"),
        "ANSIBLE_CONNECTION_PLUGINS": str(Path(__file__).with_name("connection_plugins")),
        "ANSIBLE_STDOUT_CALLBACK": "default",
        "ANSIBLE_SHOW_CUSTOM_STATS": "1",
        "ANSIBLE_LOG_PATH": str(folder / "ansible.log"),
        **dict.fromkeys(["ANSIBLE_LOCAL_TEMP", "TMPDIR"], str(folder / "tmp")),
        "PYTHONPATH": os.pathsep.join([str(CHECKOUT), str(CHECKOUT / "tests")]),
    }
    command = [TOOLS / "ansible-playbook", "-i", "hosts.yml", "--vault-password-file", "vault"]
    return subprocess.Popen(
        [*command, "play.yml", *arguments],
        cwd=folder,
        env={**os.environ, **environment, "ANSIBLE_NOCOLOR": "1"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def finish(process):
    output = process.communicate(timeout=300)[0]
    assert process.returncode == 0, output[-3000:]
    return output, json.loads(output.partition("RUN: ")[2] or "{}")


def play(*arguments, **settings):
    return finish(start(*arguments, **settings))[1]


def family(pid):
    with suppress(OSError):
        yield pid
        for children in Path(f"/proc/{pid}/task").glob("*/children"):
            for child in children.read_text().split():
                yield from family(child)


def test_a_flash_and_a_setting_there_and_back_show_the_password_nowhere(build, monkeypatch):
    machine = build("jobs")
    new = {**machine.images[2], "image": "bios-A15.bin", "settings": {"smt": False}}
    tasks = [
        role(name="sidelab"),
        role("survey"),
        role(bios_config=new),
        keep("applied", "bios_result"),
        role(name="reboot"),
        role("read", bios_config=new),
        keep("reading", "bios_reading['reading']"),
        role("restore"),
    ]
    seen = set()

    def look(*_):
        """At each request, whoever makes it is alive, with its arguments and its temporary files."""
        of_processes = [Path(f"/proc/{pid}/{part}") for pid in family(process.pid) for part in ("cmdline", "environ")]
        for path in [*of_processes, *(machine.folder / "tmp").rglob("*")]:
            with suppress(OSError):
                seen.add(path.read_bytes())

    monkeypatch.setattr(server.Handler, "log_message", look)
    process = start(machine, tasks, "-vvv", flash_ok=True, bios_images=[machine.images[1]], matrix=[{"name": "A"}])
    output, kept = finish(process)
    assert (kept["applied"]["changed"], kept["applied"]["staged"]) == (True, True)
    assert (kept["reading"]["version"], kept["reading"]["settings"]) == ("A15", {"LogicalProc": "Disabled"})
    assert machine.firmware.flashed == ["A15", "A14"]
    assert machine.is_as_found
    assert any(b"--vault-password-file" in each for each in seen)
    files = [path.read_bytes() for path in machine.folder.rglob("*") if path.is_file()]
    for secret in (server.PASSWORD.encode(), base64.b64encode(f"{server.USERNAME}:{server.PASSWORD}".encode())):
        assert not any(secret in each for each in [output.encode(), *files, *seen])


def test_what_cannot_be_reached_is_an_ordinary_failure(build):
    machine = build()

    def rescued(name, **variables):
        return {"block": [role("survey", **variables)], "rescue": [keep(name, "ansible_failed_result['msg']")]}

    unplugged = Machine(machine.folder / "other")
    write_tree(unplugged.folder, {"unplugged": ""})
    tasks = [
        rescued("login", sidelab_bmc={**machine.bmc, "password": "mistyped-271828"}),
        rescued("host", stand_in_folder=str(unplugged.folder)),
        # With no journal, neither the host nor a BMC is needed.
        role("restore", stand_in_folder=str(unplugged.folder), sidelab_bmc="{{ undefined }}"),
        role(stand_in_folder=str(unplugged.folder)),
    ]
    output, kept = finish(start(machine, tasks, "-vvv"))
    assert "refuses the login" in kept["login"]
    assert "cannot be reached" in kept["host"]
    assert "unreachable=0" in output
    assert "271828" not in output


@pytest.mark.slow
def test_check_mode_changes_nothing_and_restore_needs_only_the_journal(build):
    machine = build()
    tasks = [
        role(bios_config={"version": "A13", "settings": {"smt": False}}),
        keep("changed", "bios_result['changed']"),
    ]
    assert play(machine, tasks, "--check", flash_ok=True, bios_images=machine.images) == {"changed": True}
    assert (machine.firmware.writes, (machine.folder / "reports").exists()) == ([], False)

    Role(machine).apply(version="A15", settings={"smt": False})
    assert machine.firmware.pending
    tasks = [role("restore"), keep("first", "bios_result['changed']")]
    tasks += [role("restore"), keep("second", "bios_result['changed']")]
    assert play(machine, tasks, bios_images="mistyped") == {"first": True, "second": False}
    assert machine.firmware.settings == AS_FOUND
    assert machine.is_as_found


# Installs an archive as a capsule would be: the next boot shows its version.
FWUPDMGR = """#!{python}
import json, pathlib, sys
sys.path.insert(0, {checkout!r})
from lab.bmc import firmware
if sys.argv[1] == "get-devices":
    print(json.dumps({{"Devices": [{{"DeviceId": "d", "Guid": ["g"], "Flags": ["updatable"]}}]}}))
else:
    with firmware.Chip("host", pathlib.Path({folder!r})).opened() as chip:
        chip.add_job(image=json.loads(pathlib.Path(sys.argv[2]).read_bytes().removeprefix(firmware.MAGIC)))
"""


@pytest.mark.slow
def test_a_host_with_no_bmc_is_flashed_and_set_through_its_own_system(build):
    machine = build()
    driver, setting = machine.sysfs / "class/firmware-attributes/thinklmi", "attributes/HyperThreadingTechnology"
    write_sysfs(driver, {f"{setting}/current_value": "Enable", f"{setting}/possible_values": "Disable;Enable"})
    write_sysfs(driver / "authentication/Admin", {"role": "bios-admin", "is_enabled": 1, "current_password": ""})
    config = {"version": "A13", "settings": {"smt": False}}
    tasks = [role(bios_config=config, bios_reboot=True), role("read"), keep("reading", "bios_reading['reading']")]
    settings = {"flash_ok": True, "bios_images": machine.images, "bios_password": "VAULTED"}

    def is_told(advice):
        assert advice in start(machine, tasks, bmc=False, **settings).communicate(timeout=300)[0]
        assert (machine.firmware.flashed, (driver / setting / "current_value").read_text()) == ([], "Enable\n")

    is_told("fwupd is not installed. Install it")
    tool = write_tree(machine.folder, {"bin/fwupdmgr": "#!/bin/sh\necho Unknown option --json"}) / "bin/fwupdmgr"
    tool.chmod(0o755)
    is_told("Install fwupd 1.8.4 or newer")
    tool.write_text(FWUPDMGR.format(python=sys.executable, checkout=str(CHECKOUT), folder=str(machine.folder)))
    is_told("allow capsule updates")
    write_sysfs(machine.sysfs / "firmware/efi/esrt/entries/entry0", {"fw_type": 1, "fw_class": "g"})
    output, kept = finish(start(machine, [*tasks, role("restore")], "-vvv", bmc=False, **settings))
    assert (kept["reading"]["version"], kept["reading"]["settings"]) == ("A13", {"HyperThreadingTechnology": "Disable"})
    assert (driver / setting / "current_value").read_text() == "Enable"
    assert (machine.firmware.flashed, machine.firmware.writes) == (["A13", "A14"], [])
    assert server.PASSWORD not in output
