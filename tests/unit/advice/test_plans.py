"""Advice about a host's settings, its services and its microcode."""

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.observe.state import boot_id
from support import microcode
from support.loaders import NEW
from support.microcode import KABY_LAKE, MILAN
from support.model_host import SHOP, STARTUP, merged
from support.model_run import WEAKENING

PER_PROCESS = {"matrix": "per_process"}
GUESTS = {"boot": {"guests": ["web (qemu-system-x86)"]}}
NO_HOOKS = {"hooks": False}
UNKNOWN_SERVICE = {"boot": {"services": {"named": {SHOP: SHOP}}}}
DATABASE = {"names": ["db.service"], "requires": [], "before": []}
SHOP_NEEDS_DB = {"boot": {"startup": merged(STARTUP, {"units": {SHOP: {"requires": ["db.service"]}}})}}
SHOP_NEEDS_DB["boot"]["startup"]["units"]["db.service"] = DATABASE
SMT_OFF = {"state": {"smt_control": "off", "smt_active": False}}
GOVERNED = {"tuning": {"governors": ["performance"]}, "state": {"governors": ["performance"]}}
TWO_FLAVOURS = {"boot": {"kernels": [NEW, "6.12.3-rt"]}, "state": {"kernel": "6.1.0-9-cloud"}}
EPYC = {"machine": {"cpu": {"vendor": "AuthenticAMD", "family": "25", "model": "1", "stepping": "1"}}}
TWO_PLATFORMS = microcode.intel(KABY_LAKE, 0xF6, 0x10) + microcode.intel(KABY_LAKE, 0xF4, 0xC0)


def second(**keys):
    return {"matrix": [WEAKENING[1], {"name": "X", **keys}]}


# The host's facts and the settings that are refused, and the settings that follow the advice.
OTHER_SETTINGS = {
    "runs this playbook.* per_process": ({"state": {"boot_id": boot_id()}}, {}, PER_PROCESS),
    "is a container.* per_process": ({"machine": {"container": True}}, {}, PER_PROCESS),
    "do not outlast a reboot.* per_process": ({"boot": {"not_lasting": ["/etc"]}}, {}, PER_PROCESS),
    "or set sidelab_guests_ok: true": (GUESTS, NO_HOOKS, NO_HOOKS | {"guests_ok": True}),
    "Move them away, by hand or in sidelab_drain": (GUESTS, NO_HOOKS, {}),
    "Shorten the config": ({}, second(cmdline=f"a={'x' * 900} b={'x' * 900} c={'x' * 190}"), second(cmdline="a=x")),
    "Correct the name": (UNKNOWN_SERVICE, {"services": "shpo"}, {"services": "shop"}),
    "needs db, .* Add that to the list too": (SHOP_NEEDS_DB, {"keep_services": "shop"}, {"keep_services": "shop,db"}),
    f"no kernel 6.2 to boot. Install it, or choose from: .*{NEW}": ({}, {"kernels": ["6.2"]}, {"kernels": [NEW]}),
    "Write the whole release": (TWO_FLAVOURS, second(kernel="6.12"), second(kernel=NEW)),
    "Leave one out": ({}, {"kernels": ["6.1", "6.1.0"]}, {"kernels": ["6.1"]}),
    "no 'schedutil'. Choose from: performance": (GOVERNED, {"governor": "schedutil"}, {"governor": "performance"}),
    "List its configs in sidelab_matrix": ({"state": {"arch": "riscv64"}}, {"matrix": "attribution"}, {}),
    "a config with both cmdline and windows": (
        {},
        second(windows={"meltdown": False}),
        second(windows={"meltdown": False}, cmdline="mitigations=off"),
    ),
}
# The host's facts that are refused, and those that follow the advice.
OTHER_HOST = {
    "Put nosmt on its stock line": (SMT_OFF, SMT_OFF | {"options": "nosmt"}),
    "Move them away, by hand": (GUESTS, {}),
}


@pytest.mark.parametrize("advice", OTHER_SETTINGS)
def test_the_settings_are_changed_as_advised(operator, advice):
    user = operator()
    user.host.facts, refused, advised = OTHER_SETTINGS[advice]
    user.is_told(advice, **refused)
    user.succeeds(**advised)


