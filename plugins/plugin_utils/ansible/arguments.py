"""Check a task's arguments against the action's page in plugins/modules/, so that the two cannot disagree."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from ansible.module_utils.common.arg_spec import ArgumentSpecValidator

from ..common.errors import InputError
from ..common.values import choices_hint

Spec = dict[str, dict[str, Any]]
PAGES = Path(__file__).parents[2] / "modules"
_CHECKED = ("type", "elements", "choices", "required")


def read_spec(action: str) -> Spec:
    """Read an action's options from its page. Defaults are left out, because the code applies them."""
    (page,) = re.findall(r'^DOCUMENTATION = r"""(.*?)"""', (PAGES / f"{action}.py").read_text(), re.S | re.M)
    options = yaml.safe_load(page).get("options", {})
    return {name: {key: option[key] for key in _CHECKED if key in option} for name, option in options.items()}


def validate(spec: Spec, args: Mapping[str, Any]) -> dict[str, Any]:
    """Return the arguments in their types, with any defaults of `spec`. A null counts as not given."""
    for name in (name for name in args if name not in spec):
        hint = choices_hint(str(name), spec) if spec else "It takes none"
        raise InputError(f"'{name}' is not one of its arguments. {hint}", code="unknown-argument")
    checked = ArgumentSpecValidator(spec).validate({name: value for name, value in args.items() if value is not None})
    if checked.error_messages:
        raise InputError("; ".join(checked.error_messages), code="bad-argument")
    return dict(checked.validated_parameters)
