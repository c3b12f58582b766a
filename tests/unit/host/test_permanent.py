"""Permanent boot settings, in each distribution's files. The scenarios apply-* boot them."""

import os
import shutil
from pathlib import Path

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders import efi
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import commands
from ansible_collections.sidelab.fleet.plugins.module_utils.permanent import host as permanent
from ansible_collections.sidelab.fleet.plugins.module_utils.permanent import parts
from ansible_collections.sidelab.fleet.plugins.module_utils.permanent.parts import Past, Wanted
from hypothesis import given
from hypothesis import strategies as st
from support import layouts
from support.errors import raises
from support.loaders import NEW, OLD, block, build, kernel_image, snapshot
from support.unified_layouts import UNIFIED

NO_SMT, OWN = Wanted(["mds", "nosmt"], ["nosmt"]), Wanted()
DEFAULTS = f"""# Ours
GRUB_DEFAULT=id-{OLD}
GRUB_CMDLINE_LINUX="mds=off  key=hunter2"
GRUB_CMDLINE_LINUX_DEFAULT='quiet'
"""
OPTIONS = "root=/dev/x ro mds=off key=hunter2 quiet"
# It reads the settings as grub-mkconfig does. {0} is where it finds more of them.
MKCONFIG = """#!/bin/sh
root=${{0%/bin/*}}
for file in "$root"/etc/default/grub {0}; do [ ! -e "$file" ] || . "$file"; done
{{
echo "load_env; set default='$GRUB_DEFAULT'; save_env next_entry"
for image in $(cd "$root/boot"; ls -r vmlinuz-*); do
  echo "menuentry 'L ${{image#*-}}' --id id-${{image#*-}} {{"
  echo "linux /boot/$image root=/dev/x ro $GRUB_CMDLINE_LINUX $GRUB_CMDLINE_LINUX_DEFAULT $MORE; }}"
done
echo 'source $prefix/custom.cfg'
}} >"$(ls -d "$root"/boot/grub*)/grub.cfg"
"""
GENERATED = {"etc/default/grub": DEFAULTS, "proc/cmdline": f"BOOT_IMAGE=/boot/vmlinuz-{OLD} {OPTIONS}"}
ENTRIES = "boot/loader/entries"
RED_HAT = layouts.RED_HAT | GENERATED | {"etc/sysconfig/kernel": "UPDATEDEFAULT=yes\nDEFAULTKERNEL=kernel-core\n"}


def entry(release, options=OPTIONS):
    return f"title L {release}\nlinux /vmlinuz-{release}\noptions {options} $tuned_params\n"


def systemd_entry(release, options=OPTIONS):
    return f"options {options}\nlinux /k/vmlinuz-{release}\n"


HOSTS = {
    "debian": layouts.DEBIAN
    | GENERATED
    | {"bin/grub-mkconfig": MKCONFIG.format('"$root"/etc/default/grub.d/*.cfg'), "etc/default/grub.d/a.cfg": ""},
    "suse": layouts.SUSE | GENERATED | {"bin/grub2-mkconfig": MKCONFIG.format("")},
    "rhel 8": RED_HAT | {"boot/grub2/grubenv": block(f"saved_entry=id-{OLD}", f"kernelopts={OPTIONS}")},
    "rhel 9": RED_HAT
    | {f"{ENTRIES}/id-{release}.conf": entry(release) for release in (OLD, NEW, "0-rescue")}
    | {"boot/grub2/grubenv": block(f"saved_entry=id-{OLD}"), "etc/kernel/cmdline": f"{OPTIONS}\n"},
    "systemd-boot": layouts.SYSTEMD_BOOT
    | {f"boot/efi/loader/entries/id-{release}.conf": systemd_entry(release) for release in (OLD, NEW)},
}
every_host = pytest.mark.parametrize("name", HOSTS)


@pytest.fixture
def host(tmp_path, monkeypatch):
    tools = {f"tools/{tool}": Path(shutil.which(tool)) for tool in ("sh", "sed", "ls")}
    monkeypatch.setattr(os, "sync", lambda: None)
    # This machine's own GRUB must not be found.
    monkeypatch.setattr(commands, "search_path", lambda: f"{tmp_path}/bin:{tmp_path}/tools")

    def make(name, files=()):
        root = build(tmp_path, HOSTS.get(name, {}) | tools | {"etc/kernel/install.conf": ""} | dict(files))
        for generator in root.glob("bin/grub*-mkconfig"):
            commands.read_output(generator.name)
        return root

    return make


def apply(root, wanted=NO_SMT):
    permanent.write(wanted, True, None if wanted == OWN else {}, root)


def look(root, wanted=NO_SMT):
    return permanent.inspect(wanted, True, root)


def is_settled(root, wanted=NO_SMT):
    facts = look(root, wanted)
    return (facts["lacks"], facts["has"], facts["obstacle"], facts["change"]["diffs"]) == ([], [], None, {})


