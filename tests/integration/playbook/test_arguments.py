"""Every action checks its arguments, before it does anything."""

import json
import sys

from support.project import CHECKOUT, LOCAL

ACTIONS = sorted(path.stem for path in CHECKOUT.glob("plugins/action/*.py"))


def results_of(project, calls):
    tasks = [{**call, "register": f"result{at}", "ignore_errors": True} for at, call in enumerate(calls)]
    names = ", ".join(f"result{at}" for at in range(len(calls)))
    tasks.append({"copy": {"content": f"{{{{ [{names}] | to_json }}}}", "dest": str(project.path / "results")}})
    hosts = {"localhost": LOCAL["localhost"] | {"ansible_python_interpreter": sys.executable}}
    done = project.play(hosts, playbook=project.write_playbook(tasks))
    assert done.returncode == 0, done.stdout
    return json.loads((project.path / "results").read_text())


def test_every_action_names_an_argument_that_it_does_not_have(project):
    results = results_of(project, [{f"sidelab.fleet.{name}": {"confg": None}} for name in ACTIONS])
    assert len(results) > 30
    assert [name for name, each in zip(ACTIONS, results, strict=True) if "confg" not in each.get("msg", "")] == []
    assert all(each["failed"] for each in results)


def test_a_faulty_config_is_never_taken_for_a_proof_of_the_stock_state(project):
    faults = [{"confg": {"name": "A"}}, {"config": None}, {"config": {}}, {"config": ["A"]}, {"boot": "perhaps"}]
    results = results_of(project, [{"sidelab.fleet.prove": arguments} for arguments in faults])
    assert [each.get("code") for each in results] == ["unknown-argument", "empty", "empty", *["bad-argument"] * 2]
