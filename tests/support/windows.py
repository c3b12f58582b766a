"""A stand-in for a Windows machine: a folder, PowerShell 7, and a kernel that reads the registry as it starts."""

import base64
import contextlib
import gzip
import json
import os
import shlex
import shutil
import signal
import struct
import subprocess
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

import ansible
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.windows import operations, script

from lab.bmc.firmware import Chip
from support.project import CHECKOUT
from support.windows_kernel import words

CODE = CHECKOUT / "tests/integration/windows/stand_in"
BASIC = Path(ansible.__file__).with_name("module_utils") / "csharp/Ansible.Basic.cs"
MODULE = BASIC.parents[3] / "ansible_collections/ansible/windows/plugins/modules/win_powershell.ps1"
COMPILED = Path.home() / ".cache/sidelab/powershell"
MEMORY = r"SYSTEM\CurrentControlSet\Control\Session Manager\Memory Management"
KERNEL = r"SYSTEM\CurrentControlSet\Control\Session Manager\Kernel"
SERVICES = r"SYSTEM\CurrentControlSet\Services"
CPUS = r"HARDWARE\DESCRIPTION\System\CentralProcessor"
OVERRIDE, MASK = "FeatureSettingsOverride", "FeatureSettingsOverrideMask"
UUID = "4c4c4544-0042-3510-8052-b4c04f564432"
QUICK = {"reboot_ok": True, "settle": 0, "reboot_timeout": 60, "work_dir": None, "warmup": 0, "repeats": 1}
# What Ansible needs to find the stand-in's connection plugin, and the plugin to find this file.
CONNECTION_ENVIRONMENT = {
    "ANSIBLE_CONNECTION_PLUGINS": str(CODE.with_name("connection_plugins")),
    "PYTHONPATH": f"{CHECKOUT}:{CHECKOUT}/tests:{CHECKOUT}/collections",
}


def pwsh():
    found = CHECKOUT / ".venv/powershell/bin/pwsh"
    found = os.environ.get("PWSH") or (found if found.exists() else shutil.which("pwsh"))
    assert found, "PowerShell 7 is missing. Run: make dev"
    return str(found)


def module_arguments(value):
    """Wherever this version of Ansible has put them."""
    if isinstance(value, str) and value.startswith("H4sI"):
        value = gzip.decompress(base64.b64decode(value)).decode()
    if isinstance(value, str) and value.startswith("{"):
        with contextlib.suppress(ValueError):
            value = json.loads(value)
    if isinstance(value, dict) and "_ansible_module_name" in value:
        return value
    parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return next(filter(None, map(module_arguments, parts)), None)


