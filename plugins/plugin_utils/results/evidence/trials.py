"""Judge one stored trial. This is done at every reading, so a better proof also corrects old runs."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from ....module_utils import cmdline
from ....module_utils.records.measured import WorkloadRecord
from ....module_utils.records.state import State
from ...common.config import Config
from ...common.errors import InputError
from ...common.text import some
from ...common.trial import StoredTrial, get_state_before
from ...matrix.proof import prove_trial
from ...store.run_folder import Slot
from ...workloads import containers, outputs, reach
from ...workloads.parsers.base import Measurement
from ...workloads.workload import Workload


@dataclass(frozen=True)
class Judged:
    # Why the whole trial gives no numbers.
    void: str | None = None
    caveats: list[str] = field(default_factory=list)
    # By workload: each repeat's measurements, or why there are none.
    repeats: dict[str, list[list[Measurement]]] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Stored:
    """A trial's file, and how it was judged."""

    slot: Slot
    # None if the file is damaged.
    raw: StoredTrial | None
    judged: Judged


def judge(trial: StoredTrial, config: Config, workloads: Sequence[Workload], stock: State) -> Judged:
    hung = "it stopped answering and was power-cycled: " if trial.get("power_cycled") else ""
    if trial["failure"]:
        return Judged(void=hung + trial["failure"])
    if trial.get("not_held"):
        return Judged(void=f"its boot did not keep {some(trial['not_held'])} off")
    if trial.get("listening"):
        return Judged(
            void=f"{some(trial['listening'])} listened on the network in a weakened boot. Stop whatever starts that, "
            "or name it in sidelab_keep_services and have it running when the run starts"
        )
    proof = prove_trial(config, trial, stock)
    if proof.mismatches:
        return Judged(void=hung + "; ".join(proof.mismatches))
    judged = Judged(caveats=proof.caveats)
    for workload in workloads:
        record = trial["workloads"][workload.name]
        failure = record["failure"] or containers.prove(record, get_state_before(trial), config.per_process)
        if not failure and config.per_process:
            failure = reach.find_outside_work(workload, trial)
        if failure:
            judged.failures[workload.name] = failure
            continue
        try:
            judged.repeats[workload.name] = _mark_sandbox(outputs.read_repeats(workload, record), record)
        except InputError as error:
            judged.failures[workload.name] = f"gave no result: {error}"
    return judged


def _mark_sandbox(repeats: list[list[Measurement]], record: WorkloadRecord) -> list[list[Measurement]]:
    """Make the image or the guest's kernel part of the work done. Either may change before a run resumes."""
    if "inside" not in record:
        return repeats
    name = record["inside"]["name"]
    return [[replace(each, work_done=f"{each.work_done} {name}".strip()) for each in repeat] for repeat in repeats]


def failed_to_boot(trial: StoredTrial) -> bool:
    """Tell whether the host was lost in the trial's boot, or came up in another entry."""
    running = cmdline.split(before["cmdline"]) if (before := trial.get("before")) else None
    elsewhere = running is not None and cmdline.last_value(running, cmdline.TRIAL_OPTION) != trial["token"]
    return bool(trial["rebooted"] and (trial.get("lost") or elsewhere))
