"""Whom a workload runs as."""

from __future__ import annotations

import os
import pwd

from ..errors import HostError
from .job import Job

Account = pwd.struct_passwd


def find_account(job: Job, login_uid: int | None) -> Account | None:
    """The account to switch to, if any. `login_uid` is given where we became root for another workload's sake."""
    uid = os.geteuid() if login_uid is None else login_uid
    name = job.user or ("nobody" if job.unprivileged and uid == 0 else None)
    if name is None and uid == os.geteuid():
        return None
    try:
        account = pwd.getpwnam(name) if name else pwd.getpwuid(uid)
    except KeyError:
        raise HostError(f"there is no user {name or uid}") from None
    if account.pw_uid == os.geteuid():
        return None
    if os.geteuid() != 0:
        raise HostError(f"running as {account.pw_name} needs root")
    return account


def switch(account: Account) -> None:
    os.initgroups(account.pw_name, account.pw_gid)
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
    # What the login left here is root's, and closed to the new user.
    for name in ("TMPDIR", "XDG_RUNTIME_DIR", "MAIL"):
        os.environ.pop(name, None)
    os.environ.update(HOME=account.pw_dir, USER=account.pw_name, LOGNAME=account.pw_name)