class Windows:
    def __init__(self, folder):
        self.folder = Path(folder)

    @classmethod
    def install(cls, folder, cpu="skylake", server=False, bios="A14", microcode=0xF0, values=None, **more):
        machine = cls(folder)
        for name in (
            "tasks",
            "lib",
            "temp",
            "Program Files",
            "Users/ann/AppData",
            "Windows/System32/WindowsPowerShell/v1.0",
        ):
            (machine.folder / name).mkdir(parents=True)
        (machine.folder / "Windows/System32/WindowsPowerShell/v1.0/powershell.exe").symlink_to(CODE / "powershell.exe")
        subprocess.run(
            ["gcc", "-shared", "-fPIC", "-o", machine.folder / "lib/ntdll.dll", CODE / "windows.c"], check=True
        )
        for name in ("kernel32.dll", "Kernel32.dll", "shell32.dll"):
            (machine.folder / "lib" / name).symlink_to("ntdll.dll")
        hardware = {"cpu": cpu, "server": server, "bios": bios, "microcode": microcode, "boots": 0}
        machine.store("hardware", hardware | more)
        machine.store("policy", {})
        machine.set(MEMORY, "PagingFiles", "MultiString", [r"?:\pagefile.sys"])
        machine.set(KERNEL, "ObUnsecureGlobalNames", "MultiString", [])
        machine.set(r"SOFTWARE\Microsoft\Windows NT\CurrentVersion", "CurrentBuildNumber", "String", "20348")
        machine.set(r"SOFTWARE\Microsoft\Windows NT\CurrentVersion", "UBR", "DWord", 2700)
        for service, start in (("wuauserv", 3), ("W3SVC", 2)):
            machine.set(rf"{SERVICES}\{service}", "Start", "DWord", start)
            machine.set(rf"{SERVICES}\{service}", "Type", "DWord", 0x20)
        for name, value in (values or {}).items():
            machine.set(MEMORY, name, *(value if isinstance(value, tuple) else ("DWord", value)))
        machine.boot()
        return machine

    def load(self, name):
        return json.loads((self.folder / f"{name}.json").read_text())

    def store(self, name, content):
        (self.folder / f"{name}.json").write_text(json.dumps(content))

    def key(self, path):
        return self.folder / "registry" / path.replace("\\", "/")

    def set(self, path, name, kind, data):
        self.key(path).mkdir(parents=True, exist_ok=True)
        (self.key(path) / name).write_text(json.dumps([kind, data]))

    def get(self, path, name):
        file = self.key(path) / name
        return json.loads(file.read_text())[1] if file.exists() else None

    def footprint(self):
        """All that outlasts a boot."""
        values = (
            path for path in self.key("").rglob("*") if path.is_file() and not (path.parent / ".volatile").exists()
        )
        places = ("tasks", "temp", "Program Files", "Users/ann/AppData")
        return {
            **{str(path.relative_to(self.folder)): json.loads(path.read_text() or "0") for path in values},
            **{
                str(path.relative_to(self.folder)): None
                for place in places
                for path in (self.folder / place).rglob("*")
            },
        }

    def boot(self, tasks=True):
        self.power_off()
        (self.folder / "restarting").unlink(missing_ok=True)
        for mark in list(self.key("").rglob(".volatile")):
            shutil.rmtree(mark.parent)
        # As an agent does that writes its values back before every shutdown.
        for name, value in self.load("policy").items():
            self.set(MEMORY, name, "DWord", value)
        hardware = self._start_firmware()
        self._start_kernel(hardware)
        for task in (self.folder / "tasks").glob("*.xml") if tasks else ():
            found = ElementTree.parse(task)
            if found.find(".//{*}BootTrigger") is not None:
                line = f'"{found.findtext(".//{*}Command")}" {found.findtext(".//{*}Arguments")}'
                subprocess.run([CODE / "detach", line], env=self.environment(), capture_output=True, check=True)

    def _start_firmware(self):
        hardware = self.load("hardware")
        staged = hardware.pop("staged", {})
        if (self.folder / "host.hardware.json").exists():
            # The lab's BMC has been fitted.
            Chip("host", self.folder).post()
            board = self.load("host.hardware")
            hardware["uuid"] = board["uuid"]
            staged = {"bios": board["bios_version"]} if board["bios_version"] != hardware["bios"] else {}
        if (self.folder / "bitlocker.json").exists():
            volume = self.load("bitlocker")
            if "bios" in staged and not volume["suspended_for"]:
                (self.folder / "asks for the recovery key").touch()
            self.store("bitlocker", volume | {"suspended_for": max(0, volume["suspended_for"] - 1)})
        hardware |= {**staged, "boots": hardware["boots"] + 1}
        self.store("hardware", hardware)
        return hardware

    def _start_kernel(self, hardware):
        kernel = self.folder / "kernel"
        shutil.rmtree(kernel, ignore_errors=True)
        kernel.mkdir()
        switches = [self.get(MEMORY, OVERRIDE), self.get(MEMORY, MASK), self.get(KERNEL, "DisableTsx")]
        control, control2, shadow, smt = words(hardware, *(value if type(value) is int else 0 for value in switches))
        (kernel / "201").write_bytes(struct.pack("<II", control, control2))
        (kernel / "196").write_bytes(struct.pack("<I", shadow))
        (kernel / "groups").write_bytes(bytes(hardware.get("groups", [min(64, len(os.sched_getaffinity(0)))])))
        for name, number in zip(("Major", "Minor"), hardware.get("bios_release", ()), strict=False):
            self.set(r"HARDWARE\DESCRIPTION\System\BIOS", f"Bios{name}Release", "DWord", number)
        self.correct_clock(0)
        amd = hardware["cpu"] == "zen2"
        for cpu in range(2):
            revision = struct.pack("<II", *[hardware["microcode"], 0][:: 1 if amd else -1])
            self.set(rf"{CPUS}\{cpu}", "Update Revision", "Binary", list(revision))
            self.set(rf"{CPUS}\{cpu}", "Identifier", "String", f"Family {23 if amd else 6} Model 94 Stepping 3")
        processor = {"Name": f"Stand-in {hardware['cpu']}", "Manufacturer": "AuthenticAMD" if amd else "GenuineIntel"}
        classes = {
            "Processor": processor | {"NumberOfCores": 4, "NumberOfLogicalProcessors": 8 if smt else 4},
            "ComputerSystem": {
                "Name": "STANDIN",
                "Manufacturer": "Example",
                "Model": "Box",
                "TotalPhysicalMemory": 2**34,
            },
            "BIOS": {"Manufacturer": hardware.get("bios_vendor", "Example"), "SMBIOSBIOSVersion": hardware["bios"]},
            "OperatingSystem": {"Caption": f"Stand-in Windows {'Server' if hardware['server'] else 'client'}"},
            "ComputerSystemProduct": {"UUID": hardware.get("uuid", UUID).upper(), "IdentifyingNumber": "B5R4VD2"},
        }
        self.store("kernel/wmi", {f"Win32_{name}": [row] for name, row in classes.items()})
        starts = {key.name: self.get(rf"{SERVICES}\{key.name}", "Start") for key in self.key(SERVICES).iterdir()}
        self.store("kernel/services", {name: "Running" if start == 2 else "Stopped" for name, start in starts.items()})

    def correct_clock(self, ticks):
        """Windows moves the time of its boot along, and keeps the sum of such moves."""
        booted = 134_000_000_000_000_000 + self.load("hardware")["boots"] * 10**9
        (self.folder / "kernel/3").write_bytes(struct.pack("<qqqiiqq", booted + ticks, 0, 0, 0, 0, ticks, 0))

    def processes(self):
        mark, found = f"STAND_IN={self.folder}".encode(), []
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if mark in (process / "environ").read_bytes().split(b"\0"):
                    found.append(int(process.name))
        return found

    def power_off(self):
        while running := self.processes():
            for process in running:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(process, signal.SIGKILL)
            time.sleep(0.02)

    def environment(self):
        return {
            "STAND_IN": str(self.folder),
            "STAND_IN_CODE": str(CODE),
            "STAND_IN_PWSH": pwsh(),
            "PATH": f"{self.folder}/bin:{CODE}/bin:/usr/bin:/bin",
            "LD_LIBRARY_PATH": f"{self.folder}/lib:{Path(pwsh()).parents[1]}/lib",
            "HOME": str(self.folder / "Users/ann"),
            "TMPDIR": str(self.folder / "temp"),
            "SystemRoot": str(self.folder / "Windows"),
            "ProgramFiles": str(self.folder / "Program Files"),
            "USERPROFILE": str(self.folder / "Users/ann"),
            "LOCALAPPDATA": str(self.folder / "Users/ann/AppData"),
            "USERNAME": "ann",
            "PROCESSOR_ARCHITECTURE": "AMD64",
            # No traffic, no sockets in the temporary folder, and a quicker start.
            "POWERSHELL_TELEMETRY_OPTOUT": "1",
            "POWERSHELL_UPDATECHECK": "Off",
            "POWERSHELL_DIAGNOSTICS_OPTOUT": "1",
            "DOTNET_EnableDiagnostics": "0",
            "DOTNET_TieredPGO": "0",
            "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
        }

    def start(self, *arguments):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        command = [pwsh(), "-NoProfile", "-NonInteractive", *arguments]
        return subprocess.Popen(command, env=self.environment(), cwd=self.folder, start_new_session=True, **pipes)

    def run(self, *arguments, stdin=b"", timeout=300):
        """As over WinRM, whatever the command has started ends with it."""
        with self.start(*arguments) as process:
            try:
                output = process.communicate(stdin, timeout)
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
        return process.returncode, *output

    def win_powershell(self, arguments, timeout=300):
        runner = ("-File", CODE / "WinPowerShell.ps1", MODULE, BASIC, COMPILED)
        return self.run(*runner, stdin=json.dumps(arguments).encode(), timeout=timeout)

    def answer(self, command, stdin):
        """One of Ansible's commands. None if the connection fails."""
        if (self.folder / "restarting").exists():
            return self.boot()
        if stdin and (arguments := module_arguments(stdin.decode().split("\n"))):
            assert arguments["_ansible_module_name"].endswith("win_powershell")
            if self.load("hardware").get("whole_wrapper"):
                return self._run_wrapper(command, stdin)
            return self.win_powershell(arguments)
        if stdin:
            # All else that Ansible asks for in this way is a temporary folder.
            return 0, tempfile.mkdtemp(prefix="ansible-tmp-", dir=self.folder / "temp").encode(), b""
        return self.run(*(shlex.split(command)[-2:] if "-EncodedCommand" in command else ("-Command", command)))

    def _run_wrapper(self, command, stdin):
        """Run exactly what Ansible has sent."""
        bootstrap = base64.b64decode(shlex.split(command)[-1]).decode("utf-16-le")
        prepared = f". '{CODE}/Runspaces.ps1'\n{bootstrap}"
        return self.run("-EncodedCommand", base64.b64encode(prepared.encode("utf-16-le")).decode(), stdin=stdin)

    def call(self, operation, dry_run=False, tools=None, timeout=300, **args):
        """What RemoteAction.call does, without Ansible."""
        call = operations.prepare(operation, args, dry_run, tools)
        status, output, errors = self.win_powershell(script.build_arguments(call.request, call.secrets), timeout)
        assert (status, errors) == (0, b""), errors.decode() or output.decode()
        result = json.loads(output)
        assert not result["failed"], result["error"]
        return call.reply(result["result"])

    def wait_until(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            log = self.folder / "detached.log"
            assert time.monotonic() < deadline, log.read_text() if log.exists() else "nothing was started"
            time.sleep(0.05)

    def inventory(self, services="W3SVC"):
        return {
            "ansible_connection": "windows_stand_in",
            "stand_in_folder": str(self.folder),
            "sidelab_services": services,
        }
