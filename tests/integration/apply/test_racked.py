"""Apply, revert and audit on racked hosts. The scenarios apply-* have real boot loaders and kernel packages."""

import json
import signal

import pytest
from support import rack
from support.project import find_leaks
from support.rack import await_true, hook_calls, hooks

APPLY, REVERT, AUDIT = (f"playbooks/{name}.yml" for name in ("apply", "revert", "audit"))
DROP_IN = "/etc/default/grub.d/zz-sidelab.cfg"
FILES = "find /etc/default /boot /var/lib/sidelab* -type f ! -name grubenv -exec md5sum {} + 2>/dev/null | sort"
CONSENT = {"reboot_ok": True, "work_dir": None}
NO_SMT = {"cmdline": "nosmt"}
# Only the default boot's options end with nosmt. A trial's end with its token.
SMT_ON_BY_DEFAULT = "grep -q nosmt$ /proc/cmdline && echo 1 >/sys/devices/system/cpu/smt/active; true"


def play(project, hosts, playbook, *arguments, **settings):
    done = project.play(hosts, *arguments, playbook=playbook, **CONSENT | settings)
    print(done.stdout)
    return done.returncode, " ".join(done.stdout.split())


def options(racked, name):
    return racked.run(name, "cat /proc/cmdline").decode().split()[3:]


def edit(line):
    return f"""sed -i 's/^GRUB_CMDLINE_LINUX=.*/GRUB_CMDLINE_LINUX="{line}"/' /etc/default/grub"""


def test_a_config_is_applied_audited_and_reverted(project):
    with rack.running("a") as racked:
        hosts = racked.hosts("a")
        racked.reboot("a", f"{edit('mds=off api_key=hunter2')} && update-grub")
        before, settings = racked.run("a", FILES), {"desired": NO_SMT, **hooks(project)}
        status, printed = play(project, hosts, APPLY, "--check", "--diff", **settings)
        assert (status, racked.run("a", FILES)) == (0, before)
        assert '+GRUB_CMDLINE_LINUX_DEFAULT="$GRUB_CMDLINE_LINUX_DEFAULT nosmt"' in printed
        assert not (project.path / "reports").exists()

        assert play(project, hosts, APPLY, **settings)[0] == 0
        assert options(racked, "a") == ["api_key=hunter2", "nosmt"]
        assert ["sidelab.trial" in line for line in racked.boots("a")[-2:]] == [True, False]
        boots = racked.boots("a")
        status, printed = play(project, hosts, APPLY, **settings)
        assert (status, racked.boots("a"), "as desired already" in printed) == (0, boots, True)
        assert hook_calls(project) == ["drain a", "undrain a"]
        assert play(project, hosts, AUDIT, **settings)[0] == 0

        assert play(project, hosts, REVERT, **settings)[0] == 0
        assert (options(racked, "a"), racked.run("a", FILES)) == (["mds=off", "api_key=hunter2"], before)
        status, printed = play(project, hosts, AUDIT, **settings)
        assert (status, "now: /proc/cmdline lacks nosmt" in printed) == (2, True)
        assert not find_leaks(project.path / "reports", "hunter2")


def test_a_config_that_panics_stops_the_roll_out_at_the_canary(project):
    with rack.running("a", "b", "c") as racked:
        status, printed = play(project, racked.hosts(*"abc"), APPLY, desired={"cmdline": "rack.panic"}, at_once=3)
        assert (status, "NOT CHANGED: not started, as the roll-out has stopped at" in printed) == (2, True)
        assert sorted(len(racked.boots(name)) for name in "abc") == [1, 1, 3]
        assert all(racked.is_stock(name) and not racked.lines(name, DROP_IN) for name in "abc")


