import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import machine, noise, state, storage
from support.hosts import write_tree

CPU = "sys/devices/system/cpu"
CLOCKS = "sys/devices/system/clocksource/clocksource0/available_clocksource"
PROLIANT = {"vendor": "HPE", "version": "U30", "release": "2.60"}


def test_the_state_has_every_line_and_every_cpus_microcode(tmp_path):
    files = {
        "proc/cpuinfo": "microcode\t: 0xf0\nflags\t: fpu pti\n\nmicrocode\t: 0xde\n",
        "proc/cmdline": "ro token=abc\n",
        "proc/self/status": "Speculation_Store_Bypass:\tthread mitigated\n",
        **{f"sys/class/dmi/id/bios_{name}": text for name, text in PROLIANT.items()},
        f"{CPU}/online": "0-2,8",
        f"{CPU}/smt/active": "1",
        f"{CPU}/vulnerabilities/from_the_future": "Mitigation: Something\n",
        f"{CPU}/vulnerabilities/unreadable/file": "",
    }
    found = state.running_state(write_tree(tmp_path, files))
    assert found["vulnerabilities"] == {"from_the_future": "Mitigation: Something", "unreadable": None}
    assert found["microcode"] == ["0xde", "0xf0"]
    assert (found["online_cpus"], found["smt_active"], found["flags"]) == (4, True, ["pti"])
    assert (found["cmdline"], found["bios_version"]) == ("ro token=[hidden]", "U30 v2.60")
    assert found["per_process"] == {"store_bypass": "thread mitigated", "indirect_branch": None}


@pytest.mark.parametrize(
    ("vendor", "flags", "clocks", "expected"),
    [
        ("Dell Inc.", "fpu", "tsc", (None, False)),
        ("QEMU", "hypervisor", "kvm-clock tsc", ("KVM", False)),
        ("QEMU", "hypervisor", "tsc hpet", ("QEMU", True)),
        ("QEMU", "fpu", "tsc", ("QEMU", True)),
        ("VMware, Inc.", "hypervisor", "tsc", ("VMware", False)),
    ],
)
def test_virtual_and_emulated_machines_are_told_apart(tmp_path, vendor, flags, clocks, expected):
    files = {"sys/class/dmi/id/sys_vendor": vendor, "proc/cpuinfo": f"flags : {flags}", CLOCKS: clocks}
    found = machine.describe(write_tree(tmp_path, files))
    assert (found["hypervisor"], found["emulated"]) == expected


def test_noise_counters(tmp_path):
    files = {
        "proc/stat": "cpu  1 2 4 8 16 32 64 128 0 0",
        f"{CPU}/cpu0/thermal_throttle/core_throttle_count": "3",
    }
    found = noise.read_counters(write_tree(tmp_path, files))
    assert (found["busy_ticks"], found["steal_ticks"], found["throttle_events"]) == (103, 128, 3)


def test_folders_that_a_boot_empties(tmp_path):
    write_tree(tmp_path, {"proc/self/mountinfo": "1 0 8:1 / / rw - ext4 a rw\n2 1 0:9 / /fast rw - tmpfs b rw"})
    assert [storage.outlasts_a_boot(path, tmp_path) for path in ("/faster", "/fast/x", "/tmp/x")] == [
        True,
        False,
        False,
    ]
