"""Which configs weaken a host, and which of its services start then."""

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import startup
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes import registry as axes
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.config import Bios, Config, Microcode
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run.planning.services import plan_services
from ansible_collections.sidelab.fleet.plugins.plugin_utils.settings.parsing import Settings
from support import windows_states
from support.errors import raises
from support.hosts import settings, state, survey

OFF = [Config("Off", ["mitigations=off"])]
# Each unit, and what `systemctl show` says of it beside its name.
UNITS = {
    "multi-user.target": "Names=default.target\nWants=nginx.service backup.timer ssh.service gone.service",
    "ssh.service": "Requires=keys.service sysinit.target",
    "keys.service": "",
    "uplink.service": "Before=network.target\nActiveState=active",
    "early-bird.service": "Before=network-online.target\nActiveState=active",
    "nginx.service": "",
    "backup.timer": "Triggers=backup.service",
    "backup.service": "",
    "docker.socket": "Triggers=docker.service\nActiveState=active",
    "docker.service": "Requires=containerd.service docker.socket",
    "containerd.service": "",
    "postgresql@15-main.service": "ActiveState=failed",
    "systemd-journald.service": "ActiveState=active",
    "systemd-nspawn@web.service": "ActiveState=active",
    "user@1000.service": "ActiveState=active",
    "user@1001.service": "ActiveState=active",
    "on-shutdown.service": "",
    "gone.service": "LoadState=not-found",
}
LISTENERS = [
    {"port": "tcp/22", "unit": "ssh.service", "program": "sshd"},
    {"port": "tcp/80", "unit": "nginx.service", "program": "nginx"},
    {"port": "tcp/24007", "unit": "early-bird.service", "program": "bird"},
]


def planned(configs=OFF, **given):
    shown = "\n\n".join(
        f"Id={unit}\nNames={unit}\nLoadState=loaded\nActiveState=inactive\n{more}".strip()
        for unit, more in UNITS.items()
    )
    found = {"init": "systemd", "units": startup.parse_units(shown), "listeners": LISTENERS}
    found["lingering"] = ["user@1001.service"]
    named = {"updaters": ["apt-daily.timer"], "named": {"nginx.service": "nginx.service"}}
    return plan_services(configs, settings(**given).limits, survey(services=named, startup=found))


def test_only_the_base_system_and_what_it_needs_starts():
    plan = planned()
    assert plan.on == ["keys.service", "ssh.service", "systemd-journald.service", "uplink.service", "user@1000.service"]
    never_started = {"multi-user.target", "on-shutdown.service", "gone.service"}
    assert set(plan.off) == UNITS.keys() - {*plan.on} - never_started
    assert (plan.masked, plan.ports, plan.every_boot) == (["apt-daily.timer"], ["tcp/22"], False)
    assert "  started: keys, ssh, systemd-*, uplink, user@1000" in plan.describe()


def test_a_kept_name_stands_for_its_socket_timer_and_instances():
    plan = planned(keep_services="postgresql, backup nginx node_exporter")
    assert {"postgresql@15-main.service", "backup.timer", "backup.service", "nginx.service"} <= {*plan.on}
    assert plan.ports == ["tcp/22", "tcp/80"]
    assert plan.notes == ["sidelab_keep_services names node_exporter, which it does not start"]


def test_a_kept_service_brings_no_other_along_unasked():
    with raises("service-needed", "docker.service", "containerd"):
        planned(keep_services="docker")
    assert {"docker.socket", "containerd.service"} <= {*planned(keep_services="docker, containerd").on}
    with raises("services-conflict", "nginx"):
        planned(keep_services="nginx", services="nginx")


def test_without_a_weakening_config_only_named_services_stay_off():
    plan = planned([Config("No SMT", ["nosmt"])], services="nginx")
    assert (plan.masked, plan.off, plan.for_host()) == (["apt-daily.timer", "nginx.service"], [], None)