@pytest.mark.slow
def test_what_a_config_opens_must_be_accepted_by_name(project):
    with rack.running("a") as racked:
        hosts = racked.hosts("a")
        status, printed = play(project, hosts, APPLY, desired={"cmdline": "mitigations=off"})
        assert (status, len(racked.boots("a"))) == (2, 1)
        assert "set sidelab_accept_vulnerabilities: [mds]" in printed
        assert play(project, hosts, APPLY, desired={"cmdline": "mitigations=off"}, accept_vulnerabilities="MDS")[0] == 0
        assert play(project, hosts, APPLY, desired={"cmdline": "nosmt quiet"})[0] == 0
        assert options(racked, "a") == ["nosmt", "quiet"]
        # Only the trial shows what SMT opens.
        status, printed = play(project, hosts, APPLY, desired={"cmdline": "mitigations=auto"})
        assert (status, "[SMT]" in printed, options(racked, "a")) == (2, True, ["nosmt", "quiet"])
        assert play(project, hosts, APPLY, desired={"cmdline": ""}, threat_model="trusted_single_tenant")[0] == 0
        assert options(racked, "a") == []


@pytest.mark.slow
def test_the_audit_names_each_kind_of_drift(project):
    names = ("good", "edited", "waiting", "once", "armed", "downgraded", "away")
    with rack.running(*names) as racked:
        hosts = racked.hosts(*names)
        racked.fit_kaby_lake("downgraded")
        racked.add_mitigations("downgraded", {"srbds": ("srbds=off", "Mitigation: Microcode")})
        assert play(project, hosts, APPLY, desired=NO_SMT, at_once=4)[0] == 0
        racked.run("edited", edit("mitigations=off"))
        racked.run("waiting", f"{edit('mitigations=off')} && update-grub")
        racked.run("once", f"rm {DROP_IN} && update-grub")
        racked.run("armed", "grub-editenv /boot/grub/grubenv set next_entry=rescue")
        older = "sed -i s/0xb4/0x84/ /boot/cpuinfo && echo 'srbds x Vulnerable: No microcode' >/boot/mitigations"
        racked.reboot("downgraded", older)
        hosts["away"]["ansible_port"] = 1
        before = {name: racked.run(name, FILES) for name in names}
        for _ in range(2):
            assert play(project, hosts, AUDIT, desired=NO_SMT)[0] == 2
            audited = {
                each["host"]: each
                for each in json.loads((project.path / "reports/audit/audit.json").read_text())["hosts"]
            }
            found = {name: [each["text"] for each in host["differences"]] for name, host in audited.items()}
            assert found.pop("downgraded")[0].endswith("the microcode has gone from 0xb4 to 0x84")
            assert found == {
                "good": [],
                "edited": ["at the next kernel update or update-grub, its default entry would gain mitigations=off"],
                "waiting": ["its default entry has mitigations=off"],
                "once": ["its default entry lacks nosmt"],
                "armed": ["somebody has chosen 'rescue' for one boot"],
                "away": [],
            }
            assert [name for name, host in audited.items() if host["problem"]] == ["away"]
        assert {name: racked.run(name, FILES) for name in names} == before
        edited = racked.hosts("edited", "waiting", "once")
        assert play(project, edited, APPLY, desired=NO_SMT, at_once=3)[0] == 0
        assert play(project, edited, AUDIT, desired=NO_SMT)[0] == 0
        assert [options(racked, name) for name in edited] == [["nosmt"]] * 3


@pytest.mark.slow
def test_a_kernel_stays_the_default_through_an_update_until_revert(project):
    def install(release):
        return f"mkdir -p /lib/modules/{release} && touch /boot/vmlinuz-{release} && update-grub"

    def running():
        return racked.run("a", "cat /proc/sys/kernel/osrelease").decode().strip()

    with rack.running("a") as racked:
        hosts, desired = racked.hosts("a"), {"kernel": "6.1"}
        racked.reboot("a", f"{install('6.1.0-1')} && {install('6.12.1')}")
        assert (play(project, hosts, APPLY, desired=desired)[0], running()) == (0, "6.1.0-1")
        racked.reboot("a", install("6.12.2"))
        assert (play(project, hosts, AUDIT, desired=desired)[0], running()) == (0, "6.1.0-1")
        assert (play(project, hosts, REVERT)[0], running()) == (0, "6.12.2")


