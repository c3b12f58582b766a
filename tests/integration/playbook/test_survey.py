"""The fleet's survey: on made-up hosts, and under real Ansible on this machine."""

import csv
import json
from pathlib import Path

from ansible_collections.sidelab.fleet.plugins.plugin_utils.report import census as output
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.decisions import census
from support import hosts
from support.project import LOCAL


def surveyed(cpu="Xeon", lines=None, container=False, **changes):
    survey = hosts.survey(hosts.state(lines=hosts.MITIGATED | (lines or {}), **changes), cpu)
    survey["machine"]["container"] = container
    return survey


def test_like_hosts_are_grouped_and_one_of_each_platform_is_suggested(tmp_path):
    fleet = {
        "older": surveyed(kernel="6.1.0"),
        "controller": surveyed(boot_id="ours"),
        "web1": surveyed(),
        "web2": surveyed(lines={"itlb_multihit": "KVM: Mitigation: Split huge pages"}),
        "=exposed": surveyed(lines={"meltdown": "Vulnerable"}),
        "box": surveyed(container=True),
        "epyc": surveyed("<EPYC>"),
        "ancient": hosts.survey(hosts.state(lines={})),
    }
    taken = census.take(fleet, {"gone": "it cannot be reached"}, "ours", {})
    output.write(taken, tmp_path)
    document = json.loads((tmp_path / "survey.json").read_text())
    groups = {tuple(group["hosts"]): group for group in document["groups"]}
    assert [*groups] == [("controller", "web1", "web2"), ("older",), ("=exposed",), ("box",), ("epyc",)]
    assert "Meltdown" in groups["=exposed",]["open"]["untrusted_users"]
    assert (
        "Meltdown" not in groups["=exposed",]["open"]["untrusted_guests"] + groups["older",]["open"]["untrusted_users"]
    )
    assert document["worth_measuring"][0] == {"host": "web1", "pool": "Xeon", "groups": [1, 2], "stands_for": 4}
    assert (tmp_path / "worth-measuring.txt").read_text().split() == ["web1", "=exposed", "epyc"]
    assert [each["host"] for each in document["missing"]] == ["gone", "ancient"]
    assert "'=exposed" in [row["host"] for row in csv.DictReader((tmp_path / "survey.csv").read_text().splitlines())]
    assert "<EPYC>" not in (tmp_path / "survey.md").read_text()
    assert "6 of the 7 hosts" in " ".join(output.render_printout(taken, tmp_path).split())


def test_each_named_pool_gets_enough_hosts_to_speak_for_it_from_each_of_its_kernels():
    fleet = {f"web{n}": surveyed(kernel="6.1.0" if n == 9 else "6.8.0") for n in range(20)}
    fleet |= {f"db{n}": surveyed("EPYC" if n < 2 else "Xeon") for n in range(9)}
    taken = census.take(fleet, {}, "ours", {host: host.rstrip("0123456789") for host in fleet})
    found = {pool.label: (len(pool.hosts), len(pool.suggested)) for pool in taken.suggested}
    assert found == {"web (Xeon)": (20, 5), "db (Xeon)": (7, 5), "db (EPYC)": (2, 1)}
    assert "web9" in taken.suggested[0].suggested


def test_the_playbook_reads_what_it_can_and_then_fails_for_the_rest(project):
    broken = {"ansible_connection": "local", "ansible_python_interpreter": "/nonexistent"}
    fleet = {"broken": broken, **LOCAL, "twin": {"ansible_connection": "local"}}
    done = project.play(fleet, playbook="playbooks/survey.yml")
    assert done.returncode != 0
    assert "it lacks broken" in done.stdout
    (group,) = json.loads((project.path / "reports/survey/survey.json").read_text())["groups"]
    assert group["hosts"] == ["localhost", "twin"]
    assert {*group["statuses"]} == {path.name for path in Path("/sys/devices/system/cpu/vulnerabilities").iterdir()}
    assert not (project.path / "work").exists()
