"""The specs and ansible-doc's pages say what the code does, and the manual's links lead somewhere."""

import json
import re
import shutil
import subprocess
import sys

import pytest
import yaml
from ansible_collections.sidelab.fleet.plugins.plugin_utils.settings.table import SETTINGS
from support import manual
from support.project import CHECKOUT, TOOLS
from support.roles import ROLES, read_specs, walk_mappings

PREFIX = "sidelab.fleet."


def ansible_doc(*arguments):
    command = [TOOLS / "ansible-doc", "--json", *arguments]
    done = subprocess.run(command, cwd=CHECKOUT, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    assert (done.returncode, "sidelab" in done.stderr) == (0, False), done.stderr
    return json.loads(done.stdout)


def list_plugins(*folders):
    return {PREFIX + path.stem for folder in folders for path in CHECKOUT.glob(f"plugins/{folder}/*.py")}


@pytest.fixture(scope="module")
def tasks():
    files = [*CHECKOUT.glob("roles/*/tasks/*.yml"), *CHECKOUT.glob("playbooks/*.yml")]
    return [task for path in files for task in walk_mappings(yaml.safe_load(path.read_text()))]


@pytest.fixture(scope="module")
def pages():
    return ansible_doc(*list_plugins("action", "modules"))


def test_every_plugin_and_role_has_its_page(pages):
    assert pages.keys() == list_plugins("action", "modules")
    for name, page in pages.items():
        assert name.startswith(f"{PREFIX}_") == page["doc"]["short_description"].startswith("Internal: "), name
    assert all(page["doc"]["description"] and yaml.safe_load(page["examples"]) for page in pages.values())
    assert ansible_doc("--type", "callback", *list_plugins("callback")).keys() == list_plugins("callback")
    roles = {PREFIX + role.name for role in ROLES}
    assert ansible_doc("--type", "role", *roles).keys() == roles


def test_every_argument_that_a_role_or_an_example_passes_is_on_its_modules_page(pages, tasks):
    tasks = [*tasks, *walk_mappings([yaml.safe_load(page["examples"]) for page in pages.values()])]
    passed = {(name, key) for task in tasks for name in pages.keys() & task.keys() for key in task[name] or {}}
    assert len(passed) > 50
    assert {(name, key) for name, key in passed if key not in pages[name]["doc"].get("options", {})} == set()


@pytest.mark.parametrize("role", ROLES, ids=lambda role: role.name)
def test_a_roles_specs_have_its_defaults_and_every_entry_point_in_use(role, tasks):
    specs, file = read_specs(role), role / "defaults/main.yml"
    options = {name: each for entry in specs.values() for name, each in entry.get("options", {}).items()}
    own = {name: each for name, each in options.items() if name.startswith(f"{role.name}_")}
    optional = {name: each.get("default") for name, each in own.items() if not each.get("required")}
    defaults = yaml.safe_load(file.read_text()) if file.exists() else {}
    if role.name == "sidelab":
        # Its specs leave out an empty list as a default, so that Ansible accepts null for it.
        defaults = {name: None if value == [] else value for name, value in defaults.items()}
    assert optional == defaults
    used = {task.get("tasks_from", "main") for task in tasks if task.get("name") == PREFIX + role.name}
    assert used <= specs.keys() <= {path.stem for path in role.glob("tasks/*.yml")}


@pytest.mark.parametrize(
    ("changed", "written", "text"),
    [
        ("roles/bios/meta/argument_specs.yml", "roles/bios/README.md", "| `bios_reboot` | bool | `true` |"),
        ("roles/sidelab/defaults/main.yml", "roles/sidelab/defaults/main.yml", "sidelab_reboot_ok: false"),
    ],
)
def test_a_change_makes_a_generated_file_stale_until_it_is_written_again(tmp_path, changed, written, text):
    for folder in ("roles", "docs"):
        shutil.copytree(CHECKOUT / folder, tmp_path / folder)

    def reference(*options):
        command = [sys.executable, "-m", "scripts.reference", *options, tmp_path]
        return subprocess.run(command, cwd=CHECKOUT, capture_output=True, text=True, check=False)

    (tmp_path / changed).write_text((tmp_path / changed).read_text().replace(": false", ": true"))
    stale = reference("--check")
    assert (stale.returncode, written in stale.stderr) == (1, True)
    assert [reference().returncode, reference("--check").returncode] == [0, 0]
    assert text in (tmp_path / written).read_text()


@pytest.mark.parametrize(
    "page", [*manual.PAGES, *(role / "README.md" for role in ROLES)], ids=lambda page: str(page.relative_to(CHECKOUT))
)
def test_a_pages_links_and_settings_exist(page):
    text = page.read_text()
    assert set(re.findall(r"(?<![\w.-])sidelab_[a-z_]+", text)) <= SETTINGS.keys()
    for _, block in manual.blocks(page, "yaml"):
        assert yaml.safe_load(block)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / file if file else page
        assert target.exists(), file
        headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], (file, anchor)


def test_the_messages_that_troubleshooting_quotes_exist():
    headings = re.findall(r"^\*\*(.+)\*\*$", (CHECKOUT / "docs/troubleshooting.md").read_text(), re.MULTILINE)
    quoted = re.findall(r'"([^"]+)"', "\n".join(headings))
    # A long message is split over several string literals.
    code = "".join(re.sub(r'"\n +f?"', "", path.read_text()) for path in CHECKOUT.glob("plugins/**/*.py"))
    assert (len(quoted) > 10, [each for each in quoted if each not in code]) == (True, [])
