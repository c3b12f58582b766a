from configparser import ConfigParser

import pytest
import yaml
from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from support.hosts import write_tree
from support.project import CHECKOUT


def contents(folder):
    return {str(path.relative_to(folder)): path.is_file() and path.read_text() for path in folder.rglob("*")}


def test_init_writes_a_project_and_can_be_run_twice(tmp_path, capsys):
    folder = tmp_path / "new/my lab"
    assert main(["init", str(folder)]) == 0
    assert f"cd '{folder}'" in capsys.readouterr().out
    first = contents(folder)
    assert {"ansible.cfg", "inventory/hosts.yml", "run-matrix.yml", "examples/factorio-ticks.yml"} <= first.keys()
    assert (folder / "inventory/group_vars/fleet.yml").read_text() == first["group_vars/fleet.yml"]
    assert (main(["init", str(folder)]), contents(folder)) == (0, first)


def test_a_new_project_starts_as_the_checkout_does(tmp_path):
    assert main(["init", str(tmp_path)]) == 0
    for name in ("inventory/hosts.yml", "group_vars/fleet.yml"):
        assert yaml.safe_load((tmp_path / name).read_text()) == yaml.safe_load((CHECKOUT / name).read_text())
    new, ours = ConfigParser(), ConfigParser()
    new.read(tmp_path / "ansible.cfg")
    ours.read(CHECKOUT / "ansible.cfg")
    del ours["defaults"]["collections_path"]
    assert new == ours


@pytest.mark.parametrize("name", ["ansible.cfg", "inventory", "inventory/group_vars/all.yml", "run-matrix.yml/x"])
def test_init_writes_nothing_where_anything_of_the_users_is_in_the_way(tmp_path, capsys, name):
    before = contents(write_tree(tmp_path, {name: "mine"}))
    assert main(["init", str(tmp_path)]) == 2
    assert name.partition("/")[0] in capsys.readouterr().err
    assert contents(tmp_path) == before
