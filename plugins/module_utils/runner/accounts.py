"""Choose the user that a workload runs as, and switch to it."""

from __future__ import annotations

import os
import pwd

from ..errors import HostError
from .job import Job

Account = pwd.struct_passwd


def find_account(job: Job, login_uid: int | None) -> Account | None:
    """Return the account to switch to, if any. `login_uid` is set if we became root for another workload."""
    uid = os.geteuid() if login_uid is None else login_uid
    name = job.user or ("nobody" if job.unprivileged and uid == 0 else None)
    if name is None and uid == os.geteuid():
        return None
    try:
        account = pwd.getpwnam(name) if name else pwd.getpwuid(uid)
    except KeyError:
        raise HostError(f"there is no user {name or uid}", code="unknown-user") from None
    if account.pw_uid == os.geteuid():
        return None
    if os.geteuid() != 0:
        raise HostError(f"running as {account.pw_name} needs root", code="needs-root")
    return account


def switch(account: Account) -> None:
    os.initgroups(account.pw_name, account.pw_gid)
    os.setgid(account.pw_gid)
    os.setuid(account.pw_uid)
    # These name root's own paths, which the new user cannot use.
    for name in ("TMPDIR", "XDG_RUNTIME_DIR", "MAIL"):
        os.environ.pop(name, None)
    os.environ.update(HOME=account.pw_dir, USER=account.pw_name, LOGNAME=account.pw_name)
