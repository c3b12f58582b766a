import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils import cmdline
from ansible_collections.sidelab.fleet.plugins.module_utils.bootloaders import grub_script
from hypothesis import given
from hypothesis import strategies as st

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
    ("token", "shown"),
    [
        ("rd.iscsi.password=hunter2", "rd.iscsi.password=***"),
        ("netroot=iscsi:me:hunter2@server::::iqn", "netroot=iscsi:***@server::::iqn"),
        ("url=https://me:hunter2@server/ks", "url=https://***@server/ks"),
        ("efi_fake_mem=2G@5G:0x40000", "efi_fake_mem=2G@5G:0x40000"),
        ("crashkernel=1G-4G:128M,4G-:256M@16M", "crashkernel=1G-4G:128M,4G-:256M@16M"),
        ("iommu.passthrough=0", "iommu.passthrough=0"),
    ],
)
def test_passwords_are_hidden_and_nothing_else(token, shown):
    assert cmdline.redact(token) == shown
    assert cmdline.redact(shown) == shown


@given(st.text(st.characters(min_codepoint=32, max_codepoint=126), min_size=1))
def test_any_text_stays_one_inert_word_in_grubs_script(text):
    (command,) = grub_script.parse(f"linux {grub_script.quote(text)}\n").commands
    assert [grub_script.meaning(word) for word in command] == ["linux", text]
    assert not grub_script.has_variable(command[1])
