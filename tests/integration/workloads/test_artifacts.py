"""A workload's files, from real steps to the run folder."""

import base64
import html
import json
import shlex
import zlib
from urllib.parse import quote, quote_plus

import pytest
from ansible_collections.sidelab.fleet.plugins.module_utils.observe import noise
from ansible_collections.sidelab.fleet.plugins.module_utils.runner import artifacts, usage
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store import attachments
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder, Slot
from support.errors import raises
from support.runner import Host

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


@pytest.fixture
def host(tmp_path, monkeypatch):
    monkeypatch.setattr(noise, "WINDOW_S", 0.01)
    monkeypatch.setattr(usage, "CONTROL_S", 0.01)
    return Host(tmp_path)


def store(host, record, name="w"):
    """Return every file under the trial's artifacts, and what the user is told."""
    folder = RunFolder(host.path / "run").host("db1")
    said = attachments.move_out({name: record}, folder, Slot(1, 2))
    assert "artifacts" not in record
    home = folder.path / "artifacts/r001-c02"
    return {str(path.relative_to(home)): path.read_bytes() for path in home.rglob("*") if path.is_file()}, said


def test_only_the_matching_files_that_the_trial_wrote_come_back(host):
    for name in ("old.log", "grown.log", "private"):
        (host.path / name).write_text("before\n")
    entry = {
        "command": "echo ran >>grown.log; mkdir -p out/deep; echo 1 >out/deep/a.csv; echo 2 >other.txt",
        "teardown": "ln -s private link.log; ln -s .. out/up; mkfifo pipe.log; echo bye >last.log",
        "artifacts": ["*.log", "out/deep/", "out/up/*"],
    }
    found, said = store(host, host.measure(entry))
    assert found == {"w/grown.log": b"before\nran\n", "w/last.log": b"bye\n", "w/out/deep/a.csv": b"1\n"}
    assert not said


def test_a_failed_workload_brings_its_files_and_a_second_attempt_keeps_them(host):
    record = host.measure({"command": "echo why >crash.log; exit 3", "artifacts": "*.log"})
    assert "status 3" in record["failure"]
    store(host, dict(record))
    assert store(host, record)[0] == {"w/crash.log": b"why\n", "w.attempt-1/crash.log": b"why\n"}


def test_secrets_stay_out_of_names_and_contents(host):
    command = r"""echo "key $TOKEN" >"$TOKEN.log"; printf '\0%s' "$TOKEN" >core.log; printf '\0\377' >clean.log"""
    record = host.measure({"command": command, "secret_env": {"TOKEN": "hunter2-9f"}, "artifacts": ["*.log"]})
    found, said = store(host, record)
    assert (found["w/<hidden TOKEN>.log"], found["w/clean.log"]) == (b"key <hidden TOKEN>\n", b"\0\xff")
    assert "w/core.log" not in found
    assert "core.log" in said[0]
    assert "hunter2" not in repr((found, said))


@pytest.mark.parametrize("secret", ["hunter2secret", 'ab"cd-secret', "a b/c\\\\d&e'f<secret", "pä§€😀-secret"])
def test_no_common_encoding_of_a_secret_comes_back(host, secret):
    plain = secret.encode()
    escaped = [json.dumps(secret)[1:-1], json.dumps(secret, ensure_ascii=False)[1:-1].replace("/", "\\/")]
    escaped += [json.dumps(escaped[0])[1:-1], quote(secret), quote_plus(secret), quote(quote(secret)), plain.hex()]
    escaped += [html.escape(secret), secret.replace('"', '""'), shlex.quote(secret).strip("'"), repr(plain)[2:-1]]
    files = {f"text{at}": f"pw={form};".encode() for at, form in enumerate(escaped)}
    files |= {f"base{at}": base64.encodebytes(b"x" * (51 + at) + plain) for at in range(3)}
    for codec in ("utf-16", "utf-16-le", "utf-16-be", "utf-32"):
        files |= {f"wide-{codec}-{at}": f"pw={form};".encode(codec) for at, form in enumerate((secret, escaped[1]))}
    files["clean"] = "nothing here".encode("utf-16")
    for name, content in files.items():
        (host.path / f"{name}.log").write_bytes(content)
    record = host.measure({"command": "touch *.log", "secret_env": {"PW": secret}, "artifacts": ["*.log"]})
    found, _ = store(host, record)
    assert {found[f"w/text{at}.log"] for at in range(len(escaped))} == {b"pw=<hidden PW>;"}
    assert all(b"<hidden PW>" in found[f"w/base{at}.log"] for at in range(3))
    assert not [name for name in found if "wide" in name]
    assert (found["w.left-out.txt"].count(b"wide"), found["w/clean.log"]) == (8, files["clean"])


