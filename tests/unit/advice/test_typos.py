"""A mistyped setting is replaced with the message's own guess."""

import json
import re

import pytest
from support.errors import raises


@pytest.mark.parametrize(
    ("code", "typo", "given"),
    [
        ("unknown-setting", "setle", {"setle": 0}),
        ("unknown-choice", "untrusted_user", {"threat_model": "untrusted_user"}),
        ("unknown-key", "cmdlien", {"matrix": [{"name": "Stock"}, {"name": "Off", "cmdlien": "mitigations=off"}]}),
        ("unknown-key", "comand", {"workloads": [{"name": "build", "comand": "x"}]}),
    ],
)
def test_the_guess_is_taken(operator, code, typo, given):
    user = operator()
    with raises(code, typo) as caught:
        user.settings(**given).validate()
    user.assert_stock()
    guess = re.search(r"Did you mean '?(?:sidelab_)?(\w+)", str(caught.value))[1]
    user.succeeds(**json.loads(json.dumps(given).replace(f'"{typo}"', f'"{guess}"')))
