import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils import cmdline, cmdline_masking, sysfs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.cmdline.command_line import (
    hide_in_message,
    hide_in_state,
)
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.config import Bios, Config, Microcode
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix.config_parsing import parse_config
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix.proof import Proof, prove_stock, prove_trial
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix.same_state import fingerprint
from support.hosts import CLEARING, MITIGATED, UNMITIGATED, UNRESTRICTED, state, survey

NO_SMT = {"smt_active": False, "smt_control": "off", "online_cpus": 4}
ATTEMPTED = "Vulnerable: Clear CPU buffers attempted, no microcode; SMT vulnerable"
UNAFFECTED = dict.fromkeys(MITIGATED, "Not affected")
VERW = ("mds", "tsx_async_abort", "mmio_stale_data")


def booted(options, lines=None, **changes):
    return state(f"{options} sidelab.trial=t1", lines, **{"boot_id": "new-boot", **changes})


def prove(before, after=None, stock=None, **config):
    trial = {"before": before, "after": after or before, "token": "t1", "armed_in_boot": "stock-boot"}
    return prove_trial(parse_config({"name": "A", **config}), {**trial, "rebooted": True}, stock or state())


@pytest.mark.parametrize(
    ("options", "lines", "changes"),
    [
        ("mitigations=off", UNMITIGATED, {}),
        ("mitigations=auto", MITIGATED, {}),
        ("nosmt", MITIGATED, NO_SMT),
        ("mitigations=auto,nosmt", MITIGATED, NO_SMT),
        (
            "mds=off tsx_async_abort=off mmio_stale_data=off",
            MITIGATED | dict.fromkeys(VERW, "Vulnerable"),
            {},
        ),
        ("tsx_async_abort=off", MITIGATED | {"tsx_async_abort": "Mitigation: TSX disabled"}, {}),
        ("mds=full tsa=off", UNAFFECTED, {}),
        ("mitigations=off mds=full", UNMITIGATED | dict.fromkeys(VERW, CLEARING), {}),
        ("pti=on", UNAFFECTED, {"flags": ["pti"]}),
    ],
)
def test_options_that_did_what_they_say_pass(options, lines, changes):
    assert prove(booted(options, lines, **changes), cmdline=options) == Proof([], [])


@pytest.mark.parametrize(
    ("options", "lines", "changes", "cause"),
    [
        ("mitigations=off", UNMITIGATED | {"mds": CLEARING}, {}, "mitigations=off did not take effect: mds"),
        (
            "mds=off",
            MITIGATED,
            {},
            "shares clearing CPU buffers (VERW) with tsx_async_abort, mmio_stale_data",
        ),
        ("mds=off", UNAFFECTED | {"mds": ATTEMPTED}, {}, "mds=off did not take effect"),
        ("mds=off", UNAFFECTED | {"mds": None}, {}, "mds could not be read"),
        ("mitigations=off mds=full", UNMITIGATED, {}, "mds=full did not take effect"),
        ("mitigations=auto", UNMITIGATED, {}, "mitigations=auto did not take effect: meltdown"),
        ("mitigations=auto,no_user_kernel", MITIGATED, {"kernel": "6.17"}, "did not take effect: meltdown"),
        ("spectre_v2=retpoline", MITIGATED, {}, "spectre_v2=retpoline did not take effect"),
        ("spec_store_bypass_disable=on", MITIGATED, {}, "via prctl"),
        ("tsa=on", MITIGATED, {}, "this kernel does not know tsa"),
        ("new_flaw=off", MITIGATED | {"new_flaw": "Mitigation: X"}, {}, "new_flaw=off did not take effect"),
        ("pti=on", UNAFFECTED, {}, "the CPU flag pti is absent"),
        ("nosmt", MITIGATED, {}, "nosmt did not turn SMT off"),
        ("nosmt", MITIGATED, {"smt_active": False}, "yet 8 CPUs are online"),
        ("mitigations=auto,nosmt", MITIGATED, {}, "did not turn SMT off"),
        ("mitigations=auto", MITIGATED, NO_SMT, "4 CPUs are online with SMT off"),
        ("mitigations=auto", MITIGATED, {"kernel": "6.9"}, "the kernel differs from the survey"),
        ("mitigations=auto", MITIGATED, {"microcode": ["0xf4"]}, "'0xf0' became '0xf4'"),
        ("mitigations=auto", {}, {}, "no vulnerability lines"),
        ("mitigations=auto", MITIGATED, {"boot_id": "stock-boot"}, "did not reboot"),
    ],
)
def test_an_option_that_is_on_the_line_but_did_not_work_is_caught(options, lines, changes, cause):
    assert cause in "; ".join(prove(booted(options, lines, **changes), cmdline=options).mismatches)