@pytest.mark.slow
def test_a_default_boot_that_fails_its_proof_is_taken_back(project):
    with rack.running("a") as racked:
        racked.add_init_script("a", "tuner", SMT_ON_BY_DEFAULT)
        before = racked.run("a", FILES)
        status, printed = play(project, racked.hosts("a"), APPLY, desired=NO_SMT, **hooks(project))
        assert (status, "its new default boot failed: nosmt did not turn SMT off" in printed) == (2, True)
        assert (racked.is_stock("a"), racked.run("a", FILES)) == (True, before)
        assert hook_calls(project) == ["drain a", "undrain a"]


@pytest.mark.slow
def test_a_login_with_sudo_takes_a_change_back_applies_and_reverts(project):
    with rack.running("a") as racked:
        racked.run("a", "echo 'tester ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/lab")
        racked.add_init_script("a", "tuner", SMT_ON_BY_DEFAULT)
        hosts, before = racked.hosts(a={"ansible_user": "tester"}), racked.run("a", FILES)
        status, printed = play(project, hosts, APPLY, desired=NO_SMT)
        assert (status, "its new default boot failed" in printed, racked.is_stock("a")) == (2, True, True)
        racked.run("a", "rm /etc/init.d/tuner /etc/rc2.d/S50tuner")
        assert (play(project, hosts, APPLY, desired=NO_SMT)[0], options(racked, "a")) == (0, ["nosmt"])
        assert (play(project, hosts, REVERT)[0], racked.is_stock("a"), racked.run("a", FILES)) == (0, True, before)


@pytest.mark.slow
def test_a_change_that_stays_because_the_lock_is_lost_is_named(project):
    with rack.running("a") as racked:
        racked.add_init_script("a", "tuner", SMT_ON_BY_DEFAULT)
        racked.add_init_script("a", "unlock", "grep -q nosmt$ /proc/cmdline && rm /var/tmp/sidelab-lock-*.json; true")
        status, printed = play(project, racked.hosts("a"), APPLY, desired=NO_SMT)
        assert (status, options(racked, "a")) == (2, ["nosmt"])
        assert "The change could not be taken back: this run no longer holds its lock" in printed


@pytest.mark.slow
@pytest.mark.parametrize("moment", ["grep -q trial /proc/cmdline", f"test -e {DROP_IN}"], ids=["tried", "written"])
def test_the_same_command_goes_on_after_the_controller_is_killed(project, moment):
    with rack.running("a") as racked:
        hosts, settings = racked.hosts("a"), {"desired": NO_SMT, **CONSENT, **hooks(project)}
        with project.start(hosts, playbook=APPLY, **settings) as process:
            await_true(lambda: racked.run("a", f"{moment} && echo now", check=False))
            process.send_signal(signal.SIGKILL)
        assert play(project, hosts, APPLY, **settings)[0] == 0
        assert (options(racked, "a"), hook_calls(project)[-1]) == (["nosmt"], "undrain a")
        assert play(project, hosts, AUDIT, **settings)[0] == 0


@pytest.mark.slow
def test_a_bios_setting_is_kept_and_comes_back(project):
    with rack.running("a", bmcs=["a"]) as racked, racked.running_firmware("a"):
        hosts, settings = (
            racked.hosts("a"),
            {"bmc": racked.bmc("a"), "desired": {"bios": {"settings": {"PowerOnDelay": 5}}}},
        )
        assert play(project, hosts, APPLY, **settings)[0] == 0
        assert not list((project.path / "reports/.bios").iterdir())
        assert play(project, hosts, AUDIT, **settings)[0] == 0
        assert play(project, hosts, REVERT, **settings)[0] == 0
        assert "the BIOS setting PowerOnDelay is 30, not 5" in play(project, hosts, AUDIT, **settings)[1]
