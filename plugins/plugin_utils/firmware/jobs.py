"""A BMC's tasks and jobs, which Redfish and Dell each word in their own way."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from .device import FirmwareError, Outcome
from .session import Resource, Session, link, polls, texts

_FAILED = {"Exception", "Killed", "Cancelled", "Failed", "CompletedWithErrors", "RebootFailed"}
_DONE = {"Completed", "RebootCompleted"}
_FOR_RESET = re.compile(r"ResetRequired|AwaitTo(Update|Activate)|successfully scheduled", re.IGNORECASE)


class State(Enum):
    RUNNING = auto()
    # Not started, and not saying why.
    IDLE = auto()
    WAITS_FOR_RESET = auto()
    DONE = auto()
    FAILED = auto()


@dataclass(frozen=True)
class Job:
    path: str
    state: State
    name: str = ""
    message: str = ""
    sets_bios: bool = False

    @property
    def ended(self) -> bool:
        return self.state in (State.DONE, State.FAILED)


class Jobs:
    def __init__(self, session: Session, root: Resource, manager: Resource) -> None:
        self._session = session
        self._task_service = link(root, "Tasks")
        self.dell_queue = link(manager, "Links", "Oem", "Dell", "Jobs") or link(manager, "Oem", "Dell", "Jobs")

    def open(self) -> list[Job]:
        if self.dell_queue:
            # It holds the tasks too, and hundreds of old ones.
            found = list(self._session.members(f"{self.dell_queue}?$expand=*($levels=1)"))
            found = found or list(self._session.members(self.dell_queue))
        else:
            found = list(self._session.members(link(self._session.find(self._task_service), "Tasks")))
        return [job for each in found if not (job := _job(link(each) or "", each)).ended]

    def wait(self, path: str, rebooted: bool) -> Outcome:
        """Until it has ended, or does nothing more without a reset."""
        session, still_since = self._session, 0.0
        for passed in polls(session.patience_s):
            job = self._read(path)
            if job.ended:
                return Outcome(f"{session.name} reports: {job.message}" if job.state is State.FAILED else None)
            if job.state is State.RUNNING:
                still_since = passed
            elif passed - still_since >= session.grace_s or (job.state is State.WAITS_FOR_RESET and not rebooted):
                return Outcome(waits_for_reset=True)
        raise FirmwareError(
            f"{session.name} is still running {path} after {session.patience_s:g} s (sidelab_reboot_timeout). "
            "Do not reset the host. When that has ended, run ansible-playbook sidelab.fleet.restore"
        )

    def _read(self, path: str) -> Job:
        reply = self._session.request("GET", path)
        if reply.status in (404, 410):  # BMCs forget what has ended; the host will show how
            return Job(path, State.DONE)
        if reply.status >= 400:
            return Job(path, State.FAILED, message=" ".join([f"HTTP {reply.status}.", *reply.messages]))
        if not {"TaskState", "JobState"} & reply.body.keys():  # a task monitor
            return Job(path, State.RUNNING if reply.status == 202 else State.DONE)
        for message in reply.body.get("Messages") or []:
            if str(message.get("MessageId")).endswith(".OperationTransitionedToJob"):
                successor = link({"@odata.id": message["MessageArgs"][0]}) or path
                return _job(successor, self._session.get(successor))
        return _job(path, reply.body)


def _job(path: str, found: Resource) -> Job:
    word = found.get("JobState") or found.get("TaskState")
    messages = found.get("Messages") or [{"Message": found.get("Message")}]
    # Earlier messages stay in the list long after they were true.
    latest = f"{messages[-1].get('MessageId')} {messages[-1].get('Message')}"
    if word in _FAILED or (word in _DONE and found.get("TaskStatus") == "Critical"):
        state = State.FAILED
    elif word in _DONE:
        state = State.DONE
    elif word == "Scheduled" or _FOR_RESET.search(latest):
        state = State.WAITS_FOR_RESET
    else:
        state = State.IDLE if word in ("New", "Pending", "Suspended") else State.RUNNING
    name = f"{found.get('Id')} ({found.get('Name')})"
    message = " ".join(texts(messages)[-3:]).strip() or str(word)
    return Job(path, state, name, message, found.get("JobType") == "BIOSConfiguration")
