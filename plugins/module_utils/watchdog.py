"""The watchdog, which takes a host back to stock once its run no longer renews its lock.

The init system starts it in a trial's boot, so it also runs in a boot that the controller never reaches.
"""

from __future__ import annotations

import math
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from . import cmdline, guards, lifecycle
from .bootloaders import one_shot
from .journal import Journal
from .observe import commands, services

if TYPE_CHECKING:
    from .records.locks import Lock

UNIT = "sidelab-lease.service"
OPTION = f"systemd.wants={UNIT}"
# A newer systemd would kexec or soft-reboot if it could, and so skip the boot loader. No inhibitor may hold it up.
REBOOT = (
    'export PATH="$PATH:/usr/sbin:/sbin" SYSTEMCTL_SKIP_AUTO_KEXEC=1 SYSTEMCTL_SKIP_AUTO_SOFT_REBOOT=1; '
    "if [ -d /run/systemd/system ]; then systemctl reboot -i; else reboot; fi"
)
SCRIPT = Journal().path.with_name("watchdog.sh")
# For a host whose init system cannot start it.
START = f"setsid /bin/sh {SCRIPT} </dev/null >/dev/null 2>&1 &"
_INITTAB = Path("/etc/inittab")
_UNIT_TEXT = f"""\
[Unit]
Description=Sidelab: return to stock if the controller has gone
DefaultDependencies=no
IgnoreOnIsolate=yes
RequiresMountsFor={SCRIPT.parent}
Conflicts=shutdown.target
Before=shutdown.target

[Service]
ExecStart=/bin/sh {SCRIPT}
"""
# The watchdog is a shell script, because it must outlive the removal of our files. It wakes once per lease. Anybody can
# create files in the lock's folder, so only the run's own lock counts.
_SCRIPT = """\
#!/bin/sh
in_trial() {{ grep -qF {token}= /proc/cmdline; }}
look() {{
    if [ -e {lease} ]; then
        {{ read -r seconds; read -r owner; read -r lock; }} <{lease}
    else
        in_trial || exit 0
    fi
}}
seconds=1
look
# Nobody can renew the lock before the boot has finished, so a slow boot gets up to one more lease.
if in_trial && [ -d /run/systemd/system ]; then
    timeout "$seconds" systemctl is-system-running --wait >/dev/null 2>&1
fi
left=$seconds
while sleep "$((left > 0 && left < seconds ? left : seconds))"; do
    look
    expiry=$(find "$lock" -maxdepth 0 -type f -user "$owner" -exec stat -c %Y {{}} +)
    left=$((${{expiry:-0}} - $(date +%s)))
    if [ "$left" -le 0 ]; then
        {expire} && exit 0
        if in_trial; then
            {reboot}
        fi
    fi
done
"""
_EXPIRE = "import sys; sys.path.insert(0, sys.argv[1]); from {0} import watchdog; sys.exit(watchdog.expire())"


def script(code: Path) -> str:
    return _SCRIPT.format(
        lease=Journal().lease,
        expire=shlex.join([sys.executable, "-ISc", _EXPIRE.format(__package__), str(code)]),
        reboot=REBOOT,
        token=cmdline.TRIAL_OPTION,
    )


def start(lock: Lock) -> None:
    """Install the watchdog, and start it in this boot too, so that an entry which is never booted gets disarmed."""
    is_new = watch(lock)
    guards.write(SCRIPT, script(_lasting_code()))
    if services.has_systemd():
        guards.write(Path("/etc/systemd/system", UNIT), _UNIT_TEXT)
        if not services.is_running(UNIT):
            commands.read_output("systemctl", "start", "--no-block", UNIT)
        return
    if _INITTAB.exists():
        # BusyBox takes the first field for a terminal's name, and sysvinit requires it.
        is_busybox = re.search(r"^::", _INITTAB.read_text(), re.MULTILINE)
        guards.add_line(_INITTAB, f"{':' if is_busybox else 'sdlb:2345'}:once:/bin/sh {SCRIPT}")
    if is_new or not one_shot.needs_reboot():
        subprocess.run(START, shell=True, check=True, cwd="/")


def watch(lock: Lock) -> bool:
    """Tell the watchdog which lock to watch. Return whether that is a change."""
    lines = [math.ceil(lock["lease_s"]), os.lstat(lock["path"]).st_uid, lock["path"], lock["holder"].get("id")]
    return guards.write(Journal().lease, "".join(f"{line}\n" for line in lines))


def is_watching(lock: Lock) -> bool:
    """Tell whether this lock's holder was the last to change the host's boot."""
    return Journal().lease_lines()[2:] == [lock["path"], lock["holder"].get("id")]


def stop() -> None:
    """Stop the watchdog. Without systemd it ends by itself, when it next wakes."""
    if services.is_running(UNIT):
        commands.read_output("systemctl", "stop", "--no-block", UNIT)


def expire() -> str | None:
    """Return the host to stock. The script calls this when the lease expires. Return what went wrong, if anything."""

    def reboot() -> None:
        sys.exit(subprocess.run(REBOOT, shell=True, check=False).returncode)

    def undo() -> lifecycle.Undone:
        with Journal().lock():
            # Only a controller can restore a BIOS, so services that are off because of a BIOS change stay off.
            return one_shot.undo(keep_guards=guards.holds_every_boot())

    return lifecycle.return_to_stock(undo, reboot)


def _lasting_code() -> Path:
    """Return a folder from which this code can be imported later. Ansible deletes a module's copy when it ends."""
    root = Path(__file__).parents[str(__package__).count(".") + 1]
    if root.is_relative_to(Journal().code):
        return root
    copy = Journal().code / "module"
    if not copy.exists():
        Journal().code.mkdir(mode=0o700, parents=True, exist_ok=True)
        (shutil.copytree if root.is_dir() else shutil.copyfile)(root, copy)
    return copy