@every_host
@pytest.mark.parametrize("wanted", [NO_SMT, NO_SMT._replace(kernel=NEW)], ids=["options", "and a kernel"])
def test_a_change_is_foreseen_then_holds_and_is_taken_back_byte_for_byte(host, name, wanted):
    root = host(name)
    before, facts = snapshot(root), look(root, wanted)
    assert (facts["lacks"], facts["has"], facts["obstacle"], snapshot(root)) == (["nosmt"], ["mds=off"], None, before)
    assert facts["change"]["diffs"]
    assert "hunter2" not in str(facts)
    apply(root, wanted)
    assert (is_settled(root, wanted), look(root, wanted)["kernel"]) == (True, wanted.kernel or OLD)
    back = look(root, OWN)["change"]
    assert (back["taken_back"], back["kernel"]) == ({"remove": ["mds", "nosmt"], "add": ["mds=off"]}, OLD)
    apply(root, OWN)
    assert snapshot(root) == before


@every_host
def test_a_second_config_replaces_the_first_and_revert_undoes_both(host, name):
    root = host(name)
    before, first = snapshot(root), Wanted(["isolcpus", "quiet"], ["isolcpus=1", "quiet=2"], NEW)
    apply(root, first)
    apply(root)
    facts = look(root, Wanted(["isolcpus", "quiet", "nosmt"], []))
    assert (sorted(facts["has"]), facts["kernel"]) == (["nosmt", "quiet"], OLD)
    assert "isolcpus" not in "".join(path.read_text() for path in root.glob("etc/kernel/cmdline"))
    apply(root, OWN)
    assert snapshot(root) == before


def test_revert_keeps_what_others_have_changed_since_and_cleans_a_newer_entry(host):
    root = host("rhel 9")
    apply(root, NO_SMT._replace(kernel=OLD))
    copied = (root / "etc/kernel/cmdline").read_text().strip()
    build(root, {f"{ENTRIES}/id-7.conf": entry("7", f"{copied} extra"), "boot/vmlinuz-7": kernel_image("7")})
    for name in ("etc/default/grub", "etc/sysconfig/kernel"):
        (root / name).write_text((root / name).read_text() + "THEIRS=1\n")
    assert is_settled(root, NO_SMT._replace(kernel=OLD))
    apply(root, OWN)
    assert "key=hunter2 quiet extra $tuned_params mds=off\n" in (root / ENTRIES / "id-7.conf").read_text()
    assert (root / "etc/default/grub").read_text() == DEFAULTS.replace(
        "mds=off  key=hunter2", "key=hunter2 mds=off"
    ) + "THEIRS=1\n"
    assert (root / "etc/sysconfig/kernel").read_text() == RED_HAT["etc/sysconfig/kernel"] + "THEIRS=1\n"


@pytest.mark.parametrize(
    "edit",
    [
        lambda text: text + 'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX iommu=pt"\n',
        lambda text: text.replace("nosmt", "nosmt iommu=pt"),
    ],
    ids=["a line", "in our line"],
)
def test_an_option_that_somebody_has_put_into_the_drop_in_outlasts_apply_and_revert(host, edit):
    root = host("debian")
    apply(root)
    drop_in = root / "etc/default/grub.d/zz-sidelab.cfg"
    drop_in.write_text(edit(drop_in.read_text()))
    commands.read_output("grub-mkconfig")
    assert look(root, OWN)["change"]["effect"] == "gain mds=off and lose nosmt"
    for wanted, expected in ((NO_SMT, ["iommu=pt", "nosmt"]), (OWN, ["iommu=pt", "mds=off"])):
        apply(root, wanted)
        assert sorted(look(root, Wanted(["iommu", "mds", "nosmt"], []))["has"]) == expected


def test_the_effect_names_a_kernel_that_an_earlier_apply_had_chosen(host):
    root = host("debian")
    apply(root, NO_SMT._replace(kernel=NEW))
    assert look(root)["change"]["effect"] == f"boot the kernel {OLD} in place of {NEW}"


def test_a_drop_in_that_is_read_after_ours_is_named_and_works_under_an_earlier_name(host):
    root = host("debian", {"etc/default/grub.d/zzz.cfg": 'GRUB_CMDLINE_LINUX="$GRUB_CMDLINE_LINUX mds=off"\n'})
    assert "/etc/default/grub.d/zzz.cfg" in look(root)["obstacle"]
    (root / "etc/default/grub.d/zzz.cfg").rename(root / "etc/default/grub.d/90.cfg")
    apply(root)
    assert is_settled(root)


def test_the_rescue_entry_and_another_systems_entry_stay_as_they_are(host):
    root = host("rhel 9", {f"{ENTRIES}/other.conf": entry(NEW, "root=/dev/y")})
    apply(root)
    assert sorted(path.name for path in (root / ENTRIES).iterdir() if "nosmt" in path.read_text()) == [
        f"id-{OLD}.conf",
        f"id-{NEW}.conf",
    ]