@pytest.mark.parametrize(
    ("options", "lines", "caveat"),
    [
        ("mds=full", MITIGATED | {"mds": ATTEMPTED}, "runs but does not protect"),
        ("retbleed=off", MITIGATED | {"retbleed": "Mitigation: Enhanced IBRS"}, "cannot turn this mitigation off"),
        ("mitigations=off", UNMITIGATED | {"l1tf": MITIGATED["l1tf"]}, "leaves one mitigation on: l1tf"),
        ("mitigations=auto,nosmt", UNAFFECTED, "leaves SMT on"),
        (
            "mitigations=off",
            UNMITIGATED | {"new_flaw": "Mitigation: X"},
            "leaves one mitigation on: new_flaw",
        ),
        (
            "mitigations=off",
            UNMITIGATED | {"gather_data_sampling": "Mitigation: Microcode (locked)"},
            "locked",
        ),
    ],
)
def test_what_no_option_can_change_is_a_caveat(options, lines, caveat):
    proof = prove(booted(options, lines), cmdline=options)
    assert proof.mismatches == []
    assert caveat in proof.caveats[0]


def test_a_host_that_booted_its_default_is_told_by_its_missing_tokens():
    (mismatch,) = prove(state(boot_id="new-boot"), cmdline="mitigations=off").mismatches
    assert mismatch.endswith("lacks mitigations=off sidelab.trial=t1")


def test_a_mitigation_option_from_the_stock_line_must_not_leak():
    stock = state("mitigations=off", UNMITIGATED)
    leaked = prove(booted("mitigations=off nosmt", UNMITIGATED, **NO_SMT), stock=stock, cmdline="nosmt")
    assert leaked.mismatches == ["/proc/cmdline has mitigations=off, which the config did not ask for"]
    assert prove(booted("nosmt", **NO_SMT), stock=stock, cmdline="nosmt").mismatches == []
    assert prove(booted("mitigations=off", UNMITIGATED), stock=stock).mismatches == []


def test_smt_comes_back_when_the_stock_lines_nosmt_is_dropped():
    stock = state("nosmt", **NO_SMT)
    assert prove(booted("mitigations=auto"), stock=stock, cmdline="mitigations=auto").mismatches == []
    assert prove(booted("mitigations=auto", **NO_SMT), stock=stock, cmdline="mitigations=auto").mismatches


def test_the_hosts_own_options_must_still_be_there():
    assert prove(booted(""), stock=state("iommu=pt")).mismatches == ["/proc/cmdline lacks the host's own iommu=pt"]


def as_read(found):
    """The state as a host of today reports it."""
    return found | cmdline_masking.describe(cmdline.split(found["cmdline"]), b"key")


