from contextlib import ExitStack

import pytest
from support.firmware import Machine


@pytest.fixture
def build(tmp_path):
    """Makes a machine whose BMC has these quirks."""
    with ExitStack() as stack:

        def machine(*quirks):
            folder = tmp_path / f"machine{len(list(tmp_path.iterdir()))}"
            folder.mkdir()
            return stack.enter_context(Machine(folder).build(quirks).serving())

        yield machine
