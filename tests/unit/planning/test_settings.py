import datetime
import re

import pytest
import yaml
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import InputError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations import options
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations.catalogue import catalogue
from ansible_collections.sidelab.fleet.plugins.plugin_utils.settings.parsing import Settings
from hypothesis import given
from hypothesis import strategies as st
from support.errors import raises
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


def test_a_comma_after_an_option_without_a_value_is_refused():
    with raises("comma-separated", "Write: nopti mitigations=auto,nosmt"):
        options.parse("nopti,mitigations=auto,nosmt")


@given(st.lists(st.sampled_from(OPTIONS), min_size=1, max_size=4), st.sampled_from([", ", " , ", ",", " ", "; "]))
def test_what_reaches_a_kernel_is_always_a_valid_option(chosen, separator):
    try:
        tokens = options.parse(separator.join(chosen))
    except InputError:
        return
    # The kernel takes nosmt as a further value of retbleed.
    assert {re.sub(r"^(retbleed=\w+)(,nosmt)+$", r"\1", token) for token in tokens} <= set(OPTIONS)


@pytest.mark.parametrize(
    ("typed", "code", "quoted"),
    [
        ("matrix: cyberos", "unknown-choice", "'cyberus'?"),
        ("matrix: []", "empty", "sidelab_matrix"),
        ("matrix: [{name: A, cmdlin: nosmt}]", "unknown-key", "'cmdline'?"),
        ("matrix: [{name: A}, {name: a}]", "duplicate-name", "'a'"),
        ("matrix: [{cmdline: nosmt}]", "missing-name", "config 1"),
        ("matrix: [{name: off}]", "needs-quotes", "off, no or false"),
        ("matrix: [{name: 5.10}]", "needs-quotes", "5.1"),
        ("matrix: [{name: A, cmdline: off}]", "needs-quotes", "cmdline: "),
        ("matrix: [{name: A, cmdline: }]", "empty-value", "cmdline: "),
        ("matrix: [{name: A, mitigations: off}]", "option-as-key", 'cmdline: "mitigations=off"'),
        ("matrix: [{name: A, cmdline: {mds: off}}]", "not-text", '"mds=off"'),
        ("matrix: [{name: A, cmdline: mds=off, nopti}]", "needs-quotes", "'nopti'"),
        ("matrix: [{name: A, cmdline: mds=of}]", "unknown-value", "mds=off, mds=full"),
        ("matrix: [{name: A, cmdline: mitigations=OFF}]", "unknown-value", "mitigations=off"),
        ("matrix: [{name: A, cmdline: mitigation=off}]", "misspelt-option", "mitigations=off"),
        ("matrix: [{name: A, cmdline: msd=off}]", "misspelt-option", "mds=off"),
        ("matrix: [{name: A, cmdline: meltdown=off}]", "misspelt-option", "pti=off"),
        ("matrix: [{name: A, cmdline: 'mds=off,nopti'}]", "comma-separated", "mds=off nopti"),
        ("matrix: [{name: A, cmdline: 'isolcpus=1, 2'}]", "ambiguous-option", "'isolcpus=1,2'"),
        ("matrix: [{name: A, cmdline: mds=off mds=full}]", "conflicting-options", "'mds=full'"),
        ("matrix: [{name: A, cmdline: nopti pti=on}]", "conflicting-options", "'pti=on'"),
        ("matrix: [{name: A, cmdline: init=/bin/bash}]", "stranding-option", "'init=/bin/bash'"),
        ("matrix: [{name: A, cmdline: sidelab.trial=1}]", "reserved-option", "'sidelab.trial=1'"),
        ("matrix: [{name: A, cmdline: 'a=\"b'}]", "unclosed-quote", "cmdline: "),
        ("matrix: [{name: A, per_process: [ssbd]}]", "unknown-choice", "indirect_branch, store_bypass"),
        ("matrix: [{name: A, expect: {mds: mitigate}}]", "unknown-choice", "'mitigated'?"),
        ("matrix: [{name: A, expect: {mds: off}}]", "needs-quotes", "expect: mds"),
        ("round: 3", "unknown-setting", "sidelab_rounds?"),
        ("rounds: 0", "not-an-integer", "1 to 200"),
        ("reboot_ok: maybe", "not-a-boolean", "'maybe'"),
        ("run: ../up", "bad-name", "'../up'"),
        ("timeout: soon", "not-a-duration", "'soon'"),
        ("workloads: [syscal]", "unknown-choice", "'syscall'?"),
        ("workloads: [{name: syscall, second: 1}]", "unknown-key", "'seconds'?"),
        ("workloads: [{name: w, comand: x}]", "unknown-key", "'command'?"),
        ("workloads: [{name: w, command: true}]", "needs-quotes", "on, yes or true"),
        ("workloads: [{name: w, command: x, files: [gone]}]", "missing-file", "gone"),
        ("workloads: [{name: w, command: x, metrics: [{name: m, pattern: '(.*)'}]}]", "no-direction", "better: lower"),
        (
            "workloads: [{name: w, command: x, metrics: [{name: m, unit: s, pattern: x}]}]",
            "pattern-groups",
            "pattern: ",
        ),
        (
            "workloads: [{name: w, command: x, metrics: [{name: m, unit: s, pattern: (}]}]",
            "invalid-pattern",
            "pattern: ",
        ),
        ("since: gone", "unknown-run", "sidelab_since: 'gone'"),
        ("negligible: 100%", "out-of-range", "sidelab_negligible: '100%'"),
        ("work_dir: tmp", "relative-path", "sidelab_work_dir: 'tmp'"),
        ("package_files: gone", "no-packages", "sidelab_package_files"),
        ("{precision: 1%, rounds: 2}", "rounds-conflict", "sidelab_rounds"),
        ("{services: a, keep_services: a}", "services-conflict", "sidelab_keep_services: 'a'"),
    ],
)
def test_bad_settings_name_the_cause_and_the_fix(typed, code, quoted):
    with raises(code, quoted):
        settings(**yaml.safe_load(typed)).validate()


def test_a_setting_is_looked_up_once_and_only_when_it_is_read(tmp_path):
    looked_up = []
    given = Settings(["sidelab_rounds", "sidelab_seed"], lambda name: looked_up.append(name) or "3", tmp_path)
    assert (given.rounds, given.rounds, given.max_rounds) == (3, 3, 30)
    assert looked_up == ["sidelab_rounds"]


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