@pytest.mark.parametrize(
    ("stock", "running", "cause"),
    [
        ("", "transparent_hugepage=never", "has transparent_hugepage=never, which the config did not ask for"),
        ("", "isolcpus=1", "has isolcpus=1"),
        ("", "nopcid", "has nopcid"),
        ("", "a.b=hunter2", "has a.b=[hidden:"),
        ("", "systemd.wants=noisy.service", "has systemd.wants=noisy.service"),
        ("", "dis_ucode_ldr", "has dis_ucode_ldr"),
        ("idle=poll", "idle=halt", "has idle=halt"),
        ("idle=poll idle=halt", "idle=poll idle=halt idle=poll", "has idle=poll"),
        ("rootpw=hunter2", "rootpw=hunter3", "has rootpw=[hidden:"),
        ("rootpw=hunter2", "", "lacks the host's own rootpw=[hidden:"),
        ("systemd.mask=tuned.service", "", "lacks the host's own systemd.mask=tuned.service"),
    ],
)
def test_an_option_that_nobody_asked_for_voids_the_trial(stock, running, cause):
    said = "; ".join(prove(as_read(booted(running)), stock=as_read(state(stock))).mismatches)
    assert cause in said
    assert "hunter" not in said
    assert prove_stock(survey(as_read(state(running))), as_read(state(stock)))


@pytest.mark.parametrize(
    ("stock", "running"),
    [
        ("", "panic=10 rd.shell=0 rd.emergency=reboot rd.timeout=300"),
        ("panic=0 rd.shell=0 rd.shell=1", "panic=0 rd.shell=0 rd.shell=1 panic=10 rd.shell=0"),
        ("", "systemd.mask=cron.service systemd.wants=sidelab-lease.service systemd.unit=sidelab-base.target"),
        ("systemd.unit=multi-user.target", "systemd.unit=multi-user.target systemd.unit=sidelab-base.target"),
        ("systemd.unit=multi-user.target", "systemd.unit=sidelab-base.target"),
        ("systemd.mask=a.service systemd.mask=b.service", "systemd.mask=a.service systemd.mask=b.service " * 2),
        ("vt.handoff=7", "panic=-1"),
        ("panic=-1", r"vt.handoff=7 initrd=\sidelab-early.cpio"),
        ('a.b="two words" rootpw=hunter2', '"a.b=two words" rootpw=hunter2'),
    ],
)
def test_what_sidelab_and_boot_loaders_add_voids_nothing(stock, running):
    assert prove(as_read(booted(running)), stock=as_read(state(stock))) == Proof([], [])


def test_options_that_another_kernel_has_built_in_are_a_caveat():
    before = booted("", kernel="6.12.1")
    before["cmdline"] = f"preempt=full {before['cmdline']}"
    proof = prove_planned({"kernel": "6.12.1"}, before, {})
    assert (proof.mismatches, "built in (preempt=full)" in proof.caveats[0]) == ([], True)
    assert prove_planned({"kernel": "6.12.1"}, booted("preempt=full", kernel="6.12.1"), {}).mismatches


def test_a_configs_own_option_is_proven_by_its_value():
    def trial(token):
        running = as_read(booted(" ".join(["rootpw=hunter2", *cmdline_masking.mark_added([token])])))
        return prove(running, stock=as_read(state("rootpw=hunter2 my.knob=1")), cmdline="my.knob=2").mismatches

    assert trial("my.knob=2") == []
    assert trial("my.knob=3")[0] == "/proc/cmdline lacks my.knob=2"


def test_lines_that_the_first_release_stored_are_proven_and_never_quoted():
    stored = "rootpw=hunter2 rd.iscsi.password=*** url=https://***@h/ks"
    today = as_read(booted("rootpw=hunter2 rd.iscsi.password=x url=https://me:x@h/ks"))
    for running in (booted(stored), today):
        assert prove(running, stock=state(stored)).mismatches == []
    assert prove(booted("a.token=***"), cmdline="a.token=x").mismatches == []
    said = prove(booted("rootpw=hunter3"), stock=state("rootpw=hunter2")).mismatches
    assert said[1] == "/proc/cmdline lacks the host's own rootpw=[hidden]"
    assert "hunter" not in str([said, hide_in_state(state(stored))])
    message = "mitigations=off: the command line changed: 'ro rootpw=hunter2' became 'ro a=\"b hunter3\" idle=poll'"
    shown = "mitigations=off: the command line changed: 'ro rootpw=[hidden]' became 'ro a=[hidden] idle=poll'"
    assert hide_in_message(message) == shown


