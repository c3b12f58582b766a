"""Write the files that are generated from the table of settings and from the roles' argument specs.

With --check, write nothing, and fail if one of them is stale.
"""

import argparse
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml
from ansible_collections.sidelab.fleet.plugins.plugin_utils.settings.setting import Setting
from ansible_collections.sidelab.fleet.plugins.plugin_utils.settings.table import SETTINGS

CHECKOUT = Path(__file__).resolve().parents[1]
TABLE = "plugins/plugin_utils/settings/table.py"
NOTICE = "Written by `make docs`. To change it, edit {}."
SIDELAB_SPECS = """\
argument_specs:
  preflight:
    short_description: Check Ansible's version and the Python libraries
  main:
    short_description: Check the controller and every host's settings, and open the run
    description:
      - The role reports the faults in all hosts' settings together, before any host is changed.
      - >-
        In your own playbook, use only the entry point C(preflight).
        The playbook C(sidelab.fleet.run_matrix) runs C(main) before the role plan.
    examples: |
      - name: Check the controller
        ansible.builtin.include_role:
          name: sidelab.fleet.sidelab
          tasks_from: preflight
    options:
"""
OPENING = """\
# Settings and roles

Settings are Ansible variables: put them in `inventory/hosts.yml` or `group_vars/fleet.yml`, or pass them with `-e`.
They can differ by group or host. The exceptions are the run's name, folder and seed, and the settings that only the
report uses: Sidelab takes those from the first host.

Write a length of time as `90`, `90s`, `15m` or `2h`. A list can also be a single item, or `a,b` with `-e`.
A setting of type `raw` has several forms, which its description or its section's page gives.
"""
ROLES = """\
## Roles

The playbooks run these roles. Each role's page says whether you can use it in your own playbook, as
`sidelab.fleet.NAME`. Ansible has the same pages, and one for each module:

```sh
ansible-doc --type role sidelab.fleet.kernel_cmdline
ansible-doc --list sidelab.fleet
```

| role | what it does |
|---|---|"""
Spec = Mapping[str, Any]


def render_files(checkout: Path) -> dict[str, str]:
    """Return the text of each generated file, by its path in the checkout."""
    sidelab_specs = _render_sidelab_specs()
    texts = {path.parents[1].name: path.read_text() for path in checkout.glob("roles/*/meta/argument_specs.yml")}
    texts["sidelab"] = sidelab_specs
    roles = {role: yaml.safe_load(texts[role])["argument_specs"] for role in sorted(texts)}
    return {
        "roles/sidelab/defaults/main.yml": _render_defaults(),
        "roles/sidelab/meta/argument_specs.yml": sidelab_specs,
        "docs/settings.md": _render_reference(roles),
        **{f"roles/{role}/README.md": _render_readme(role, entries) for role, entries in roles.items()},
    }


def _render_defaults() -> str:
    lines = [name + (":" if row.default is None else f": {_flow(row.default)}") for name, row in SETTINGS.items()]
    return "\n".join(["---", f"# {NOTICE.format(TABLE)}", *lines, ""])


def _render_sidelab_specs() -> str:
    lines = []
    for name, row in SETTINGS.items():
        option = _build_option(row)
        # Ansible refuses null for a list that has a default, and null is a natural way to write an empty list.
        if row.default == []:
            del option["default"]
        description = textwrap.wrap(option.pop("description"), 110, break_on_hyphens=False)
        lines += [f"{name}:", "  description: >-", *(f"    {line}" for line in description)]
        lines += [f"  {key}: {_flow(value)}" for key, value in option.items()]
    options = textwrap.indent("\n".join(lines), " " * 6)
    return f"---\n# {NOTICE.format(TABLE)}\n{SIDELAB_SPECS}{options}\n"


def _build_option(row: Setting[Any]) -> dict[str, Any]:
    option = {
        "description": row.description,
        "type": row.kind.type,
        "elements": row.kind.elements,
        "choices": list(row.kind.choices()) if row.kind.choices else None,
        "no_log": row.kind.secret or None,
        "default": row.default,
    }
    return {key: value for key, value in option.items() if value is not None}


def _render_reference(roles: Mapping[str, Spec]) -> str:
    lines = [f"<!-- {NOTICE.format(TABLE)} -->", OPENING]
    for section in dict.fromkeys(row.section for row in SETTINGS.values()):
        options = {name: _build_option(row) for name, row in SETTINGS.items() if row.section == section}
        lines += [f"## {section.title}", "", f"See [{section.page}]({section.page}).", "", *_list_variables(options)]
    lines.append(ROLES)
    for role, entries in roles.items():
        lines.append(f"| [{role}](../roles/{role}/README.md) | {entries['main']['short_description']}. |")
    return "\n".join([*lines, ""])


def _render_readme(role: str, entries: Spec) -> str:
    main = entries["main"]
    source = TABLE if role == "sidelab" else "meta/argument_specs.yml"
    lines = [f"<!-- {NOTICE.format(source)} -->", f"# sidelab.fleet.{role}", "", f"{main['short_description']}.", ""]
    lines += [f"{_markdown(paragraph)}\n" for paragraph in main["description"]]
    lines += ["## Example", "", f"```yaml\n{main['examples']}```", ""]
    lines += ["## Entry points", "", "| `tasks_from` | what it does |", "|---|---|"]
    lines += [*(f"| `{name}` | {entry['short_description']}. |" for name, entry in entries.items()), ""]

    options: dict[str, Spec] = {}
    for entry in entries.values():
        for name, option in entry.get("options", {}).items():
            options.setdefault(name, option)
    if own := {name: option for name, option in options.items() if name.startswith(f"{role}_")}:
        lines += ["## Variables", "", *_list_variables(own)]
    if foreign := {name: option for name, option in options.items() if name not in own}:
        lines += ["## What it reads from other roles", "", *_list_foreign_variables(foreign, entries)]
    return "\n".join(lines)


def _list_variables(options: Mapping[str, Spec]) -> Iterator[str]:
    yield from ("| variable | type | default | meaning |", "|---|---|---|---|")
    for name, option in options.items():
        default = f"`{_flow(option['default'])}`" if "default" in option else ""
        choices = f" Choose from: {_quote_all(option['choices'])}." if "choices" in option else ""
        meaning = _markdown(option["description"]) + choices
        yield f"| `{name}` | {option['type']} | {'required' if option.get('required') else default} | {meaning} |"
    yield ""


def _list_foreign_variables(options: Mapping[str, Spec], entries: Spec) -> Iterator[str]:
    yield from ("| variable | required by | meaning |", "|---|---|---|")
    for name, option in options.items():
        needing = [key for key, entry in entries.items() if entry.get("options", {}).get(name, {}).get("required")]
        yield f"| `{name}` | {_quote_all(needing)} | {_markdown(option['description'])} |"
    yield ""


def _flow(value: object) -> str:
    """Write a value as YAML on one line."""
    return yaml.safe_dump(value, default_flow_style=True, width=1000).splitlines()[0]


def _markdown(text: str) -> str:
    """Turn Ansible's markup for code, C(...), into backticks."""
    return re.sub(r"\bC\((.+?)\)", r"`\1`", text)


def _quote_all(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("checkout", nargs="?", type=Path, default=CHECKOUT)
    arguments = parser.parse_args()
    stale = []
    for name, text in render_files(arguments.checkout).items():
        path = arguments.checkout / name
        if not arguments.check:
            path.write_text(text)
        elif not path.exists() or path.read_text() != text:
            stale.append(name)
    if stale:
        raise SystemExit(f"These files are stale: {', '.join(stale)}. Run: make docs")


if __name__ == "__main__":
    main()
