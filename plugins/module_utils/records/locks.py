"""The lock that a run holds on a host."""

from __future__ import annotations

from typing import TypedDict


class Controller(TypedDict, total=False):
    """One ansible-playbook process. Any key may be absent in a stored copy: anyone on a host can write a lock."""

    id: str
    user: str
    machine: str
    # The boot and PID namespace in which `pid` has its meaning.
    processes: str
    pid: int
    # The start time, which tells the process from a later one with the same id.
    born: str | None


class Holder(Controller, total=False):
    """The content of a lock's file."""

    # The run's name for people, and its key.
    name: str
    run: str
    # The host's name in the inventory.
    host: str
    reboots: bool
    # Whether a hook must return the host to service.
    drained: bool


class Lock(TypedDict):
    """A lock that a run wants, or holds."""

    path: str
    holder: Holder
    # How long the lock lasts if it is not renewed.
    lease_s: float


class FoundLock(TypedDict):
    """A lock's file on a host."""

    path: str
    uid: int
    holder: Holder
    # 0 if the lock has expired.
    left_s: float


class Locks(TypedDict):
    # Where this run's lock belongs.
    folder: str
    held: list[FoundLock]
