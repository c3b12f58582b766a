"""Each test here meets a refusal, follows its advice, and must end with a whole run and a stock host."""

import os
import re

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders import one_shot
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder
from support import microcode
from support.layouts import DEBIAN
from support.model_host import ModelHost, merged
from support.model_run import HOST, ModelRuns

NEWER_MICROCODE = microcode.intel(microcode.KABY_LAKE, 0xF4, 0x80)


class InspectedHost(ModelHost):
    """Its survey has what the real code finds in its boot files."""

    def survey(self, *_):
        found = super().survey()
        return found | {"boot": merged(found["boot"] | one_shot.inspect(self.root), self.facts.get("boot", {}))}


class Operator(ModelRuns):
    def start(self, run="night", **settings):
        list(self.run(run, self.settings(**settings)))
        return self.states()[run]

    def is_told(self, advice, **settings):
        """Return the match. Whatever went wrong, the host is as it was."""
        said = self.start(**settings).detail
        self.assert_stock()
        found = re.search(advice, said)
        assert found, said
        return found

    def succeeds(self, run="night", **settings):
        state = self.start(run, **settings)
        assert (state.word, state.detail) == ("stock", "")
        folder = RunFolder(self.reports / run).host(HOST)
        void = [path.read_text() for _, is_void, path in folder.trial_files() if is_void]
        assert len(folder.trial_files()) >= 2
        assert void == []
        self.assert_stock()

    def assert_stock(self):
        host = self.host
        assert (host.is_touched(), host.is_armed, host.options, host.serving) == (False, False, "", True)


@pytest.fixture
def operator(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path / "host/bin"))
    for slow in ("sync", "fsync"):
        monkeypatch.setattr(os, slow, lambda *_: None)
    return lambda files=DEBIAN: Operator(tmp_path, InspectedHost(tmp_path / "host", files))


@pytest.fixture
def microcode_matrix():
    """Give the host a CPU that takes microcode, and return the settings of a matrix that loads a file."""

    def fit(user, content=NEWER_MICROCODE, **facts):
        cpu = {"vendor": "GenuineIntel", "family": "6", "model": "142", "stepping": "9"}
        loader = {"loader": True, "platform": 0x80, "log": ["Updated early from: 0x000000b4"], "log_is_whole": True}
        user.host.facts = merged({"machine": {"cpu": cpu}, "microcode": loader}, facts)
        (user.path / "ucode").write_bytes(content)
        return {"matrix": [{"name": "Stock"}, {"name": "New", "microcode": "ucode"}]}

    return fit
