"""The upload of an image: what is sent, and what each answer of the BMC means for the journal."""

import hashlib
import os
import sys
from pathlib import Path

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios import form, request
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios.client import Client
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios.jobs import Jobs
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios.steps import Progress
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios.update_service import UpdateService
from support.bios_steps import Role
from support.errors import raises

from lab.bmc import resources, server

DROPPED = None
TASK = f"{resources.TASKS}/1"
ACCEPTED = (202, {"Location": TASK}, None)


@pytest.fixture
def answer_uploads(monkeypatch):
    """Give these answers in order, and the last one from then on. Return the list of the requests that arrive."""

    def install(*answers):
        usual, posts = server.Handler._answer, []

        def answer(handler, firmware, path, content):
            if handler.command != "POST":
                return usual(handler, firmware, path, content)
            posts.append({"bmc": handler.server.chip.folder, "path": path, "headers": handler.headers, "body": content})
            chosen = answers[min(len(posts), len(answers)) - 1]
            if chosen is DROPPED:
                raise ConnectionAbortedError
            return chosen

        monkeypatch.setattr(server.Handler, "_answer", answer)
        return posts

    return install


def push(machine, image=None):
    client = Client(Role(machine).options["bmc"], 5)
    root = client.get("/redfish/v1/")
    return UpdateService(client, root, {}, Jobs(client, root, {})).push(image or Path(machine.images[2]["image"]))


def start_flash(role):
    return role.steps().apply(request.parse({"version": "A15"}), Progress())


def test_the_request_is_a_multipart_push_with_the_image_unchanged(build, answer_uploads, tmp_path):
    image = tmp_path / "bios.bin"
    image.write_bytes(b"\n\r\n--" + os.urandom(2 * form.BLOCK_BYTES) + b"\r")
    posts = answer_uploads(ACCEPTED)
    assert push(build(), image) == TASK
    (post,) = posts
    kind, _, boundary = post["headers"]["Content-Type"].partition("; boundary=")
    assert (post["path"], kind, post["headers"]["Transfer-Encoding"]) == (resources.UPLOAD, "multipart/form-data", None)
    start = (
        f'--{boundary}\r\nContent-Disposition: form-data; name="UpdateParameters"\r\n'
        'Content-Type: application/json\r\n\r\n{"@Redfish.OperationApplyTime": "OnReset"}\r\n'
        f'--{boundary}\r\nContent-Disposition: form-data; name="UpdateFile"; filename="bios.bin"\r\n'
        "Content-Type: application/octet-stream\r\n\r\n"
    )
    expected = start.encode() + image.read_bytes() + f"\r\n--{boundary}--\r\n".encode()
    assert post["body"][: len(start)].decode() == start
    assert hashlib.sha256(post["body"]).digest() == hashlib.sha256(expected).digest()


@pytest.mark.parametrize(
    "answer", [DROPPED, *((status, {"Location": resources.UPLOAD}, None) for status in (301, 302, 303, 500, 502, 504))]
)
def test_after_an_unclear_answer_the_flash_stays_in_the_journal_and_is_not_sent_again(build, answer_uploads, answer):
    role, posts = Role(build()), answer_uploads(answer)
    with raises("upload-unclear", "sidelab.fleet.restore"):
        start_flash(role)
    assert role.journal.may_be_flashing()
    assert start_flash(role).reboot_first
    assert len(posts) == 1


@pytest.mark.parametrize(
    ("answer", "code"),
    [
        ((401, {}, None), "login-refused"),
        ((413, {}, {"error": {"message": f"Too large, {server.PASSWORD}"}}), "image-refused"),
        ((202, {}, {"TaskState": "Exception", "Messages": [{"Message": server.PASSWORD}]}), "image-refused"),
    ],
)
def test_a_refusal_ends_the_flash_and_does_not_show_the_password(build, answer_uploads, answer, code):
    role, posts = Role(build()), answer_uploads(answer)
    with raises(code) as caught:
        start_flash(role)
    assert server.PASSWORD not in str(caught.value)
    assert (role.journal.may_be_flashing(), len(posts)) == (False, 1)


def test_a_busy_bmc_gets_the_whole_image_again_until_its_time_is_up(build, answer_uploads):
    machine, posts = build(), answer_uploads((503, {}, None), ACCEPTED, (429, {}, None))
    assert push(machine) == TASK
    assert posts[0]["body"] == posts[1]["body"]
    role = Role(machine)
    with raises("image-refused", "HTTP 429"):
        start_flash(role)
    assert not role.journal.may_be_flashing()


def test_neither_a_link_nor_a_redirect_leads_an_upload_to_another_address(build, answer_uploads, monkeypatch):
    machine, neighbour = build(), build()
    elsewhere = f"https://{neighbour.bmc['address']}"
    monkeypatch.setattr(resources, "UPLOAD", f"{elsewhere}/first")
    posts = answer_uploads((307, {"Location": f"{elsewhere}/second"}, None), ACCEPTED)
    assert push(machine) == TASK
    assert [(post["bmc"], post["path"]) for post in posts] == [(machine.folder, "/first"), (machine.folder, "/second")]


def test_a_task_that_has_become_a_job_is_followed(build, answer_uploads):
    message = {"MessageId": "Update.1.0.OperationTransitionedToJob", "MessageArgs": ["/jobs/7"]}
    answer_uploads((202, {"Location": TASK}, {"TaskState": "Completed", "Messages": [message]}))
    assert push(build()) == "/jobs/7"


def test_a_missing_library_is_named_and_leaves_no_flash_in_the_journal(build, monkeypatch):
    role = Role(build())
    monkeypatch.setitem(sys.modules, "urllib3", None)
    with raises("missing-library", "urllib3"):
        start_flash(role)
    assert (role.journal.may_be_flashing(), role.machine.firmware.writes) == (False, [])
