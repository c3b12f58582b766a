"""From what perf prints to the functions that gained time."""

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.runner import stacks
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations import mechanisms
from hypothesis import given
from hypothesis import strategies as st
from support import hosts
from support.counted import CALL, add_profiles, explain_inputs, write_counted

PROCESSES = stacks.Processes(runner=10, own=[11], background=[12])
SCRIPT = """\
init     0 PERF_RECORD_FORK(10:10):(9:9)
init     0 PERF_RECORD_FORK(11:11):(10:10)
init     0 PERF_RECORD_FORK(12:12):(10:10)
python3    10 PERF_RECORD_FORK(20:20):(10:10)
my app    20        500 cycles:
\tffffffff81000010 do_syscall_64 ([kernel.kallsyms])
\t           d54f7 std::vector<int>::at(long) const (/opt/app (deleted))
\t    7f0b0765b000 [unknown] ([unknown])
\t            1234 noise (/usr/lib/libc.so.6)
 ABI:2    CX:0x7f0b070f34f7
my app    20        300 cycles:
\t           d54f7 getppid (/usr/lib/libc.so.6)
 ABI:2    CX:0x7f0b070f34f7
java    11        200 cycles:
\t    7f68bc7c9541 [unknown] (/tmp/perf-11.map)

python3    10          7 cycles:
\t              10 reader (/usr/bin/python3)

load    12          7 cycles:
\t              10 spin (/usr/bin/load)

swapper     0          7 cycles:
\tffffffff81000020 default_idle ([kernel.kallsyms])

cron     5 PERF_RECORD_FORK(20:20):(5:5)
backup    20          9 cycles:
\t              10 [unknown] (/usr/bin/backup)
"""


def test_only_the_workloads_samples_are_folded():
    assert stacks.fold(SCRIPT.splitlines(), PROCESSES, False, str) == {
        "event": "cycles",
        "samples": 3,
        "stacks": {
            "my app;std::vector<int>::at(long) const;do_syscall_64_[k]": 500,
            "my app;getppid;[return from a system call]_[k]": 300,
            "java;[generated code]": 200,
        },
    }
    assert stacks.fold(SCRIPT.splitlines(), PROCESSES, True, str)["other_stacks"]["backup;[backup]"] == 9


@given(st.lists(st.sampled_from(SCRIPT.splitlines()) | st.text() | st.text().map("\t 10 {}".format)))
def test_any_text_gives_a_profile_of_short_names(lines):
    profile = stacks.fold(lines, PROCESSES, True, str)
    assert profile["samples"] >= len(profile["stacks"])
    assert all(len(name) <= stacks.MAX_NAME for stack in profile["stacks"] for name in stack.split(";"))


def test_a_large_profile_is_cut_down_and_keeps_its_weight(monkeypatch):
    monkeypatch.setattr(stacks, "MAX_STACKS", 5)
    lines = [line for n in range(99) for line in ("app 11 3 cycles:", *(f"\t 10 f{n}_{d} (/a)" for d in range(90)), "")]
    folded = stacks.fold(lines, PROCESSES, False, str)["stacks"]
    assert (len(folded), sum(folded.values())) == (11, 297)
    assert max(stack.count(";") for stack in folded) == stacks.MAX_DEPTH + 1


def profiles_of(run):
    return explain_inputs(run)["profiles"]


def test_gains_are_for_the_same_work_and_name_what_the_config_adds(tmp_path):
    off = {"make;compile": 8000, CALL: 1990, "make;rare": 10}
    stock = {"make;compile": 8000, CALL: 2690, "make;rare": 14, f"{CALL};__x86_indirect_thunk_rax_[k]": 296}
    (found,) = profiles_of(add_profiles(write_counted(tmp_path / "run"), off, stock)).data
    assert [(each["function"], round(each["gain_pct"]), each["mitigations"]) for each in found["functions"]] == [
        ("do_syscall_64", 7, ("PTI", "IBRS", "buffer clearing")),
        ("__x86_indirect_thunk_rax", 3, ("retpolines",)),
    ]
    assert "70% is in the kernel's entry and exit path, where this config adds PTI" in found["sentence"]


def test_a_program_without_symbols_is_called_that(tmp_path):
    (found,) = profiles_of(add_profiles(write_counted(tmp_path / "run"), {"ws;[ws]": 9000}, {"ws;[ws]": 9000})).data
    assert found["sentence"].endswith("most in ws (no function names).")


def test_without_the_kernel_the_shares_are_of_user_time(tmp_path):
    run = add_profiles(write_counted(tmp_path / "run"), {"make;a": 9000}, {"make;a": 9000}, event="cpu-clock:u")
    section = profiles_of(run)
    assert section.data[0]["functions"] == []
    assert "not allowed to see the kernel" in section.tables[0].notes[-1]


@pytest.mark.parametrize("content", ['{"failure": "perf failed"}', "[1", "[]", '{"samples": 0, "stacks": {}}'])
def test_a_failed_or_damaged_profile_costs_only_its_own_table(tmp_path, content):
    run = add_profiles(write_counted(tmp_path / "run"), {"make;a": 9}, {"make;a": 9})
    (run / "hosts/db1/profiles/r001-c02/build.json").write_text(content)
    section = profiles_of(run)
    assert (section.data, len(section.notes)) == ([], 1)


@pytest.mark.parametrize(
    ("lines", "per_process", "symbol", "named"),
    [
        ({"meltdown": "Mitigation: PTI"}, {}, "entry_SYSCALL_64_after_hwframe", ("PTI",)),
        ({"mds": hosts.CLEARING}, {}, "entry_SYSRETQ_unsafe_stack", ("buffer clearing",)),
        ({}, {"indirect_branch": "conditional disabled"}, "finish_task_switch.isra.0", ("IBPB",)),
        ({}, {"indirect_branch": "conditional disabled"}, "do_syscall_64", ()),
        ({}, {}, "srso_alias_safe_ret", ("SRSO's safe return",)),
    ],
)
def test_a_shared_path_is_put_down_only_to_what_differs_from_the_baseline(lines, per_process, symbol, named):
    state = hosts.state(lines=hosts.UNMITIGATED | lines, per_process=hosts.UNRESTRICTED | per_process)
    added = mechanisms.list_added(state, hosts.state(lines=hosts.UNMITIGATED))
    assert mechanisms.place_symbol(symbol, added).mitigations == named
    assert mechanisms.place_symbol("vfs_read", added) is None
