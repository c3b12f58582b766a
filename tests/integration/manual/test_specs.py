"""Ansible's own validator accepts what the manual shows, and each role declares the variables that it reads."""

import datetime
import json
import re

import jinja2.meta
import pytest
import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator
from ansible_collections.sidelab.fleet.plugins.plugin_utils.settings.parsing import Settings
from ansible_collections.sidelab.fleet.plugins.plugin_utils.settings.table import SETTINGS
from jinja2.defaults import DEFAULT_FILTERS, DEFAULT_TESTS
from support import manual
from support.project import CHECKOUT, LOCAL
from support.roles import ROLES, read_specs, walk_mappings

OPTIONS = read_specs(CHECKOUT / "roles/sidelab")["main"]["options"]
ANSIBLES_OWN = {"ansible_check_mode", "ansible_failed_result", "inventory_hostname", "omit", "role_path"}
# These keywords hold an expression without {{ }}.
CONDITIONS = ("when", "failed_when", "changed_when", "break_when", "until", "that")


def validate(options, variables):
    return ArgumentSpecValidator(options).validate(variables, validate_role_argument_spec=True)


def find_shown_settings(text, blocks):
    """Yield each setting and value in YAML blocks, in `name: value` and in -e name=value."""
    for block in [*blocks, *re.findall(r"`(sidelab_\w+: [^`]+)`", text)]:
        for mapping in walk_mappings(yaml.safe_load(block)):
            yield from ((name, value) for name, value in mapping.items() if name in SETTINGS)
    yield from re.findall(r"-e (sidelab_\w+)=([^\s`]+)", text)


def test_the_specs_accept_every_setting_that_the_manual_shows():
    sources = [(page.read_text(), [block for _, block in manual.blocks(page, "yaml")]) for page in manual.PAGES]
    sources += [(path.read_text(), [path.read_text()]) for path in [*manual.EXAMPLES, *CHECKOUT.glob("group_vars/*")]]
    shown = [pair for source in sources for pair in find_shown_settings(*source)]
    assert len(shown) > 50
    assert [error for name, value in shown for error in validate(OPTIONS, {name: value}).error_messages] == []


@pytest.mark.parametrize(
    "variables",
    [
        yaml.safe_load((CHECKOUT / "roles/sidelab/defaults/main.yml").read_text()),
        {name: None for name, row in SETTINGS.items() if row.default in (None, [])},
        {"sidelab_kernels": "6.1,6.12", "sidelab_services": "a,b", "sidelab_workloads": "syscall,compute"},
        {"sidelab_kernels": "6.1", "sidelab_keep_services": "a", "sidelab_bios_ignore": "Boot Order"},
        {"sidelab_matrix": {"name": "A"}, "sidelab_workloads": {"name": "syscall"}, "sidelab_checks": "echo a,b"},
        {"sidelab_matrix": "update", "sidelab_candidate": {"kernel": "6.12"}, "sidelab_checks": {"command": "true"}},
        {"sidelab_budget": "3%", "sidelab_precision": "1%", "sidelab_at_once": "5%", "sidelab_negligible": 0.5},
        {"sidelab_budget": {"default": "3%", "p99": 20}, "sidelab_at_once": 10, "sidelab_capacity": 40},
        {"sidelab_rounds": "3", "sidelab_reboot_ok": "true", "sidelab_turbo": "off", "sidelab_seed": "7"},
        {"sidelab_run": datetime.date(2026, 1, 1), "sidelab_deadline": datetime.datetime(2030, 1, 31, 6)},
        {"sidelab_run": 42, "sidelab_settle": 0, "sidelab_timeout": 90, "sidelab_pin": 2},
        {"sidelab_pin": "0-3,8", "sidelab_background": {"load": "memory", "workers": "all"}},
        {"sidelab_pin": [0, 1], "sidelab_background": "compute", "sidelab_threat_model": "untrusted_guests"},
    ],
    ids=lambda variables: next(iter(variables)),
)
def test_ansible_reads_each_form_of_a_value_as_sidelab_does(variables, tmp_path):
    checked = validate(OPTIONS, variables)
    assert checked.error_messages == []

    def parse(given):
        settings = Settings(given, given.get, tmp_path)
        settings.validate()
        public = {name: value for name, value in vars(settings).items() if not name.startswith("_")}
        # Ansible writes a time with a space, and Sidelab with a T.
        return repr({**public, "names": None, "lookup": None}).replace("31T06", "31 06")

    assert parse({name: checked.validated_parameters[name] for name in variables}) == parse(variables)


@pytest.mark.parametrize("name", ["sidelab_seed", "sidelab_reboot_ok", "sidelab_bmc", "sidelab_threat_model"])
def test_the_specs_refuse_a_value_of_the_wrong_type(name):
    (error,) = validate(OPTIONS, {name: "many"}).error_messages
    assert name in error


