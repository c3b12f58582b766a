import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils import cmdline, cmdline_masking
from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders import grub_script
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import host_key, state
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations.catalogue import catalogue
from hypothesis import given
from hypothesis import strategies as st
from support.hosts import write_tree

WORD = st.text("abc_-.=,/:\\'$;{}#0", min_size=1, max_size=8).filter(lambda word: word != "--")
TOKEN = WORD | st.builds('{}="{}  {}"'.format, st.sampled_from("xy"), WORD, WORD)


@given(st.lists(TOKEN), st.lists(TOKEN, max_size=3), st.data())
def test_editing_keeps_every_other_token_in_text_and_order(own, for_init, data):
    mixed = list(own)
    for managed in ("mds=off", "spectre-v2=on", '"mds=full"'):
        mixed.insert(data.draw(st.integers(0, len(mixed))), managed)
    tail = ["--", "mds=for-init", *for_init]
    edited = cmdline.edit(cmdline.split(" \t".join(mixed + tail)), {"mds", "spectre_v2"}, ["nosmt"])
    assert edited == [*own, "nosmt", *tail]


def test_an_unclosed_quote_runs_to_the_end_as_in_the_kernel():
    assert cmdline.split('a b="c d') == ["a", 'b="c d']


def test_grub_and_a_person_quote_the_same_token_differently():
    assert cmdline.canonical('"a-b=c d"') == cmdline.canonical('a_b="c d"')
    assert cmdline.canonical("a=b-c") != cmdline.canonical("a=b_c")


@pytest.mark.parametrize(
    "form",
    [
        "rootpw=X",
        "rd.iscsi.password=X",
        "inst.ks=https://h/ks?token=X",
        "netroot=iscsi:user:X/y@h::::iqn",
        "root=iscsi:user:X@h::::iqn",
        "root=live:https://user:X@h/image",
        "rootflags=user=me,pass=X",
        "ds=nocloud-net;s=http://h/X/",
        "systemd.set_credential=name:X",
        "systemd.setenv=KEY=X",
        'wifi.psk="two X"',
        '"wifi.psk=two X"',
        "wifi.psk='two X X'",
        "wifi.psk= X",
        "https://h/X",
        "https://h/X?a=b",
        "-- X",
    ],
)
def test_a_value_that_may_be_a_secret_is_hidden_and_a_change_still_shows(form):
    def hidden(secret, key=b"key"):
        return cmdline_masking.hide(cmdline.split(f"ro {form.replace('X', secret)}"), key)

    assert "hunter" not in " ".join(hidden("hunter2") + hidden("hunter2", None))
    assert hidden("hunter2") not in (hidden("hunter3"), hidden("hunter2", b"another host"))
    assert cmdline_masking.hide(hidden("hunter2")) == hidden("hunter2")


def test_the_options_of_ordinary_hosts_keep_their_values():
    line = (
        r"BOOT_IMAGE=(hd0,gpt2)/vmlinuz-5.14.0-503.el9.x86_64 initrd=\EFI\a\initrd.img root=UUID=1a-2b "
        "root=ZFS=pool/ROOT/a owner= quiet password= nosmt "
        "root=/dev/mapper/a--b-root rootflags=subvol=@,noatime ro crashkernel=1G-4G:192M,4G-:256M@16M rd.lvm.lv=a/b "
        "console=ttyS0,115200n8 iommu.passthrough=0 kvm-intel.nested=1 isolcpus=domain,2-7 nomodeset empty= 3"
    )
    assert cmdline_masking.hide_line(line) == line


def test_every_mitigation_option_keeps_its_value():
    tokens = [f"{name}={value}" for name, values in catalogue().options.items() for value in values]
    assert cmdline_masking.hide(tokens) == tokens


@given(
    st.lists(TOKEN),
    st.lists(TOKEN.filter(lambda token: "\\" not in token), max_size=3),
    st.sampled_from([(), ("LONG",)]),
)
def test_what_a_config_adds_stays_readable_and_the_length_is_exact(own, added, removed):
    own = ["rootpw=hunter2", "LONG=" + "x" * 300, *own]
    booted = cmdline.edit(own, removed, cmdline_masking.mark_added(added))
    hidden = cmdline_masking.hide(booted, b"key")
    assert set(added) <= set(hidden)
    assert "hunter2" not in " ".join(hidden)
    surveyed = cmdline_masking.describe(own, b"key")
    assert cmdline_masking.length_after_edit(surveyed, removed, added) == len(" ".join(booted))


MACHINE_ID = "0123456789abcdef" * 2
HOST = {"etc/machine-id": MACHINE_ID, "etc/ssh/ssh_host_ed25519_key.pub": "ssh-ed25519 AAAAone root@host"}


def test_the_key_is_the_hosts_own_and_no_part_of_it_is_in_the_state(tmp_path):
    line = {"proc/cmdline": rf"initrd=\{MACHINE_ID}\6.1\initrd systemd.machine_id={MACHINE_ID} rootpw=hunter2"}
    found = state.running_state(write_tree(tmp_path, HOST | line))
    assert MACHINE_ID not in str(found)
    renamed = {"etc/ssh/ssh_host_ed25519_key.pub": "ssh-ed25519 AAAAone root@renamed"}
    assert state.running_state(write_tree(tmp_path, renamed)) == found
    assert state.running_state(write_tree(tmp_path, {"etc/machine-id": "f" * 32})) != found


def test_the_key_takes_nothing_that_only_root_can_read_or_that_lasts_one_boot(tmp_path):
    ssh_only = host_key.derive_key(write_tree(tmp_path / "a", HOST | {"etc/machine-id": ""}))
    mounted = {"proc/self/mountinfo": "1 0 0:5 /machine-id /etc/machine-id ro - tmpfs tmpfs rw"}
    assert host_key.derive_key(write_tree(tmp_path / "b", HOST | mounted)) == ssh_only
    (write_tree(tmp_path / "c", HOST) / "etc/machine-id").chmod(0o600)
    assert host_key.derive_key(tmp_path / "c") == ssh_only


def test_a_virtual_machines_id_alone_is_no_key(tmp_path):
    assert host_key.derive_key(write_tree(tmp_path, {"etc/machine-id": MACHINE_ID}))
    assert host_key.derive_key(write_tree(tmp_path, {"proc/cpuinfo": "flags : fpu hypervisor"})) is None


@given(st.text(st.characters(min_codepoint=32, max_codepoint=126), min_size=1))
def test_any_text_stays_one_inert_word_in_grubs_script(text):
    (command,) = grub_script.parse(f"linux {grub_script.quote(text)}\n").commands
    assert [grub_script.meaning(word) for word in command] == ["linux", text]
    assert not grub_script.has_variable(command[1])
