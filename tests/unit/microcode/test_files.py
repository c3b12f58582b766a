"""Reading the vendors' files, and the early initrd, held against iucode_tool and the kernel's own code."""

import gzip
import lzma
import re
import subprocess
from pathlib import Path

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.observe.commands import find
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.microcode import amd, initrd, intel, library
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.microcode.patch import Cpu, signature
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import InputError
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.systems import INTEL
from hypothesis import given
from hypothesis import strategies as st
from support import microcode
from support.errors import raises
from support.microcode import KABY_LAKE, MILAN

MIXED = b"".join(
    [
        microcode.intel(KABY_LAKE, 0xB4, 0x10),
        microcode.intel(KABY_LAKE, 0xCA, 0xC0, kib=5),
        microcode.intel(0x90672, 0x2C, 0x07, also=[(0x90675, 0x07), (0xB06F2, 0x03)]),
        microcode.intel(0x686, 0x07, 0x01, sized=False),
    ]
)
AMD_FILE = microcode.amd((0x600F20, 0x6020, 0x6000852)) + microcode.amd(
    (MILAN, 0xA011, 0xA0011D5), (MILAN, 0xA011, 0xA0011DE), size=103
)
targets = st.tuples(st.integers(0x600, 0xFFFFF), st.integers(1, 255))
records = st.builds(
    lambda first, revision, also: microcode.intel(first[0], revision, first[1], also),
    targets,
    st.integers(1, 2**31 - 1),
    st.lists(targets, max_size=3),
)


def iucode_tool(*arguments):
    return subprocess.run([find("iucode_tool"), *arguments], capture_output=True, text=True, check=False)


def listed(path, *options):
    found = re.findall(r"sig (\w+), pf_mask (\w+), \S+ rev (\w+)", iucode_tool(*options, "-tb", path).stdout)
    return sorted(tuple(int(number, 16) for number in each) for each in found)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("microcode") / "file"


def test_a_signature_is_made_from_what_cpuinfo_shows():
    assert [signature(6, 0x9E, 11), signature(0x19, 1, 1), signature(15, 4, 1)] == [0x906EB, MILAN, 0xF41]


@given(st.lists(records, min_size=1, max_size=4).map(b"".join) | st.just(MIXED))
def test_iucode_tool_finds_the_same_revisions_for_the_same_cpus(file, content):
    file.write_bytes(content)
    ours = [(*target, patch.revision) for patch in library.read(file) for target in patch.targets]
    assert sorted(ours) == listed(file, "--list-all")


@pytest.mark.parametrize("cpu", [(KABY_LAKE, 0x10), (KABY_LAKE, 0x80), (KABY_LAKE, 1), (0xB06F2, 2), (0xB06F2, 4)])
def test_iucode_tool_selects_the_same_patch(file, cpu):
    file.write_bytes(MIXED)
    ours = [patch.revision for patch in library.read(file) if patch.fits(Cpu(INTEL, *cpu))]
    assert ours == [revision for _, _, revision in listed(file, "--list", "-s", "{:#x},{:#x}".format(*cpu))]


@given(st.integers(0, len(MIXED) - 1), st.integers(0, 7), st.booleans())
def test_what_is_damaged_is_refused_by_both(file, at, bit, cut):
    at += cut and at % 1024 == 0
    file.write_bytes(MIXED[:at] if cut else MIXED[:at] + bytes([MIXED[at] ^ 1 << bit]) + MIXED[at + 1 :])
    with pytest.raises(InputError) as caught:
        library.read(file)
    assert caught.value.code in ("cut-short", "damaged-file", "wrong-checksum", "no-microcode")
    assert iucode_tool("--list", "-tb", file).returncode


def test_amd_containers_give_each_patch_as_a_file_of_its_own():
    patches = list(amd.read(AMD_FILE))
    assert [(patch.revision, patch.targets) for patch in patches] == [
        (0x6000852, ((0x600F20, 0),)),
        (0xA0011D5, ((MILAN, 0),)),
        (0xA0011DE, ((MILAN, 0),)),
    ]
    assert patches[2].content == microcode.amd((MILAN, 0xA011, 0xA0011DE), size=103)


