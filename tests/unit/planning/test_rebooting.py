import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.errors import (
    HostLostError,
    NoAnswerError,
    RebootError,
)
from ansible_collections.sidelab.fleet.plugins.plugin_utils.run import rebooting
from support.errors import raises

OLD, NEW = "11111111-1111-1111-1111-111111111111", "22222222-2222-2222-2222-222222222222"
SILENT = NoAnswerError("no answer", code="no-answer")


class Host:
    """Gives its answers in order, and the last one for ever. Each takes five seconds."""

    def __init__(self, *answers):
        self.answers, self.commands, self.now = list(answers), [], 0.0

    def __call__(self, command, as_root, limit_s, connect_s):
        self.commands.append(command)
        self.now += 5
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        if isinstance(answer, Exception):
            raise answer
        return answer if isinstance(answer, tuple) else (0, answer)

    def reboot(self, controller=None):
        rebooter = rebooting.Rebooter(self, 100, lambda: self.now, lambda _: None)
        before = rebooter.current_boot_id() or rebooter.wait_for_boot_id()
        rebooter.go_down(before, controller)
        return before, rebooter.wait_for_boot_id(other_than=before)


def test_only_a_well_formed_and_different_boot_id_counts_as_rebooted():
    going_down = [
        OLD,
        "",
        "System is going down.",
        (1, "cat: Input/output error"),
        NEW[:20],
        f"error {NEW}",
        SILENT,
    ]
    host = Host(OLD, "", *going_down, f"Welcome!\r\n{NEW}\r\n")
    assert host.reboot() == (OLD, NEW)
    assert host.commands.count(rebooting.REBOOT) == 1


@pytest.mark.parametrize("ending", [SILENT, (255, "closed by remote host"), (143, "")])
def test_the_reboot_may_take_the_connection_with_it(ending):
    assert Host(OLD, ending, NEW).reboot() == (OLD, NEW)


def test_one_deadline_covers_the_whole_reboot():
    host = Host(*[SILENT] * 10, OLD, "", SILENT)
    with raises("timeout", "100 s") as caught:
        host.reboot()
    assert caught.type is HostLostError
    assert host.now == 100


@pytest.mark.parametrize(("quickest_s", "first_asked_at"), [(0, 0), (40, 28), (3000, 50)])
def test_a_host_is_left_alone_while_it_cannot_be_back_and_the_deadline_stands(quickest_s, first_asked_at):
    def wait(host):
        def sleep(seconds):
            host.now += seconds

        return rebooting.Rebooter(host, 100, lambda: host.now, sleep).wait_for_boot_id(OLD, quickest_s)

    back, gone = Host(NEW), Host(SILENT)
    assert (wait(back), back.now) == (NEW, first_asked_at + 5)
    with raises("timeout"):
        wait(gone)
    assert 100 <= gone.now < 105


def test_a_host_that_never_goes_down_is_not_lost():
    with raises("not-rebooted") as caught:
        Host(OLD).reboot()
    assert caught.type is RebootError


def test_a_refused_reboot_is_not_waited_for():
    with raises("reboot-failed", "inhibited"):
        Host(OLD, (1, "Operation inhibited")).reboot()


def test_the_controller_is_known_by_its_boot_id_and_gets_no_command():
    host = Host(OLD)
    with raises("is-controller"):
        host.reboot(controller=OLD)
    assert rebooting.REBOOT not in host.commands