def test_a_playbook_can_include_the_role_with_validation_and_logs_no_secret(project):
    include = {"include_role": {"name": "sidelab.fleet.sidelab"}}
    bmc = {"address": "bmc.invalid", "username": "root", "password": "hunter2"}
    good = {"sidelab_bmc": bmc, "sidelab_bios_password": "hunter2", "sidelab_run": datetime.date(2026, 1, 1)}
    bad = {"sidelab_bmc": "hunter2", "sidelab_bios_password": "hunter2"}
    playbook = project.write_playbook([include | {"vars": good}, include | {"vars": bad}])
    options = ("-vvv", "-e", "sidelab_services=a,b", "-e", "sidelab_budget=3%")
    done = project.play(LOCAL, *options, playbook=playbook, matrix=[{"name": "A"}, {"name": "B"}])
    assert done.returncode == 2, done.stdout
    assert "reports/2026-01-01" in done.stdout
    assert "argument 'sidelab_bmc'" in done.stdout
    assert "hunter2" not in done.stdout


@pytest.mark.parametrize("role", ROLES, ids=lambda role: role.name)
def test_a_roles_example_fits_the_specs(role):
    tasks = yaml.safe_load(read_specs(role)["main"]["examples"])
    assert "sidelab.fleet." in json.dumps(tasks)
    for task in tasks:
        if playbook := task.get("ansible.builtin.import_playbook"):
            assert (CHECKOUT / f"playbooks/{playbook.removeprefix('sidelab.fleet.')}.yml").exists()
        if call := task.get("ansible.builtin.include_role"):
            specs = read_specs(role.with_name(call["name"].removeprefix("sidelab.fleet.")))
            options = OPTIONS | specs[call.get("tasks_from", "main")].get("options", {})
            assert validate(options, task.get("vars", {})).error_messages == []


def find_read_variables(value):
    """Return the variables that the templates and conditions in YAML data read."""
    if isinstance(value, list):
        return set().union(*map(find_read_variables, value))
    if isinstance(value, dict):
        conditions = [value[key] for key in CONDITIONS if key in value]
        flat = [each for part in conditions for each in (part if isinstance(part, list) else [part])]
        templates = [f"{{{{ {each} }}}}" for each in flat if "{{" not in str(each)]
        return find_read_variables([*value.values(), *templates])
    if not isinstance(value, str):
        return set()
    environment = jinja2.Environment()
    template = environment.parse(value)
    # Jinja refuses a filter or a test that it does not know, such as Ansible's.
    environment.filters = {node.name: str for node in template.find_all(jinja2.nodes.Filter)} | DEFAULT_FILTERS
    environment.tests = {node.name: str for node in template.find_all(jinja2.nodes.Test)} | DEFAULT_TESTS
    return jinja2.meta.find_undeclared_variables(template)


def find_set_variables(tasks):
    found = set()
    for task in walk_mappings(tasks):
        found |= {*task.get("vars", {}), *task.get("ansible.builtin.set_fact", {})}
        found |= {task[key] for key in ("register", "loop_var") if key in task}
    return found


def read_task_files(role, entry):
    """Return the tasks of an entry point, and of the role's other files that it imports or includes, by file."""
    files, pending = {}, [role / f"tasks/{entry}.yml"]
    while pending:
        path = pending.pop()
        files[path] = yaml.safe_load(path.read_text())
        for task in walk_mappings(files[path]):
            name = task.get("ansible.builtin.import_tasks") or task.get("ansible.builtin.include_tasks")
            if task.get("name") == f"sidelab.fleet.{role.name}":
                name = f"{task.get('tasks_from', 'main')}.yml"
            if isinstance(name, str) and "{{" not in name:
                target = (path.parent / name).resolve()
                if target.parent == path.parent and target not in files:
                    pending.append(target)
    return files


@pytest.mark.parametrize("role", ROLES, ids=lambda role: role.name)
def test_a_role_declares_what_it_reads_from_other_roles(role):
    specs = read_specs(role)
    files = {entry: read_task_files(role, entry) for entry in specs}
    assert {path for each in files.values() for path in each} == set(role.glob("tasks/*.yml"))
    given = {}
    for path in [*role.glob("defaults/main.yml"), *role.glob("vars/main.yml")]:
        given |= yaml.safe_load(path.read_text())
    set_anywhere = find_set_variables([[*each.values()] for each in files.values()])
    own = {*given, *(name for name in set_anywhere if name.lstrip("_").startswith(f"{role.name}_"))}

    for entry, spec in specs.items():
        tasks = list(files[entry].values())
        read = find_read_variables(tasks)
        while more := find_read_variables([given.get(name) for name in read]) - read:
            read |= more
        declared = spec.get("options", {}).keys()
        assert read - own - find_set_variables(tasks) - ANSIBLES_OWN - declared == set(), f"{entry} does not declare"
        assert declared - read - own == set(), f"{entry} does not read"