def test_expect_is_checked_and_outranks_what_options_imply():
    assert "mds is partial" in prove(booted(""), expect={"mds": "mitigated"}).mismatches[0]
    assert prove(booted("mds=off"), cmdline="mds=off", expect={"mds": "any"}).mismatches == []


@pytest.mark.parametrize(
    "changes",
    [NO_SMT, {"boot_id": "third"}, {"microcode": ["0xf4"]}, {"lines": MITIGATED | {"mds": "Vulnerable"}}],
)
def test_a_change_during_the_workloads_voids_the_trial(changes):
    assert "changed during the workloads" in prove(booted(""), booted("", **changes)).mismatches[0]


def test_starting_a_guest_is_not_a_change_of_state():
    with_guest = MITIGATED | {"itlb_multihit": "KVM: Mitigation: Split huge pages"}
    assert prove(booted(""), booted("", with_guest)).mismatches == []


def test_per_process_state_must_be_exactly_what_was_asked():
    restricted = booted("", per_process=UNRESTRICTED | {"store_bypass": "thread mitigated"})
    assert prove(restricted, per_process="store_bypass").mismatches == []
    assert "not 'thread mitigated'" in prove(booted(""), per_process="store_bypass").mismatches[0]
    assert "did not ask for" in prove(restricted).mismatches[0]


def test_stock_is_proven_only_with_nothing_of_ours_left():
    assert prove_stock(survey(state(boot_id="later")), state()) == []
    assert prove_stock(survey(booted("")), state()) == ["it still runs a trial's command line"]
    assert prove_stock(survey(leftovers=["an entry"]), state()) == ["an entry is still there"]
    assert prove_stock(survey(state(**NO_SMT)), state())


def test_a_trials_boot_or_a_journal_is_never_stock():
    in_trial = booted("mitigations=off", UNMITIGATED)
    for first_found in (None, in_trial):
        problems = prove_stock(survey(in_trial, touched=True), first_found)
        assert problems == ["it still runs a trial's command line"]
    for first_found in (None, state()):
        (problem,) = prove_stock(survey(touched=True), first_found)
        assert "still has a run's journal" in problem


def test_two_boots_are_the_same_state_only_if_nothing_could_differ():
    same = fingerprint(booted(""))
    assert fingerprint(booted("srbds=off")) == same
    assert fingerprint(booted("idle=poll")) != same
    assert fingerprint(booted("l1d_flush=on")) != same
    assert fingerprint(booted("pti=on", UNAFFECTED, flags=["pti"])) != fingerprint(booted("", UNAFFECTED))


FOUND = {"version": "A15", "settings": {}, "reboot_owed": False, "messages": []}
NEW = Microcode("file", 0xF4)
BIOS_NO_SMT = {"bios": Bios("A15", None, {"LogicalProc": "Disabled"}), "smt": False}
READ_NO_SMT = {"bios": FOUND | {"settings": {"LogicalProc": "Disabled"}}}
BIOS_SMT = {"bios": Bios("A15", None, {"LogicalProc": "Enabled"}), "smt": True}
READ_SMT = {"bios": FOUND | {"settings": {"LogicalProc": "Enabled"}}}
HALVED = {"smt_active": False, "smt_control": "notsupported", "online_cpus": 4}
A16 = {"bios_version": "A16", "microcode": ["0xf4"]}
SMT_OFF = {sysfs.SMT: "off"}
SWITCHED_OFF = NO_SMT | {"sysfs": {"values": SMT_OFF, "changed": [sysfs.SMT], "smt_hazard": None}}


def prove_planned(config, before, more):
    trial = {"before": before, "after": before, "token": "t1", "armed_in_boot": "stock-boot", "rebooted": True}
    return prove_trial(Config("A", **config), trial | more, state())


