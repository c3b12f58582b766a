"""Whether a config changes SMT. CPU% then says little about how much more work a host can take."""

import re
from typing import Any

from .study import Study

_OFF_IN_COMMAND_LINE = re.compile(r"nosmt|(?:smt|hyper.?thread\w*|logicalproc\w*)=(?:off|disabled?)", re.IGNORECASE)
_IN_NAME = re.compile(r"smt|hyper.?thread|(?<![a-z])(?:no)?ht(?![a-z])", re.IGNORECASE)


def changes_smt(study: Study, row: Any, baseline: Any) -> bool:
    """By the proven states of two rows of the analysis. A samples CSV has only their command lines and names."""
    if record := study.dataset.hosts.get(row["host"]):
        states = [record.states.get(record.config_at(each["kernel"], each["config"])) for each in (row, baseline)]
        return len({bool(state["smt_active"]) for state in states if state}) > 1
    if len({bool(_OFF_IN_COMMAND_LINE.search(each["cmdline"])) for each in (row, baseline)}) > 1:
        return True
    return row["config"] != baseline["config"] and any(_IN_NAME.search(each["config"]) for each in (row, baseline))
