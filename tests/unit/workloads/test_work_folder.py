"""A work folder that is mounted noexec."""

import os
import re
from types import SimpleNamespace

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.runner import needs
from support.hosts import settings, write_tree

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.fixture
def unmet(tmp_path, monkeypatch):
    real = os.statvfs

    def statvfs(path):
        found = real(path)
        fields = {name: getattr(found, name) for name in dir(found) if name.startswith("f_")}
        return SimpleNamespace(**fields | {"f_flag": os.ST_NOEXEC}) if path == tmp_path else found

    monkeypatch.setattr(os, "statvfs", statvfs)
    write_tree(tmp_path, {"load.sh": "true", "tools/helper": "#!/bin/sh", "data.csv": "1"})

    def find(entry, work_dir=tmp_path / "work"):
        typed = entry if isinstance(entry, str) else {"name": "w", **entry}
        return needs.check_needs(settings(tmp_path, workloads=[typed]).workloads[0].job, str(work_dir), None, "debian")[
            "unmet"
        ]

    return find


@pytest.mark.parametrize(
    "entry",
    [
        "os",
        {"command": "./load.sh"},
        {"command": "sh load.sh", "files": ["load.sh", "tools"]},
        {"command": "make bench", "prepare": "make"},
    ],
)
def test_it_is_refused_in_the_plan_and_the_advised_folder_is_accepted(unmet, entry):
    (refusal,) = unmet(entry)
    advised = re.search(r"is mounted noexec\. Set sidelab_work_dir to (/\S+)$", refusal)[1]
    assert unmet(entry, advised) == []
    assert os.access(advised, os.W_OK)


@pytest.mark.parametrize(
    "entry",
    ["syscall", "all_cpus", "render", {"command": "sleep 1"}, {"command": "sort data.csv", "files": "data.csv"}],
)
def test_a_workload_that_runs_no_program_from_it_is_not_refused(unmet, entry):
    assert unmet(entry) == []
