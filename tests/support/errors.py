"""Assert on an error's code, so that its message can be reworded freely."""

from contextlib import contextmanager

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.errors import SidelabError


@contextmanager
def raises(code, *naming):
    """`naming` has data that the message must quote, such as a setting's name or a value. Never its prose."""
    with pytest.raises(SidelabError) as caught:
        yield caught
    assert caught.value.code == code, caught.value
    assert [each for each in naming if each not in str(caught.value)] == [], caught.value
