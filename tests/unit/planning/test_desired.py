"""sidelab_desired."""

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.matrix.desired import parse_desired
from support.errors import raises


@pytest.mark.parametrize(
    ("typed", "code"),
    [
        ({}, "sets-nothing"),
        ({"name": "x"}, "sets-nothing"),
        ("nosmt", "not-a-mapping"),
        ({"microcode": "firmware"}, "not-permanent"),
        ({"manual": "Flash"}, "not-permanent"),
        ({"cmdline": "a=$(reboot)"}, "odd-character"),
    ],
)
def test_what_cannot_be_applied_is_refused(typed, code):
    with raises(code):
        parse_desired(typed)


def test_an_empty_line_asks_for_the_kernels_defaults():
    assert parse_desired({"cmdline": ""}).cmdline == []
