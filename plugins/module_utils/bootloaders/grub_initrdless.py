"""Ubuntu's cloud images, whose entries boot without an initrd, and with one if that panics.

The entry notes each attempt in grubenv as `initrdfail`. A trial must not do so: after a trial that panics, stock would
boot with its initrd and other options. So a trial gets one attempt, the one that worked for stock.
"""

from __future__ import annotations

from collections.abc import Sequence

from .. import cmdline
from .grub_script import Entry
from .loader import Request

# The name of a variable, and of the function that saves it.
_ATTEMPT = "initrdfail"
# Only the attempt without an initrd adds this option.
_FIRST_ATTEMPTS_OPTION = "panic=-1"
# A config may change that option. This one tells the next trial which attempt stock took.
_MARK = "sidelab.initrdless"


def choose_attempt(stock: Entry, request: Request, running: Sequence[str]) -> tuple[Entry, Request]:
    """Return an entry and a request that boot as stock did. Those of other hosts come back unchanged."""
    if [_ATTEMPT] not in stock.commands:
        return stock, request
    if cmdline.last_value(running, cmdline.TRIAL_OPTION) is not None:
        initrdless = _MARK in running
    else:
        fewest = min(command.count(_FIRST_ATTEMPTS_OPTION) for command in stock.linux_commands())
        initrdless = running.count(_FIRST_ATTEMPTS_OPTION) > fewest
    choice = ["set", f"{_ATTEMPT}={'' if initrdless else 1}"]
    entry = Entry(stock.header, [choice, *(command for command in stock.commands if command != [_ATTEMPT])])
    return entry, request._replace(add=[*request.add, _MARK]) if initrdless else request