@pytest.mark.parametrize(
    ("config", "before", "more", "caveat"),
    [
        ({"kernel": "6.12.1"}, booted("", UNAFFECTED, kernel="6.12.1"), {}, None),
        ({"kernel": "6.12.1"}, booted("", kernel="6.12.1", microcode=["0xf4"]), {}, "that kernel's initrd has another"),
        ({"microcode": NEW}, booted("", microcode=["0xf4"]), {}, None),
        ({"microcode": Microcode("firmware")}, booted("dis_ucode_ldr", UNMITIGATED, microcode=["0x84"]), {}, None),
        ({"bios": Bios("A16", "sum")}, booted("", **A16), {"bios": FOUND | {"version": "A16"}}, None),
        (BIOS_NO_SMT, booted("", **HALVED), READ_NO_SMT, None),
        (BIOS_SMT | {"sysfs": SMT_OFF}, booted("", **SWITCHED_OFF), READ_SMT, None),
        ({"manual": "Flash", "bios": Bios("a16")}, booted("", **A16), {}, None),
        ({"manual": "Flash"}, booted("", **A16), {}, "the BIOS version changed: 'A15' became 'A16'"),
        ({"manual": "Flash", "sysfs": SMT_OFF}, booted("", **A16, **SWITCHED_OFF), {}, "the BIOS version changed"),
    ],
)
def test_another_platform_is_proven(config, before, more, caveat):
    proof = prove_planned(config, before, more)
    assert proof.mismatches == []
    assert [caveat in each for each in proof.caveats] == ([True] if caveat else [])


@pytest.mark.parametrize(
    ("config", "before", "more", "reason"),
    [
        ({"kernel": "6.1"}, booted("", kernel="6.12.1"), {}, "the kernel is 6.12.1, not 6.1"),
        ({"microcode": NEW}, booted(""), {}, "0xf4 did not take effect: every CPU runs 0xf0. The CPU or kernel reje"),
        ({"microcode": NEW}, booted("", microcode=["0xf6"]), {}, "The BIOS's own is newer"),
        ({"microcode": NEW}, booted("", microcode=["0xf0", "0xf4"]), {}, "do not all report one microcode revision"),
        ({"microcode": NEW}, booted("", microcode_loader={"loader": False}), {}, "has no microcode loader"),
        ({"microcode": Microcode("firmware")}, booted(""), {}, "lacks dis_ucode_ldr"),
        ({"microcode": Microcode("firmware", 0x84)}, booted("dis_ucode_ldr"), {}, "every CPU runs 0xf0"),
        ({"bios": Bios("A16", "sum")}, booted(""), {"bios": FOUND}, "the BIOS version is A15, not A16"),
        ({"bios": Bios("A16", "sum")}, booted("", **A16, **HALVED), {}, "4 CPUs are online with SMT off"),
        (BIOS_NO_SMT, booted(""), READ_NO_SMT, "the BIOS did not turn SMT off"),
        (BIOS_SMT, booted("", **HALVED), READ_SMT, "the BIOS did not turn SMT on"),
        (BIOS_NO_SMT, booted("", **HALVED), {}, "the BIOS was not read"),
        (BIOS_NO_SMT, booted("", **HALVED, microcode=["0xf4"]), READ_NO_SMT, "the microcode differs from the survey"),
        ({}, booted(""), READ_NO_SMT, "settings that were not asked for"),
        ({}, booted(""), {"bios": None}, "the BIOS was not read"),
        ({"manual": "Flash"}, booted(""), {}, "nothing shows that its instruction was followed"),
        ({"manual": "Flash", "cmdline": ["nosmt"]}, booted("nosmt", **NO_SMT), {}, "nothing shows"),
        ({"manual": "Flash", "sysfs": SMT_OFF}, booted("", **SWITCHED_OFF), {}, "nothing shows"),
        ({"manual": "Flash"}, booted("", **A16), {"first_trial": state(bios_version="A17")}, "config's first trial"),
    ],
)
def test_another_platform_that_did_not_come_about_gives_no_number(config, before, more, reason):
    assert reason in "; ".join(prove_planned(config, before, more).mismatches)
