import os

import pytest
from support.loaders import build


@pytest.fixture
def host(tmp_path, monkeypatch):
    """Return a function that writes files into a mock host, whose own tools are on the PATH."""
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    # Syncing this whole machine would take seconds.
    monkeypatch.setattr(os, "sync", lambda: None)
    return lambda files: build(tmp_path, files)
