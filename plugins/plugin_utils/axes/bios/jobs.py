"""Read and wait for a BMC's tasks and jobs. Standard Redfish and Dell name their states differently."""

import re
from dataclasses import dataclass
from enum import Enum, auto

from .client import Client, Resource, get_link, list_messages, poll, walk_collection
from .device import DeclinedError, FirmwareError, Outcome

_FAILED = {"Exception", "Killed", "Cancelled", "Failed", "CompletedWithErrors", "RebootFailed"}
_DONE = {"Completed", "RebootCompleted"}
_FOR_RESET = re.compile(r"ResetRequired|AwaitTo(Update|Activate)|successfully scheduled", re.IGNORECASE)


class State(Enum):
    RUNNING = auto()
    # The job has not started, and the BMC does not say why.
    IDLE = auto()
    WAITS_FOR_RESET = auto()
    DONE = auto()
    FAILED = auto()
    # The BMC does not show the job, so its state is unknown.
    UNREAD = auto()
    # Like UNREAD, but the BMC answered HTTP 404 or 410.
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

    def list_open(self) -> list[Job]:
        """List the jobs that have not ended."""
        if self.dell_queue:
            # Dell's queue also holds the tasks. It can list hundreds of old jobs, so ask for all in one request.
            found = list(self._client.list_members(f"{self.dell_queue}?$expand=*($levels=1)"))
            found = found or list(self._client.list_members(self.dell_queue))
        else:
            found = list(self._client.list_members(get_link(self._client.find(self._task_service), "Tasks")))
        return [job for each in found if not (job := _parse_job(get_link(each) or "", each)).ended]

    def wait(self, path: str, rebooted: bool, is_flash: bool = False) -> Outcome:
        """Wait until a job has ended or needs a reset. Only the job's own state counts as a failure."""
        client, still_since, read_at = self._client, 0.0, 0.0
        for passed in poll(client.timeout_s):
            job = self._read(path)
            if job.state in (State.UNREAD, State.MISSING):
                # BMCs often forget a settings job at the reboot. The settings themselves show how it ended.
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
            return Outcome(unknown=f"{client.name} does not show the state of {path} ({job.message})")
        raise FirmwareError(
            f"{client.name} is still running {path} after {client.timeout_s:g} s (sidelab_reboot_timeout). "
            "Do not reset the host. When that has ended, run ansible-playbook sidelab.fleet.restore",
            code="job-running",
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
            return Job(path, state, message=reply.summary)
        if may_follow and (successor := find_successor(reply.body)):
            return self._read(successor, may_follow=False)
        return _parse_job(path, reply.body)

    def _look_up(self, job: Job, may_have_ended: bool) -> Job:
        """Search the queues for a job that cannot be read.

        BMCs forget jobs that have ended. So a job counts as ended if its queue can be read and does not list it.
        """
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
        """Return the paths in the BMC's queue. For a job of the JobService, add the paths in that service's queue."""
        client = self._client
        queues = [self.dell_queue or get_link(client.get(str(self._task_service)), "Tasks")]
        if "/JobService/" in job_path:
            queues.append(job_path.rstrip("/").rpartition("/")[0])
        # With `find`, a queue that cannot be read would look empty.
        return [link for path in queues for member in walk_collection(path, client.get) if (link := get_link(member))]


def find_successor(body: Resource) -> str | None:
    """Return the path of the job that has taken over from a task, if the reply names one."""
    # Redfish also puts the messages of a success under `error`.
    for message in body.get("Messages") or (body.get("error") or {}).get("@Message.ExtendedInfo") or []:
        if str(message.get("MessageId")).endswith(".OperationTransitionedToJob"):
            return get_link({"@odata.id": message["MessageArgs"][0]})
    return None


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
