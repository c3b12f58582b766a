"""Take, renew or release the host's lock."""

from __future__ import annotations

from .. import locks
from ..bootloaders import one_shot
from ..observe import guests
from . import Given, Result

ARGUMENTS = {
    "state": {"type": "str", "choices": ["taken", "renewed", "absent", "broken"], "required": True},
    "lock": {"type": "dict", "required": True},
    "busy_s": {"type": "float", "default": 0},
    "folders": {"type": "list", "elements": "str", "default": []},
    "dead": {"type": "list", "elements": "str", "default": []},
}
HAS_DRY_RUN = False


def run(given: Given, dry_run: bool) -> Result:
    if given["state"] == "absent":
        locks.release(given["lock"])
        return {"changed": True}
    if given["state"] == "broken":
        locks.break_all(given["folders"])
        return {"changed": True}
    in_the_way = []
    if given["state"] == "taken":
        in_the_way = locks.take(given["lock"], given["busy_s"], given["dead"])
    else:
        locks.renew(given["lock"], given["busy_s"])
    seen = {"guests": guests.running(), "touched": one_shot.touched()}
    return {"changed": not in_the_way, "in_the_way": in_the_way, **seen}
