"""The roles' files, as data."""

import yaml

from .project import CHECKOUT

ROLES = sorted(CHECKOUT.resolve().glob("roles/*"))


def read_specs(role):
    return yaml.safe_load((role / "meta/argument_specs.yml").read_text())["argument_specs"]


def walk_mappings(value):
    """Yield every mapping in YAML data, at any depth."""
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from walk_mappings(part)