@pytest.mark.parametrize(
    ("stock", "config", "weakens", "lasts"),
    [
        ("", {}, False, False),
        ("", {"cmdline": ["mitigations=auto,nosmt"]}, False, False),
        ("", {"cmdline": ["mds=off"]}, True, False),
        ("", {"cmdline": ["tsx=on"]}, True, False),
        ("", {"cmdline": ["nokaslr"]}, True, False),
        ("", {"cmdline": ["spectre_v2=retpoline"]}, True, False),
        ("nosmt", {"cmdline": []}, True, False),
        ("mitigations=auto,nosmt", {"cmdline": ["mitigations=auto"]}, True, False),
        ("mitigations=off", {"cmdline": ["mitigations=off"]}, False, False),
        ("mitigations=off nopti", {"cmdline": []}, False, False),
        ("", {"kernel": "6.8.0"}, False, False),
        ("", {"kernel": "6.12.0"}, True, False),
        ("", {"microcode": Microcode("file", 0xF4)}, False, False),
        ("", {"microcode": Microcode("file", 0xEA)}, True, False),
        ("", {"microcode": Microcode("firmware")}, True, False),
        ("", {"bios": Bios("A15", None, {"LogicalProc": "Disabled"}), "smt": False}, False, False),
        ("", {"bios": Bios("A15", None, {"LogicalProc": "Enabled"}), "smt": True}, True, True),
        ("", {"bios": Bios("A14")}, True, True),
        ("", {"manual": "Change a jumper"}, True, True),
    ],
)
def test_a_config_weakens_unless_it_is_known_not_to(stock, config, weakens, lasts):
    found = survey(state(stock)) | {"bios": {"version": "A15"}}
    assert [check(Config("A", **config), found) for check in (axes.weakens, axes.weakens_every_boot)] == [
        weakens,
        lasts,
    ]


@pytest.mark.parametrize(
    ("override", "switches", "weakens"),
    [
        (0, {"ssbd": True}, False),
        (0, {"smt": False}, False),
        (0, {"meltdown": False}, True),
        (8, {}, True),
        (3, {}, False),
    ],
)
def test_windows_switches_weaken_where_one_protects_less(override, switches, weakens):
    registry = {"FeatureSettingsOverride": override, "FeatureSettingsOverrideMask": 3}
    found = windows_states.surveyed(windows_states.raw(registry))
    assert axes.weakens(Config("A", windows=switches), found) == weakens


def test_on_windows_each_service_that_is_not_its_own_must_be_named():
    programs = {
        "Dnscache": r"%SystemRoot%\system32\svchost.exe",
        "W3SVC": r"C:\Windows\system32\svchost.exe",
        "Shop Front": r'"C:\Program Files\Shop\shop.exe',
        "sshd": r"C:\Program Files\OpenSSH\sshd.exe",
    }
    automatic = [{"name": name, "program": program} for name, program in programs.items()]

    def plan(**given):
        variables = {f"sidelab_{name}": value for name, value in given.items()}
        limits = Settings(variables, variables.get, None, system="windows").limits
        found = windows_states.surveyed(services=limits.services, automatic=automatic)
        return plan_services([Config("Off", windows={"meltdown": False})], limits, found)

    with raises("undecided-services", "Windows", ": Shop Front, W3SVC."):
        plan()
    named = plan(services=["W3SVC"], keep_services=["shop front"])
    assert (named.on, named.masked) == (["Dnscache", "Shop Front", "sshd"], ["W3SVC", "wuauserv"])


def test_on_windows_a_base_service_that_is_named_in_another_case_is_not_listed_as_started():
    variables = {"sidelab_services": ["spooler"]}
    limits = Settings(variables, variables.get, None, system="windows").limits
    found = windows_states.surveyed(automatic=[{"name": "Spooler", "program": r"%SystemRoot%\System32\spoolsv.exe"}])
    found["boot"]["services"]["named"] = {"spooler.service": "spooler"}
    planned = plan_services([Config("Off", windows={"meltdown": False})], limits, found)
    assert (planned.on, planned.masked) == ([], ["spooler", "wuauserv"])
