"""Bytes as text, and YAML files that would never finish loading."""

import re
import tracemalloc

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.text import decode, read_text, read_yaml
from support.errors import raises


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        "a,b\nÄ,1",
        "config;µs\nA;1\n",
        "mds:Vulnerable\n",
        "c,v\n“€ à ñ ø ß”,1\xa0089 ±2 °C\n",
        "BMC,s\nÜberÄÖ,1\nÉÉÉÉ,22\n",
        "MZ-V7S,s\nA,1\n",
        '<?xml version="1.0" encoding="utf-16"?>\n<a>Café</a>\n',
        '<?xml version="1.0" encoding="ISO-8859-1"?>\n<a>Café</a>\n',
        "config,s\n" + "A,1\n" * 70_000 + "Café,2\n",
    ],
    ids=lambda text: ascii(text[:12]),
)
def test_short_and_long_files_read_alike_in_every_encoding(text, encoding):
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize(("encoding", "names"), [("cp932", "緩和策なし 緩和策あり"), ("cp949", "완화끄기 완화켜기")])
def test_japanese_and_korean_spreadsheets_keep_their_names(encoding, names):
    text = "config,value,unit\n{},10,s\n{},11,s\n".format(*names.split())
    assert decode(text.encode(encoding)) == text


def test_console_codes_do_not_make_a_file_binary():
    assert decode(b"\x1b[35mmds\x1b[m:Vulnerable\r\n\x1a") == "mds:Vulnerable\n"
    with raises("not-text-file"):
        decode(bytes(range(256)))


def test_a_small_file_reserves_no_memory_for_its_limit(tmp_path):
    (tmp_path / "small").write_text("config,seconds\nA,1\n")
    tracemalloc.start()
    read_text(tmp_path / "small", 1024)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100 * 2**20


def chain(link, length):
    return "a0: &a0 {k: v}\n" + "".join(f"a{n + 1}: &a{n + 1} {link.replace('@', f'*a{n}')}\n" for n in range(length))


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("sidelab_matrix: &a [*a]", "circular-alias"),
        ("&a {sidelab_matrix: {<<: *a}}", "circular-alias"),
        (chain("[@, @, @, @]", 30), "too-many-aliases"),
        (chain("{<<: [@, @]}", 22), "too-many-aliases"),
        (f"a: &a {'x' * 500_000}\nb: [{'*a, ' * 100}]", "too-many-aliases"),
        (chain("[@]", 2000), "too-deep"),
        ("sidelab_matrix: " + "[" * 100_000, "too-deep|invalid-yaml"),  # newer libyaml has a limit of its own
        ("sidelab_run: 2024-13-45", "invalid-yaml"),
    ],
    ids=lambda text: text[:24],
)
def test_yaml_without_an_end_gets_one_message(tmp_path, capsys, monkeypatch, text, code):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "pc.yml").write_text(text)
    assert main(["step", "pc.yml"]) == 2
    (message,) = capsys.readouterr().err.splitlines()
    assert re.search(rf"\[({code})\]$", message)


def test_yaml_may_use_aliases_and_any_encoding(tmp_path):
    (tmp_path / "a.yml").write_bytes("a: &a {name: Café}\nb: {<<: *a, c: [*a]}".encode("cp1252"))
    assert read_yaml(tmp_path / "a.yml")["b"] == {"name": "Café", "c": [{"name": "Café"}]}