def test_an_escaped_secret_stays_out_of_the_stored_output_too(host):
    record = host.measure(
        {"command": """printf %s "$PW" | sed 's/"/%22/'; echo " $PW" """, "secret_env": {"PW": 'ab"cd'}}
    )
    assert record["runs"][0]["stdout"] == "<hidden PW, encoded> <hidden PW>\n"


def test_harmless_values_leave_data_whole_and_every_change_is_told(host):
    env = {"N": "1000", "SIZE": "100000000", "MODE": "fast", "PGPASSWORD": "s3cr3t", "URL": "db://u:p@example"}
    command = "echo 1234.5,10000,31000,$SIZE,breakfast >data.log; echo $PGPASSWORD $URL >login.log"
    found, (said,) = store(host, host.measure({"command": command, "env": env, "artifacts": ["*.log"]}))
    assert found == {
        "w/data.log": b"1234.5,10000,31000,100000000,breakfast\n",
        "w/login.log": b"<hidden PGPASSWORD> <hidden URL>\n",
        "w.masked.txt": b"login.log\n",
    }
    assert "were changed, to mask a value: login.log" in said


def test_each_file_past_the_count_is_named(host):
    record = host.measure({"command": "for i in $(seq 203); do : >$i.log; done", "artifacts": ["*.log"]})
    kept, left_out = record["artifacts"]["files"], record["artifacts"]["left_out"]
    assert (len(kept), {*kept, *left_out}) == (200, {f"{number}.log" for number in range(1, 204)})


def test_files_past_the_limits_are_named_and_cost_no_number(host):
    command = f"truncate -s {artifacts.MAX_BYTES} huge.log; echo kept >small.log"
    record = host.measure({"command": command, "artifacts": ["*.log"]})
    found, said = store(host, record)
    assert found == {"w/small.log": b"kept\n", "w.left-out.txt": b"huge.log (the limit is 16 MiB in a trial)\n"}
    assert len(said) == len(host.values(record)) == 1


def test_a_host_cannot_write_outside_its_folder_or_past_the_limit(host):
    def pack(content):
        return base64.b64encode(zlib.compress(content)).decode()

    sent = dict.fromkeys(("../../plan.json", str(host.path / "absolute"), "a/../../b", "bell\a"), pack(b"x"))
    sent |= {"bomb": pack(bytes(artifacts.MAX_BYTES + 1)), "cut": pack(b"x" * 99)[:8], "n" * 300: pack(b"x")}
    found, _ = store(host, {"artifacts": {"files": sent, "left_out": {}, "masked": []}}, name="..")
    assert found.keys() == {"%2E./bell ", "%2E..left-out.txt"}
    assert len([path for path in host.path.rglob("*") if path.is_file()]) == 2


@pytest.mark.parametrize("pattern", ["/etc/shadow", "../*.log", "a/../../b", "~/.ssh/*", "$SIDELAB_DIR/x", ""])
def test_a_pattern_outside_the_folder_is_refused_before_anything_runs(host, pattern):
    with raises("artifact-outside"):
        host.prepare({"command": "true", "artifacts": [pattern]})
