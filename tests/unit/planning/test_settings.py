import datetime
import re

import pytest
import yaml
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import InputError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations import options
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations.catalogue import catalogue
from hypothesis import given
from hypothesis import strategies as st
from support.hosts import settings, write_tree

OPTIONS = [f"{name}={value}".rstrip("=") for name, values in catalogue().options.items() for value in values]


@pytest.mark.parametrize(
    ("typed", "line"),
    [
        ("mds=off, tsx_async_abort=off", "mds=off tsx_async_abort=off"),
        ("mitigations=auto, nosmt", "mitigations=auto,nosmt"),
        ("mitigations=off, nosmt,", "mitigations=off nosmt"),
        ("mds=off ,\n nopti", "mds=off nopti"),
        ("mds=off,\xa0nopti", "mds=off nopti"),
        ("quiet, idle=poll, nosmt", "quiet idle=poll nosmt"),
        (
            "isolcpus=1,2 nosmp psi=1 tsc=reliable spectre-v2=off",
            "isolcpus=1,2 nosmp psi=1 tsc=reliable spectre-v2=off",
        ),
        ("mitigations=auto,nosmt,no_user_kernel", "mitigations=auto,nosmt,no_user_kernel"),
        (["nopti", "mds=off"], "nopti mds=off"),
    ],
)
def test_pasted_options_are_understood(typed, line):
    assert options.parse(typed) == line.split()


@given(st.lists(st.sampled_from(OPTIONS), min_size=1, max_size=4), st.sampled_from([", ", " , ", ",", " ", "; "]))
def test_what_reaches_a_kernel_is_always_a_valid_option(chosen, separator):
    try:
        tokens = options.parse(separator.join(chosen))
    except InputError:
        return
    assert set(tokens) <= set(OPTIONS)


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("matrix: cyberos", "'cyberos' is not a known preset. Did you mean 'cyberus'?"),
        ("matrix: []", "it is empty"),
        ("matrix: [{name: A, cmdlin: nosmt}]", "Did you mean 'cmdline'?"),
        ("matrix: [{name: A}, {name: a}]", "two configs are named 'a'"),
        ("matrix: [{cmdline: nosmt}]", "config 1: it has no name"),
        ("matrix: [{name: off}]", "unquoted off, no or false as a boolean"),
        ("matrix: [{name: 5.10}]", "the number 5.1"),
        ("matrix: [{name: A, cmdline: off}]", "cmdline: YAML read an unquoted off"),
        ("matrix: [{name: A, cmdline: }]", "cmdline: it is empty"),
        ("matrix: [{name: A, mitigations: off}]", 'Write: cmdline: "mitigations=off"'),
        ("matrix: [{name: A, cmdline: {mds: off}}]", '"mds=off"'),
        ("matrix: [{name: A, cmdline: mds=off, nopti}]", "Put the whole cmdline in quotes"),
        ("matrix: [{name: A, cmdline: mds=of}]", "Choose from: mds=off, mds=full"),
        ("matrix: [{name: A, cmdline: mitigations=OFF}]", "Choose from: mitigations=off"),
        ("matrix: [{name: A, cmdline: mitigation=off}]", "Did you mean mitigations=off"),
        ("matrix: [{name: A, cmdline: msd=off}]", "Did you mean mds=off"),
        ("matrix: [{name: A, cmdline: meltdown=off}]", "Did you mean pti=off"),
        ("matrix: [{name: A, cmdline: 'mds=off,nopti'}]", "Write: mds=off nopti"),
        ("matrix: [{name: A, cmdline: 'isolcpus=1, 2'}]", "Write 'isolcpus=1,2'"),
        ("matrix: [{name: A, cmdline: mds=off mds=full}]", "contradict"),
        ("matrix: [{name: A, cmdline: nopti pti=on}]", "contradict"),
        ("matrix: [{name: A, cmdline: init=/bin/bash}]", "waiting at its console"),
        ("matrix: [{name: A, cmdline: sidelab.trial=1}]", "cannot be set"),
        ("matrix: [{name: A, cmdline: 'a=\"b'}]", "not closed"),
        ("matrix: [{name: A, per_process: [ssbd]}]", "Choose from: indirect_branch, store_bypass"),
        ("matrix: [{name: A, expect: {mds: mitigate}}]", "Did you mean 'mitigated'?"),
        ("matrix: [{name: A, expect: {mds: off}}]", "unquoted off"),
        ("round: 3", "Did you mean sidelab_rounds?"),
        ("rounds: 0", "from 1 to 200"),
        ("reboot_ok: maybe", "neither true nor false"),
        ("run: ../up", "cannot name a folder"),
        ("timeout: soon", "not a length of time"),
        ("workloads: [syscal]", "Did you mean 'syscall'?"),
        ("workloads: [{name: syscall, second: 1}]", "Did you mean 'seconds'?"),
        ("workloads: [{name: w, comand: x}]", "Did you mean 'command'?"),
        ("workloads: [{name: w, command: true}]", "unquoted on, yes or true"),
        ("workloads: [{name: w, command: x, files: [gone]}]", "gone does not exist"),
        ("workloads: [{name: w, command: x, metrics: [{name: m, pattern: '(.*)'}]}]", "which way is better"),
        (
            "workloads: [{name: w, command: x, metrics: [{name: m, unit: s, pattern: x}]}]",
            "exactly one group",
        ),
        (
            "workloads: [{name: w, command: x, metrics: [{name: m, unit: s, pattern: (}]}]",
            "not a valid regular",
        ),
    ],
)
def test_bad_settings_name_the_cause_and_the_fix(typed, message):
    with pytest.raises(InputError, match=re.escape(message)):
        settings(**yaml.safe_load(typed)).validate()


