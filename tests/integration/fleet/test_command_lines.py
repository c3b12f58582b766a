"""A host's own command line in a real run: its secrets stay on the host, and a change of it voids trials."""

from support import rack
from support.boxes import SUDO
from support.project import CHECKOUT, find_leaks
from support.rack import OFF, QUICK, reasons, statuses, workload
from support.reports import report

SECRETS = "rootpw=hunter2 netroot=iscsi:me:hunter2/y@h inst.ks=https://h/ks?token=hunter2"
KNOB = {"name": "Knob", "cmdline": "my.knob=2"}


def append_to_default_entry(options):
    return f"sed -i 's|^\\tlinux .*|& {options}|' /boot/grub/grub.cfg"


def test_secrets_stay_on_the_host_and_an_option_that_appears_voids_the_trials(project):
    with rack.running("secret", "gains") as hosts:
        hosts.reboot("secret", append_to_default_entry(f"my.knob=1 {SECRETS}"))
        gaining = f"grep -q never /boot/grub/grub.cfg || {append_to_default_entry('transparent_hugepage=never')}"
        # The survey runs as root, and the workloads as the login user.
        fleet = hosts.hosts(secret=SUDO, gains={"sidelab_workloads": workload(gaining)})
        prints = workload("cat /proc/cmdline; cat /proc/cmdline >&2")
        done = project.play(fleet, "-v", **QUICK | {"matrix": [OFF, KNOB], "at_once": 2, "workloads": prints})
    proven = {host: sum("void" not in name for name in project.trials(host)) for host in fleet}
    assert (proven, statuses(project)["secret"]) == ({"secret": 2, "gains": 1}, "stock"), done.stdout
    assert "has transparent_hugepage=never, which the config did not ask for" in reasons(project, "gains")
    assert "rootpw=[hidden:" in (project.run_dir / "report.html").read_text()
    assert find_leaks(project.path / "reports", "hunter2") == []
    assert "hunter2" not in done.stdout


def test_a_report_hides_what_the_first_release_stored(tmp_path):
    """That run's host had lab.note="two words" on its line."""
    assert report(tmp_path / "out", CHECKOUT / "tests/fixtures/run-format-1")["gaps"] == []
    assert "lab.note=[hidden]" in (tmp_path / "out/report.html").read_text()
    assert find_leaks(tmp_path / "out", "two words") == []
