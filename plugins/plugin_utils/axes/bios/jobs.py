"""A BMC's tasks and jobs, which Redfish and Dell each word in their own way."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from .client import Client, Resource, get_link, list_messages, poll
from .device import DeclinedError, FirmwareError, Outcome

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
    # The BMC does not show it. That says nothing of how it stands.
    UNREAD = auto()
    # The same, with HTTP 404 or 410.
    MISSING = auto()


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
    def __init__(self, client: Client, root: Resource, manager: Resource) -> None:
        self._client = client
        self._task_service = get_link(root, "Tasks")
        self.dell_queue = get_link(manager, "Links", "Oem", "Dell", "Jobs") or get_link(manager, "Oem", "Dell", "Jobs")

    def open(self) -> list[Job]:
        if self.dell_queue:
            # It holds the tasks too, and hundreds of old ones.
            found = list(self._client.members(f"{self.dell_queue}?$expand=*($levels=1)"))
            found = found or list(self._client.members(self.dell_queue))
        else:
            found = list(self._client.members(get_link(self._client.find(self._task_service), "Tasks")))
        return [job for each in found if not (job := _parse_job(get_link(each) or "", each)).ended]

    def wait(self, path: str, rebooted: bool, is_flash: bool = False) -> Outcome:
        """Wait until it has ended, or does nothing more without a reset. Only its own state can mean failure."""
        client, still_since, read_at = self._client, 0.0, 0.0
        for passed in poll(client.timeout_s):
            job = self._read(path)
            if job.state in (State.UNREAD, State.MISSING):
                # A job for settings is often forgotten at the reboot, and the settings themselves show how it ended.
                expected = job.state is State.MISSING and rebooted and not is_flash
                if expected or passed - read_at >= client.grace_s:
                    job = self._look_up(job, may_have_ended=job.state is State.MISSING or passed >= client.timeout_s)
            else:
                read_at = passed
            if job.ended:
                return Outcome(f"{client.name} reports: {job.message}" if job.state is State.FAILED else None)
            if job.state not in (State.IDLE, State.WAITS_FOR_RESET):
                still_since = passed
            elif passed - still_since >= client.grace_s or (job.state is State.WAITS_FOR_RESET and not rebooted):
                return Outcome(waits_for_reset=True)
        if job.state in (State.UNREAD, State.MISSING):
            return Outcome(unknown=f"{client.name} does not show how {path} stands ({job.message})")
        raise FirmwareError(
            f"{client.name} is still running {path} after {client.timeout_s:g} s (sidelab_reboot_timeout). "
            "Do not reset the host. When that has ended, run ansible-playbook sidelab.fleet.restore"
        )

    def _read(self, path: str, may_follow: bool = True) -> Job:
        try:
            reply = self._client.request("GET", path)
        except DeclinedError:
            raise
        except FirmwareError:
            return Job(path, State.UNREAD, message="no answer")
        if not {"TaskState", "JobState"} & reply.body.keys():
            if reply.status < 300:  # a task monitor
                return Job(path, State.RUNNING if reply.status == 202 else State.DONE)
            state = State.MISSING if reply.status in (404, 410) else State.UNREAD
            return Job(path, state, message=" ".join([f"HTTP {reply.status}.", *reply.messages]))
        for message in reply.body.get("Messages") or []:
            if may_follow and str(message.get("MessageId")).endswith(".OperationTransitionedToJob"):
                return self._read(get_link({"@odata.id": message["MessageArgs"][0]}) or path, may_follow=False)
        return _parse_job(path, reply.body)

    def _look_up(self, job: Job, may_have_ended: bool) -> Job:
        """BMCs forget what has ended. A job counts as ended only if its queue can be read, and does not list it."""
        if not (self.dell_queue or self._task_service):
            return Job(job.path, State.DONE) if job.state is State.MISSING else job
        try:
            listed = self._list_queues(job.path)
        except FirmwareError:
            return job
        same = [path for path in listed if _get_id(path) == _get_id(job.path)]
        if may_have_ended and not same:
            return Job(job.path, State.DONE)
        found = (self._read(path) for path in same if path != job.path)
        return next((each for each in found if each.state not in (State.UNREAD, State.MISSING)), job)

    def _list_queues(self, job_path: str) -> list[str]:
        """Return the paths in the BMC's queue, and in the job's own if it is one of the job service's."""
        client, listed = self._client, []
        queues = [self.dell_queue or get_link(client.get(str(self._task_service)), "Tasks")]
        if "/JobService/" in job_path:
            queues.append(job_path.rstrip("/").rpartition("/")[0])
        for path in queues:
            seen = set()
            while path and path not in seen:
                seen.add(path)
                page = client.get(path)
                listed += [found for member in page.get("Members") or [] if (found := get_link(member))]
                path = get_link({"@odata.id": page.get("Members@odata.nextLink")})
        return listed


def _get_id(path: str) -> str:
    return path.rstrip("/").removesuffix("/Monitor").rpartition("/")[2]


def _parse_job(path: str, found: Resource) -> Job:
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
    message = " ".join(list_messages(messages)[-3:]).strip() or str(word)
    return Job(path, state, name, message, found.get("JobType") == "BIOSConfiguration")