def test_values_from_the_command_line_arrive_as_text():
    given = settings(reboot_ok="false", rounds="3", workloads="syscall, compute", matrix="On-Off", negligible="0,5%")
    given.validate()
    assert (given.reboot_ok, given.rounds, given.negligible_pct) == (False, 3, 0.5)
    assert [workload.name for workload in given.workloads] == ["syscall", "compute"]
    assert given.reboots


def test_a_date_can_name_a_run_and_unrelated_variables_are_the_users_own():
    given = settings(run=datetime.date(2030, 1, 2), customer="x")
    given.validate()
    assert given.run == "2030-01-02"


def test_repeats_come_from_the_entry_then_the_run_then_the_workload():
    entries = [{"name": "syscall", "repeats": 9}, "compute", {"name": "own", "command": "x"}]
    assert [w.job.repeats for w in settings(workloads=entries).workloads] == [9, 1, 5]
    assert [w.job.repeats for w in settings(workloads=entries, repeats=2).workloads] == [9, 2, 2]


def test_a_script_in_the_project_goes_with_its_command(tmp_path):
    write_tree(tmp_path, {"load.sh": "true"})
    entries = [{"name": "here", "command": "./load.sh fast"}, {"name": "there", "command": "./other.sh"}]
    here, there = settings(tmp_path, workloads=entries).workloads
    assert (list(here.files), here.job.chdir, here.job.needs["programs"]) == (["load.sh"], None, [])
    assert (there.files, there.job.chdir, there.job.needs["programs"]) == ({}, "~", ["./other.sh"])


def test_the_catalogue_refers_only_to_what_it_defines():
    known = catalogue()
    effects = [effect for values in known.options.values() for effect in values.values()]
    used = {name for e in effects for name in (*e.stops, *e.starts, *e.shows, *e.hides)}
    used |= {name for coupling in known.couplings for name in coupling.members}
    used |= {name for rule in known.attack_vectors for name in rule.stops}
    assert used <= known.vulnerabilities.keys()
    for name, vulnerability in known.vulnerabilities.items():
        assert vulnerability.switch_off is None or options.find_effect(vulnerability.switch_off).stops == [name]
