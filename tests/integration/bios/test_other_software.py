"""Our calls against programs that we did not write: sushy-tools' Redfish emulator, and fwupd."""

import hashlib
import json
import os
import subprocess

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.ansible import resident
from support.bios_steps import Role
from support.errors import raises
from support.firmware import Machine, write_sysfs
from support.project import TOOLS, Project

from lab import site, ssh
from lab.bmc import server

pytestmark = pytest.mark.slow

# Only its libvirt driver has a BIOS. libvirt's mock hypervisor keeps its state while a connection is open.
EMULATOR = """
import libvirt, sys
from sushy_tools.emulator import main
kept = libvirt.open("test:///default")
sys.exit(main.main())
"""
MOCK_DOMAIN = "6695eb01-f6a4-8304-79aa-97f2502e193f"
SYSTEM_PYTHON = "/usr/bin/python3"  # the one that has python3-libvirt


@pytest.fixture
def emulated(tmp_path):
    uv, packages = TOOLS / "uv", tmp_path / "packages"
    install = [uv, "pip", "install", "-q", "--python", SYSTEM_PYTHON, "--target", packages, "sushy-tools==2.2.0"]
    subprocess.run(install, check=True)
    machine, port = Machine(tmp_path), ssh.free_port()
    machine.build()
    with machine.chip.opened() as firmware:
        firmware.uuid = MOCK_DOMAIN
    machine.boot()
    machine.bmc = server.access(machine.chip, port)
    public, key = server.certificate(tmp_path)
    options = ["--libvirt-uri", "test:///default", "-i", "127.0.0.1", "-p", str(port)]
    options += ["--ssl-certificate", public, "--ssl-key", key]
    environment = {**os.environ, "PYTHONPATH": str(packages), "TMPDIR": str(tmp_path)}
    with subprocess.Popen([SYSTEM_PYTHON, "-c", EMULATOR, *options], env=environment) as process:
        yield machine
        process.kill()


def test_sushy_tools_is_identified_set_and_restored(emulated):
    role = Role(emulated, timeout_s=300)
    found = role.steps().survey()
    assert (found.set_through, found.settings["ProcTurboMode"]) == ("Redfish", "Enabled")
    with raises("cannot-flash", "MultipartHttpPushUri"):
        role.apply(version="A15")

    # It shows a new value at once, which must not pass for a boot with it.
    assert role.apply(settings={"ProcTurboMode": False}).staged
    assert role.read()["reboot_owed"]
    emulated.boot()
    reading = role.read()
    assert (reading["settings"], reading["reboot_owed"]) == ({"ProcTurboMode": "Disabled"}, False)
    role.restore()
    assert role.steps().survey() == found

    write_sysfs(emulated.sysfs, {"class/dmi/id/product_uuid": MOCK_DOMAIN.replace("66", "77")})
    with raises("wrong-machine"):
        role.apply(settings={"ProcTurboMode": False})


# fwupd's test device is the mock of the system firmware. It has 1.2.2, and goes no lower than 1.2.0.
FWUPD = """
set -e
apt-get -qq update
DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends fwupd dbus >/dev/null
printf '[fwupd]\\nTestDevices=true\\nOnlyTrusted=false\\n' >/etc/fwupd/fwupd.conf
guid=b585990a-003e-5270-89d5-3705a17f9a43 entry=/mock/firmware/efi/esrt/entries/entry0
mkdir -p /run/dbus $entry
echo 1 >$entry/fw_type; echo $guid >$entry/fw_class
for version in 1.2.3 1.2.1 1.1.0; do
    printf '0x%x%02x%04x' $(echo $version | tr . ' ') >firmware.bin
    echo "<component type='firmware'><id>org.example.bios</id><name>BIOS</name><summary>BIOS</summary>
        <provides><firmware type='flashed'>$guid</firmware></provides>
        <releases><release version='$version'/></releases>
        <custom><value key='LVFS::VersionFormat'>triplet</value></custom></component>" >bios.metainfo.xml
    fwupdtool build-cabinet /$version.cab firmware.bin bios.metainfo.xml </dev/null
done
dbus-daemon --system
setsid /usr/libexec/fwupd/fwupd >/fwupd.log 2>&1 </dev/null &
for _ in $(seq 60); do grep -q 'ready for requests' /fwupd.log && break; sleep 1; done
"""


def test_fwupd_installs_up_and_down_and_its_refusal_is_passed_on(tmp_path):
    with site.running(f"pytest-fwupd-{os.getpid()}", container_names=["box"]) as config:

        def run(command):
            return subprocess.check_output(["ssh", "-F", config, "box", command])

        def module(**args):
            request = {"name": "firmware", "request": resident.encode_arguments("firmware", args)}
            task = {"sidelab.fleet._operation": request, "environment": {"SYSFS_PATH": "/mock"}, "register": "result"}
            save = {"copy": {"content": "{{ result | to_json }}", "dest": str(tmp_path / "result")}}
            tasks = [task, {**save, "delegate_to": "localhost"}]
            (tmp_path / "play.yml").write_text(json.dumps([{"hosts": "box", "gather_facts": False, "tasks": tasks}]))
            hosts = {"box": {"ansible_ssh_common_args": f"-F {config}"}}
            done = Project(tmp_path).play(hosts, playbook=tmp_path / "play.yml")
            assert done.returncode == 0, done.stdout
            return json.loads((tmp_path / "result").read_text())

        def install(version, sha256=None):
            sha256 = sha256 or hashlib.sha256(run(f"cat /{version}.cab")).hexdigest()
            refusal = module(image=f"/{version}.cab", sha256=sha256)["refusal"]
            devices = json.loads(run("fwupdmgr get-devices --json"))["Devices"]
            return refusal, next(device["Version"] for device in devices if device["Plugin"] == "test")

        assert "fwupd is not installed" in module(fwupd=True)["fwupd"]["problem"]
        run(FWUPD)
        assert module(fwupd=True)["fwupd"] == {"problem": None, "lowest": "1.2.0", "waiting": False, "failure": None}
        assert install("1.2.3") == (None, "1.2.3")
        assert install("1.2.1") == (None, "1.2.1")
        for (refusal, version), cause in [(install("1.1.0"), "1.2.0"), (install("1.2.3", "ab" * 32), "damaged")]:
            assert cause in refusal
            assert version == "1.2.1"
