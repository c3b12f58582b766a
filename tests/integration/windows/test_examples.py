"""Ansible plans each example for Windows."""

import pytest
from support import manual
from support.windows import CODE

PLANNED = {
    "windows-bios-versions": ("A14", ["3 configs x 6 rounds in blocks", "3 BIOS flashes", "cinebench multi x"]),
    "windows-bios-by-switches": ("F9", ["6 configs x 6 rounds in blocks", "2 BIOS flashes", "/temp x", "/lib x"]),
}


@pytest.mark.parametrize("example", [e for e in manual.EXAMPLES if "windows" in e.name], ids=lambda e: e.stem)
def test_the_example_plans_its_study(project, install, example):
    bios, expected = PLANNED[example.stem]
    machine = install(bios=bios)
    paths = [
        (r"C:\Benchmarks\CINEBENCH R15\CINEBENCH Windows 64 Bit.exe", CODE / "tools/cinebench.exe"),
        ("D:\\", machine.folder / "temp"),
        ("E:\\", machine.folder / "lib"),
    ]
    printed = manual.plan(project, example, {"win": machine.inventory()}, paths)
    assert [words for words in expected if words not in printed] == [], printed
