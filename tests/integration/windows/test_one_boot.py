"""The real PowerShell that sets the registry for one boot, and brings the host back."""

import re
import shutil

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run import rebooting
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.windows import script
from support.windows import KERNEL, MASK, MEMORY, OVERRIDE, SERVICES

OFF = {OVERRIDE: 3, MASK: 3}


def lock(name="ours", lease_s=600):
    holder = {"id": name, "run": name, "host": "win", "reboots": True}
    return {"path": rf"C:\Program Files\Sidelab\/sidelab-lock-{name}.json", "holder": holder, "lease_s": lease_s}


@pytest.mark.parametrize(
    "values",
    [
        {OVERRIDE: ("ExpandString", "%USERNAME%")},
        pytest.param({OVERRIDE: 72, MASK: -1}, marks=pytest.mark.slow),
        pytest.param({OVERRIDE: ("Binary", [72]), MASK: ("QWord", 2**40)}, marks=pytest.mark.slow),
        pytest.param({OVERRIDE: ("MultiString", ["3"]), MASK: ("String", "")}, marks=pytest.mark.slow),
    ],
)
def test_a_config_lasts_one_boot_and_the_originals_return_without_the_controller(install, values):
    machine = install(values=values)
    found = machine.footprint()
    machine.call("boot_entry", trial="t1", values=OFF | {"DisableTsx": 1}, hold=["W3SVC"])
    assert (machine.get(MEMORY, OVERRIDE), machine.get(KERNEL, "DisableTsx")) == (3, 1)
    machine.boot()
    machine.wait_until(lambda: not machine.processes())
    assert machine.footprint() == found
    assert machine.load("kernel/services")["W3SVC"] == "Stopped"
    state = machine.call("running_state")["state"]
    assert state["cmdline"].endswith("DisableTsx=1 sidelab.trial=t1")
    assert state["vulnerabilities"]["meltdown"].startswith("Vulnerable")
    machine.boot()
    assert machine.load("kernel/services")["W3SVC"] == "Running"


def test_a_host_whose_lock_runs_out_restarts_into_stock(machine):
    ours = lock(lease_s=2)
    machine.call("lock", state="taken", lock=ours, busy_s=600)
    found = machine.footprint()
    machine.call("boot_entry", trial="t1", values=OFF, lock=ours)
    machine.boot()
    machine.wait_until((machine.folder / "restarting").exists)
    assert machine.footprint() == found


@pytest.mark.slow
def test_a_lock_that_is_renewed_keeps_the_trials_boot(machine):
    ours = lock(lease_s=5)
    machine.call("lock", state="taken", lock=ours, busy_s=600)
    machine.call("boot_entry", trial="t1", values=OFF, lock=ours)
    machine.call("lock", state="renewed", lock=ours, busy_s=600)
    machine.boot()
    with pytest.raises(AssertionError):
        machine.wait_until((machine.folder / "restarting").exists, 15)
    machine.call("lock", state="absent", lock=ours)
    machine.wait_until((machine.folder / "restarting").exists)


@pytest.mark.slow
def test_values_that_are_never_booted_are_taken_back_without_a_restart(machine):
    ours = lock(lease_s=2)
    machine.call("lock", state="taken", lock=ours, busy_s=600)
    found = machine.footprint()
    machine.call("boot_entry", trial="t1", values=OFF, lock=ours)
    machine.wait_until(lambda: not machine.processes())
    assert machine.footprint() == found
    assert not (machine.folder / "restarting").exists()


@pytest.mark.slow
def test_restoring_works_where_the_task_never_ran_and_can_be_repeated(machine):
    found = machine.footprint()
    machine.call("boot_entry", trial="t1", values=OFF)
    machine.call("boot_entry", trial="t2", values={OVERRIDE: 8, MASK: 3})
    machine.boot(tasks=False)
    assert machine.call("survey")["survey"]["boot"]["touched"]
    results = [machine.call("boot_entry", state="absent") for _ in range(2)]
    assert [(each["changed"], each["in_trial_boot"]) for each in results] == [(True, True), (False, True)]
    assert machine.footprint() == found


@pytest.mark.slow
def test_a_write_that_is_denied_leaves_the_rest_as_it_was(machine):
    (machine.key(rf"{SERVICES}\W3SVC") / ".denied").touch()
    found = machine.footprint()
    assert machine.call("boot_entry", trial="t1", values=OFF, hold=["W3SVC"])["failed"]
    assert machine.footprint() == found


@pytest.mark.slow
def test_nothing_is_set_where_the_start_up_task_could_not_run(machine):
    machine.set(r"SOFTWARE\Policies\Microsoft\Windows\PowerShell", "ExecutionPolicy", "String", "AllSigned")
    assert "Group Policy forbids" in machine.call("boot_entry", values=OFF)["msg"]
    shutil.rmtree(machine.key(r"SOFTWARE\Policies"))
    (machine.folder / "kernel/not-an-administrator").touch()
    assert "not an administrator" in machine.call("boot_entry", values=OFF)["msg"]
    assert machine.get(MEMORY, OVERRIDE) is None


@pytest.mark.slow
def test_one_run_at_a_time(machine):
    assert machine.call("lock", state="taken", lock=lock())["in_the_way"] == []
    (other,) = machine.call("lock", state="taken", lock=lock("theirs"))["in_the_way"]
    assert (other["holder"], other["left_s"] > 500) == (lock()["holder"], True)
    assert machine.call("lock", state="taken", lock=lock("theirs"), dead=["ours"])["in_the_way"] == []
    assert machine.call("boot_entry", values=OFF, lock=lock())["lock_lost"]
    assert machine.get(MEMORY, OVERRIDE) is None


def test_setting_the_clock_makes_no_new_boot(machine):
    first = machine.run("-Command", script.read_boot_id())
    machine.correct_clock(-36 * 10**9)
    over_ssh = script.translate_command(rebooting.READ_BOOT_ID, over_ssh=True)
    assert machine.run(*over_ssh.split()[-2:])[:2] == first[:2]
    machine.boot()
    assert machine.run("-Command", script.read_boot_id())[1] not in (first[1], b"")
    assert len(over_ssh) < 8191


def test_the_code_has_no_syntax_that_windows_powershell_lacks(machine):
    newer = (
        "QuestionMark",
        "QuestionQuestion",
        "QuestionQuestionEquals",
        "QuestionDot",
        "QuestionLBracket",
        "AndAnd",
        "OrOr",
    )
    command = (
        "$tokens = $errors = $null; $text = [Console]::In.ReadToEnd(); "
        "$null = [Management.Automation.Language.Parser]::ParseInput($text, [ref]$tokens, [ref]$errors); "
        "$errors.Message; $tokens.Kind | Sort-Object -Unique"
    )
    code = script.build_arguments("", None)["script"]
    kinds = machine.run("-Command", command, stdin=code.encode("ascii"))[1].decode().splitlines()
    assert "Function" in kinds
    assert [kind for kind in kinds if kind in newer or " " in kind] == []
    assert not re.search(r"-AsHashtable|-Parallel|-AsByteStream|\$IsWindows|ArgumentList\.Add", code)
