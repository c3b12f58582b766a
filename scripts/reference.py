"""Write docs/settings.md from the roles' argument specs. With --check, only fail if it is stale."""

import argparse
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import yaml

CHECKOUT = Path(__file__).resolve().parents[1]
PAGE = Path("docs/settings.md")
SETTINGS_ROLE = "sidelab"
OPENING = """\
<!-- Written by `make docs` from roles/*/meta/argument_specs.yml. Edit those. -->
# Settings and roles

Settings are Ansible variables: put them in `inventory/hosts.yml` or `group_vars/fleet.yml`, or pass
them with `-e`. They can differ by group or host, except the run's name, folder and seed and what the
report alone uses, which are taken from the first host. Lengths of time are written `90`, `90s`, `15m` or `2h`.
"""
ROLES = """\
## Roles

The playbooks string these together. Those that neither follow nor belong to another also work in a playbook of yours,
as `sidelab.fleet.NAME`; `tasks_from` picks an entry point. Ansible has the same pages, and one for each module:

```sh
ansible-doc --type role sidelab.fleet.kernel_cmdline
ansible-doc --list sidelab.fleet
```
"""
Spec = Mapping[str, Any]


def page(checkout: Path) -> str:
    specs = {
        path.parents[1].name: yaml.safe_load(path.read_text())["argument_specs"]
        for path in sorted(checkout.glob("roles/*/meta/argument_specs.yml"))
    }
    lines = [OPENING, *_table(specs[SETTINGS_ROLE]["main"]["options"]), ROLES]
    for role, entries in specs.items():
        lines += [
            f"### {role}",
            "",
            *(f"- `{name}`: {each['short_description']}." for name, each in entries.items()),
            "",
        ]
        options = {name: each for entry in entries.values() for name, each in entry.get("options", {}).items()}
        lines += _table(options) if options and role != SETTINGS_ROLE else []
    return "\n".join(lines)


def _table(options: Mapping[str, Spec]) -> Iterator[str]:
    yield from ("| variable | default | meaning |", "|---|---|---|")
    for name, option in options.items():
        choices = f" From: {', '.join(option['choices'])}." if "choices" in option else ""
        yield f"| `{name}` | {_default(option)} | {option['description']}{choices} |"
    yield ""


def _default(option: Spec) -> str:
    if "default" not in option:
        return "required" if option.get("required") else ""
    return f"`{yaml.safe_dump(option['default'], default_flow_style=True).splitlines()[0]}`"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("checkout", nargs="?", type=Path, default=CHECKOUT)
    arguments = parser.parse_args()
    path, text = arguments.checkout / PAGE, page(arguments.checkout)
    if not arguments.check:
        path.write_text(text)
    elif path.read_text() != text:
        raise SystemExit(f"{PAGE} is stale. Run: make docs")


if __name__ == "__main__":
    main()
