"""An axis that is only half added fails here, and not silently in a run."""

import re
from dataclasses import fields

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils import run_time
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.axis import AFTER_BOOT, BEFORE_BOOT
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.registry import AXES, list_task_files
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.config import Bios, Config, Microcode
from support.project import CHECKOUT


def test_every_field_of_a_config_that_sets_state_has_an_axis():
    others = {"name", "expect", "smt", "copy_of", "takes_back"}
    assert sorted(axis.key for axis in AXES) == sorted({each.name for each in fields(Config)} - others)


@pytest.mark.parametrize("axis", AXES, ids=lambda axis: axis.key)
def test_an_axis_has_the_tasks_the_host_code_and_the_row_in_the_manual_that_it_needs(axis):
    tasks = CHECKOUT / "roles" / (axis.role or "none") / "tasks"
    assert tuple(stage for stage in (BEFORE_BOOT, AFTER_BOOT) if (tasks / f"{stage}.yml").exists()) == axis.stages
    assert (axis.key in run_time.KINDS) == axis.at_run_time
    assert re.search(rf"^\| [^|]*`{axis.key}`", (CHECKOUT / "docs/configs.md").read_text(), re.MULTILINE)


def test_the_bios_is_set_first_and_the_boot_entry_is_written_last():
    stock, both = Config("Stock"), Config("Both", microcode=Microcode("firmware"), bios=Bios("A16"))

    def roles(config, system):
        return [file.split("/")[0] for file in list_task_files(BEFORE_BOOT, config, [stock, both], True, system)]

    assert roles(both, "linux") == ["bios", "microcode", "kernel_cmdline"]
    assert roles(stock, "linux") == ["bios", "kernel_cmdline"]
    assert roles(stock, "windows") == ["bios", "windows_mitigations"]