@given(st.integers(4, len(AMD_FILE) - 1), st.binary(max_size=4))
def test_a_cut_amd_file_never_gives_part_of_a_patch(at, tail):
    try:
        patches = list(amd.read(AMD_FILE[:at] + tail))
    except InputError:
        return
    whole = list(amd.read(AMD_FILE))[: len(patches)]
    assert [len(patch.content) for patch in patches] == [len(patch.content) for patch in whole]


def test_compressed_files_and_intels_old_text_read_the_same(file):
    numbers = [f"0x{int.from_bytes(MIXED[at : at + 4], 'little'):08x}," for at in range(0, len(MIXED), 4)]
    text = "\r\n".join(["/* Copyright (c) Intel, 0x1 */", "/* m10806e9.inc */", *numbers])
    for content in (gzip.compress(MIXED), lzma.compress(MIXED), text.encode()):
        file.write_bytes(content)
        assert library.read(file) == list(intel.read(MIXED))


def test_each_patch_is_found_again_by_its_revision(tmp_path):
    (tmp_path / "intel").write_bytes(gzip.compress(MIXED + microcode.intel(0x906EA, -2)))
    (tmp_path / "amd").write_bytes(AMD_FILE)
    patches = library.read(tmp_path)
    assert [library.find_by_revision(tmp_path, patch.revision) for patch in patches] == [[patch] for patch in patches]


def test_a_folder_passes_over_other_files_but_not_damaged_ones(tmp_path):
    for name, content in {"intel-ucode/06-8e-09": MIXED, "amd-ucode/fam19h.bin": AMD_FILE, "README": b"Hi"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(content)
    assert len(library.read(tmp_path)) == 7
    (tmp_path / "cut").write_bytes(MIXED[:3000])
    with raises("cut-short", str(tmp_path / "cut"), "2,048"):
        library.read(tmp_path)


def test_a_file_that_unpacks_to_too_much_is_refused(file):
    file.write_bytes(gzip.compress(bytes((library.MAX_FILE_MIB << 20) + 1), 1))
    with raises("too-large", "64 MiB"):
        library.read(file)


def test_the_initrd_is_a_cpio_with_the_patch_at_a_multiple_of_sixteen(file):
    patch = next(intel.read(MIXED))
    file.write_bytes(archive := initrd.pack_patch(patch))
    unpack = ["cpio", "--quiet", "-i", "--to-stdout", "-F", file, "kernel/x86/microcode/GenuineIntel.bin"]
    assert subprocess.check_output(unpack) == patch.content
    assert archive.index(patch.content) % 16 == 0


@pytest.mark.slow
def test_the_kernels_own_scan_takes_our_older_patch_and_not_the_distributions(tmp_path):
    (source,) = sorted(Path("/usr/src").glob("linux-source-*.tar.*"))[-1:]
    wanted = ["*/lib/earlycpio.c", "*/include/linux/earlycpio.h"]
    subprocess.run(["tar", "-xf", source, "--strip-components=1", "--wildcards", *wanted], cwd=tmp_path, check=True)
    for header in ("kernel.h", "string.h", "types.h"):
        (tmp_path / "include/linux" / header).touch()
    build = ["cc", "-I.", "-Iinclude", Path(__file__).with_name("scan.c"), "-o", "scan"]
    subprocess.run(build, cwd=tmp_path, check=True)

    def found(*initrds, vendor=INTEL):
        scan = [tmp_path / "scan", f"kernel/x86/microcode/{vendor}.bin"]
        return subprocess.check_output(scan, input=b"".join(initrds))

    older, newer = (microcode.intel(KABY_LAKE, revision) for revision in (0xB4, 0xF6))
    (tmp_path / "newer").write_bytes(newer)
    assert iucode_tool(f"--write-earlyfw={tmp_path}/early", "-tb", tmp_path / "newer").returncode == 0
    packaged = (tmp_path / "early").read_bytes() + gzip.compress(initrd.archive("init", b"#!/bin/sh"))
    ours = initrd.pack_patch(*intel.read(older))
    assert found(ours, packaged) == older
    assert found(packaged) == found(packaged, ours) == newer
    *_, patch = amd.read(AMD_FILE)
    assert found(initrd.pack_patch(patch), packaged, vendor=patch.vendor) == patch.content
    assert found(initrd.pack_patch(patch), packaged) == newer