@pytest.mark.parametrize("advice", OTHER_HOST)
def test_the_host_is_changed_as_advised(operator, advice):
    user, matrix = operator(), second(kernel=NEW)
    user.host.facts, advised = OTHER_HOST[advice]
    user.is_told(advice, **matrix, **NO_HOOKS)
    user.host.facts = advised
    user.succeeds(**matrix, **NO_HOOKS)


def test_a_service_that_cannot_be_kept_off_is_disabled_and_left_out(operator):
    user = operator()
    runit = {"init": "other", "units": {"shop": {**DATABASE, "names": ["shop"], "can_hold": False}}, "listeners": []}
    user.host.facts = {"boot": {"services": None}, "startup": runit}
    user.is_told("Disable it yourself for the run, or keep it")
    user.is_told("Disable it yourself for the run, and leave it out of the list", services="shop")
    del runit["units"]["shop"]
    user.succeeds()


@pytest.mark.parametrize("way", ["undo", "another run"])
@pytest.mark.parametrize("change", [second(cmdline="quiet"), {"keep_services": "shop"}], ids=["matrix", "services"])
def test_a_run_whose_settings_changed_goes_on_or_starts_anew(operator, change, way):
    user = operator()
    user.succeeds()
    user.is_told("Undo that, or choose another sidelab_run", **change, rounds=2)
    if way == "undo":
        user.succeeds(rounds=2)
    else:
        user.succeeds("next", **change)


@pytest.mark.parametrize("way", ["continue", "restore"])
def test_a_host_that_another_run_has_left_is_taken_up_by_it_or_restored(operator, way):
    user = operator()
    steps = user.run("earlier", user.settings())
    while not user.host.is_weakened:
        next(steps)
    assert "Continue that run with -e sidelab_run=earlier" in user.start().detail
    if way == "continue":
        user.succeeds("earlier")
    else:
        list(user.restore(hooks=False))
    user.succeeds()


@pytest.mark.parametrize(
    ("advice", "refused", "facts", "advised", "then"),
    [
        ("Give this CPU's file", microcode.intel(0x306A9, 0x21), {}, microcode.intel(KABY_LAKE, 0xF4), {}),
        ("Run modprobe msr", TWO_PLATFORMS, {"microcode": {"platform": None}}, TWO_PLATFORMS, {}),
        (
            "give a file with one patch",
            TWO_PLATFORMS,
            {"microcode": {"platform": None}},
            microcode.intel(KABY_LAKE, 0xF4, 0xC0),
            {"microcode": {"platform": None}},
        ),
        (
            "Give a newer file",
            microcode.amd((MILAN, 0xA011, 0xA0011D5)),
            EPYC | {"state": {"microcode": ["0xa0011db"]}},
            microcode.amd((MILAN, 0xA011, 0xA0011DE)),
            EPYC | {"state": {"microcode": ["0xa0011db"]}},
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_microcode_is_changed_as_advised(operator, microcode_matrix, advice, refused, facts, advised, then):
    user = operator()
    user.is_told(advice, **microcode_matrix(user, refused, **facts))
    user.succeeds(**microcode_matrix(user, advised, **then))


def test_too_many_trials_are_cut_to_the_advised_rounds(operator):
    user, many = operator(), [{"name": f"C{number}", "cmdline": f"a={number}"} for number in range(60)]
    most = user.is_told(r"Set sidelab_rounds to at most (\d+)", matrix=many, rounds=200)[1]
    steps = user.run("night", user.settings(matrix=many, rounds=int(most)))
    while not user.host.options:
        next(steps)
    list(user.restore(hooks=True))
    user.assert_stock()


def test_a_host_whose_own_boot_has_changed_is_returned_only_once_that_is_accepted(operator):
    user = operator()
    steps = user.run("earlier", user.settings(hooks=False))
    while not user.host.is_weakened:
        next(steps)
    user.host.facts = {"options": "isolcpus=1"}
    list(user.restore(hooks=False))
    assert "it gained isolcpus=1" in user.states()["earlier"].problem
    assert "give it up with ansible-playbook sidelab.fleet.restore" in user.start(**NO_HOOKS).detail
    list(user.restore(hooks=False, accept_changes=True))
    user.succeeds(**NO_HOOKS)