@pytest.mark.parametrize("name", ["debian", "suse"])
def test_an_edit_that_nothing_has_read_yet_is_not_brought_in(host, name):
    root = host(name)
    build(root, {"etc/default/grub": DEFAULTS.replace("quiet", "quiet isolcpus=3")})
    before, facts = snapshot(root), look(root)
    assert facts["change"]["pending"] == "gain isolcpus=3"
    assert "would also gain isolcpus=3, because its boot settings were edited" in facts["obstacle"]
    with raises("not-as-tried"):
        apply(root)
    assert snapshot(root) == before


@pytest.mark.parametrize(("spoiled", "code"), [("MORE=iommu=off", "not-as-tried"), ("exit 1", "command-failed")])
def test_a_generator_that_goes_wrong_leaves_every_byte(host, spoiled, code):
    root = host("debian")
    build(root, {"bin/grub-mkconfig": HOSTS["debian"]["bin/grub-mkconfig"].replace("\n", f"\n{spoiled}\n", 1)})
    before = snapshot(root)
    with raises(code):
        apply(root)
    assert snapshot(root) == before


def read_defaults(root):
    """Return the options that the next grub2-mkconfig would find."""
    script = '. "$0"; echo $GRUB_CMDLINE_LINUX $GRUB_CMDLINE_LINUX_DEFAULT'
    return commands.read_output("sh", "-c", script, str(root / "etc/default/grub")).split()


@pytest.mark.parametrize(
    "line",
    [
        'GRUB_CMDLINE_LINUX="rd.lvm.lv=a/b \\\n  mds=off"',
        'GRUB_CMDLINE_LINUX="a=\\"b\\" \\\n  rd.lvm.lv=a/b"',
        'export GRUB_CMDLINE_LINUX="rd.lvm.lv=a/b"',
        "GRUB_CMDLINE_LINUX=rd.lvm.lv=a/b",
    ],
    ids=["two lines", "two lines with quotes", "exported", "no quotes"],
)
def test_red_hats_options_in_a_form_that_cannot_be_edited_are_refused_until_they_are_on_one_line(host, line):
    root = host("rhel 9", {"etc/default/grub": f"GRUB_TIMEOUT=5\n{line}\n"})
    before = snapshot(root)
    with raises("cannot-edit", "line 2 of /etc/default/grub"):
        apply(root)
    assert snapshot(root) == before
    apply(build(root, {"etc/default/grub": 'GRUB_CMDLINE_LINUX="rd.lvm.lv=a/b mds=off"\n'}))
    assert read_defaults(root) == ["rd.lvm.lv=a/b", "nosmt"]


def test_a_comment_with_quotes_is_not_taken_for_options(host):
    root = host("rhel 9", {"etc/default/grub": 'GRUB_CMDLINE_LINUX="mds=off quiet" # was "quiet"\n'})
    apply(root)
    assert read_defaults(root) == ["quiet", "nosmt"]


def test_an_option_from_tuned_cannot_be_dropped(host):
    facts = look(host("rhel 9"), Wanted(["nospectre_v1"], []))
    assert "would also gain nospectre_v1, because something outside" in facts["obstacle"]


def test_a_running_kernel_that_has_been_removed_cannot_become_systemd_boots_default(host):
    facts = look(host("systemd-boot", {f"boot/efi/k/vmlinuz-{OLD}": None}), Wanted(kernel=OLD))
    assert (facts["change"], f"no entry that can start the kernel {OLD}" in facts["obstacle"]) == (None, True)


def test_a_unified_image_is_audited_and_not_rebuilt(host):
    facts = look(host("", UNIFIED))
    assert (facts["lacks"], facts["change"], "build the image again" in facts["obstacle"]) == (["nosmt"], None, True)


def test_latest_is_named_only_where_it_would_not_be_the_default(host):
    root = host("systemd-boot")
    for release, is_named in ((OLD, False), (NEW, True)):
        permanent.write(Wanted(kernel=release), False, {}, root)
        assert efi.variable(root, "LoaderEntryDefault").exists() == is_named


TOKENS = st.lists(st.sampled_from(["ro", "a=1", "a=2", "mds=off", "no-smt", "no_smt", 'q="x y"']), max_size=6)


@given(own=TOKENS, add=st.lists(st.sampled_from(["a=3", "mds=full", "nosmt"]), unique=True))
def test_a_line_gets_what_is_wanted_and_loses_nothing_when_that_is_taken_back(own, add):
    part, wanted = parts.plain_options(), Wanted(["a", "mds", "no_smt", "nosmt"], add)
    text = f"# a=1\n{' '.join(own)}\n"
    changed = part.change(text, wanted)
    assert (parts.holds(part.read(changed), wanted), changed.startswith("# a=1\n")) == (True, True)
    past = Past(text, changed, parts.subtract(part.read(changed), own), parts.subtract(own, part.read(changed)))
    assert parts.is_same(part.read(part.take_back(changed, past)), own)
