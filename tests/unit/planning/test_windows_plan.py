"""One matrix and one list of workloads, planned for Linux and for Windows."""

import platform

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import HostRefusedError, InputError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix import proof
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix.same_state import fingerprint
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations.windows import switches
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning import planner
from ansible_collections.sidelab.fleet.plugins.plugin_utils.settings.parsing import Settings
from support import hosts
from support.project import CHECKOUT
from support.windows import MASK, OVERRIDE
from support.windows_states import raw, running, surveyed


def settings(project=CHECKOUT, **given):
    variables = {f"sidelab_{name}": value for name, value in given.items()}
    return Settings(variables, variables.get, project, system="windows")


def plan(survey=None, **given):
    return planner.make_plan("win", settings(**given), survey or surveyed(), 1, None)


def linux_plan(**given):
    return planner.make_plan("linux", hosts.settings(**given), hosts.survey(), 1, None)


def test_on_off_has_the_same_names_and_each_systems_own_means():
    windows, linux = plan(matrix="on_off").configs, linux_plan(matrix="on_off").configs
    assert [each.name for each in windows] == [each.name for each in linux]
    assert [(each.cmdline, switches.encode(each.windows)[OVERRIDE]) for each in windows] == [
        (None, 0x2000003),
        (None, 0),
    ]
    assert [(each.cmdline, each.windows) for each in linux] == [
        (["mitigations=off"], None),
        (["mitigations=auto"], None),
    ]


def test_what_a_system_lacks_is_left_out_and_named():
    given = {
        "matrix": [
            {"name": "Linux off", "cmdline": "mitigations=off"},
            {"name": "Stock"},
            {"name": "Windows off", "windows": {"meltdown": False}},
            {"name": "SSBD", "per_process": "store_bypass"},
        ],
        "workloads": ["syscall", "redis", {"name": "own", "command": {"windows": "load.exe"}}],
    }
    windows, linux = plan(**given, kernels=["6.1"]), linux_plan(**given)
    assert [each.name for each in (*windows.configs, *windows.workloads)] == ["Stock", "Windows off", "syscall", "own"]
    assert {
        "Windows has no cmdline axis, so 'Linux off' is left out",
        "Windows has no per_process axis, so 'SSBD' is left out",
        "its baseline is 'Stock'",
        "workload 'redis' is skipped: it has no steps for Windows",
    } <= {*windows.notes}
    assert "Linux has no windows axis, so 'Windows off' is left out" in linux.notes
    assert [each.name for each in linux.workloads] == ["syscall", "redis"]
    assert "sidelab_kernels does not apply" in plan(matrix="on_off", kernels=["6.1"]).notes[0]


@pytest.mark.parametrize("preset", ["cyberus", "threat_models", "per_process"])
def test_a_preset_for_linux_alone_refuses_windows_and_names_those_for_both(preset):
    with pytest.raises(HostRefusedError, match=r"Windows has no .* axis.*on_off and attribution"):
        plan(matrix=preset)


@pytest.mark.parametrize(
    ("values", "hardware", "parts"),
    [
        ({}, {}, "KVA shadow; Spectre v2; GDS microcode"),
        ({}, {"server": True, "locks_gds": True}, "KVA shadow; Spectre v2"),
        ({}, {"microcode": 0x84}, "KVA shadow"),
        ({OVERRIDE: 0x802048, MASK: 3}, {}, "KVA shadow; Spectre v2; SSBD; GDS microcode; SMT off"),
        ({OVERRIDE: 0x5000048, MASK: 3}, {"cpu": "zen2"}, "Spectre v2; SSBD"),
        ({OVERRIDE: 3, MASK: 3}, {"cpu": "icelake"}, "Spectre v2; GDS microcode"),
    ],
)
def test_attribution_takes_apart_what_runs_and_each_step_is_proven_and_distinct(values, hardware, parts):
    made, stock = plan(surveyed(raw(values, **hardware)), matrix="attribution"), running(values, **hardware)
    assert made.parts_off["Every part off"] == parts
    states = []
    for config in made.configs:
        state = running(values if config.windows is None else switches.encode(config.windows), "t", **hardware)
        assert proof.prove_boot(config, state, stock, proof.Boot("t", stock["boot_id"])).mismatches == [], config
        states.append(fingerprint(state))
    assert len({*states[1:]}) == len(states) - 1


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"protectors": ["TpmPin", "RecoveryPassword"]}, "BitLocker asks for a PIN"),
        ({"updating": True}, "an update waits for a restart"),
        ({"services": ["WinRM.service"]}, "could not come back without WinRM"),
        ({"leftovers": ["the scheduled task Sidelab"]}, "another run is using it"),
        ({"stock": raw() | {"registry": {OVERRIDE: 3, MASK: 3}}}, "its next boot would differ"),
        ({"stock": raw({OVERRIDE: 3, MASK: 3}) | {"registry": {OVERRIDE: 0, MASK: 3}}}, "its next boot would differ"),
    ],
)
def test_a_host_that_might_not_come_back_as_it_is_is_refused(changes, cause):
    with pytest.raises(HostRefusedError, match=cause):
        plan(surveyed(**changes), matrix="on_off")


def test_the_windows_whose_wsl_runs_the_playbook_is_refused_and_another_controller_takes_it(monkeypatch):
    (computer,) = raw()["computer"]
    monkeypatch.setattr(platform, "release", lambda: "6.6.87.2-microsoft-standard-WSL2")
    monkeypatch.setattr(platform, "node", computer["Name"].lower)
    with pytest.raises(HostRefusedError, match="Use another machine"):
        plan(surveyed(), matrix="on_off")
    monkeypatch.setattr(platform, "node", lambda: "another")
    assert len(plan(surveyed(), matrix="on_off").configs) == 2


def test_paths_and_services_are_those_of_the_hosts_system():
    assert settings(work_dir=r"D:\work", services="MSSQL$SHOP").work_dir == r"D:\work"
    assert settings(services="MSSQL$SHOP").limits.services == ["MSSQL$SHOP.service"]
    with pytest.raises(InputError, match="not an absolute path"):
        hosts.settings(work_dir=r"D:\work").validate()
    with pytest.raises(InputError, match="both read and write"):
        settings(bios_updater={"read": "tool"}).validate()
