"""One step: finish the trial that this boot was for, and prepare the next."""

from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import partial

from ....module_utils.errors import HostError
from ....module_utils.lifecycle import Event, return_to_stock
from ...axes import states
from ...common.config import Config
from ...common.errors import HostRefusedError, InputError
from ...common.text import count
from ...common.trial import BegunTrial, Outcome
from ...matrix import proof
from ...settings.parsing import Settings
from ...store import attachments, host_state, schedule
from ...store.checks import run_if_due
from ...store.host_state import HostState
from ...store.plan import Plan
from ...store.run_folder import RunFolder, Slot
from ..planning import admission, precision, printout
from ..session import briefing, enrolling, looking, recording
from . import settings_file
from .machine import ThisMachine

AGAIN = "Then run the same command again."


@dataclass
class Progress:
    """What one step leaves for the next, in the host's record."""

    # The config's number for each trial that failed before the run was resumed. This name is stored.
    forgiven: list[int] = field(default_factory=list)
    # The trial that waits for its boot. None once only the return to stock is left.
    trial: BegunTrial | None = None
    boot_id: str | None = None
    # The `manual` instruction of the last trial's config.
    by_hand: str | None = None


class Stepper:
    def __init__(
        self, settings: Settings, run: RunFolder, host: str, machine: ThisMachine, say: Callable[[str], None]
    ) -> None:
        self._settings, self._run, self._machine, self._say = settings, run, machine, say
        self._folder = run.host(host)

    def step(self, stop: bool = False) -> bool:
        """Return whether the run has ended. With `stop`, leave the remaining trials out."""
        with self._machine.locked(self._run, self._folder.name):
            return self._step(stop)

    def _step(self, stop: bool) -> bool:
        state = HostState.read(self._folder)
        if "step" in state.notes:
            progress = Progress(**state.notes["step"])
        elif state.is_out and self._folder.has("plan"):
            progress = Progress()
        elif stop:
            self._undo_without_a_run()
            raise InputError(
                f"no run is under way in {self._run.path}. Is it the right folder and sidelab_run?", code="no-run"
            )
        else:
            progress = self._open()
        if stop and progress.trial:
            if progress.boot_id != self._machine.boot_id():
                progress.by_hand = progress.trial["config"]["manual"]
            progress.trial = None
            self._change(lambda state: state.stopping("it was stopped before its end"))
        while progress.trial:
            if progress.trial["reboots"] and progress.boot_id == self._machine.boot_id():
                self._ask_for_boot(progress, progress.trial)
                return False
            self._measure(progress, progress.trial)
            progress.by_hand = progress.trial["config"]["manual"]
            self._begin_next(progress)
        return self._close(progress, stop)

    def _change(self, change: Callable[[HostState], HostState]) -> None:
        host_state.update(self._folder, change)

    def _advance(self, event: Event) -> None:
        self._change(lambda state: state.after(event))

    def _save(self, progress: Progress) -> None:
        self._change(lambda state: state.noting(step=asdict(progress)))

    def _undo_without_a_run(self) -> None:
        if self._machine.undo().needs_reboot:
            self._say("This is still a trial's boot. Reboot once more, into the machine's own state.")
        self._clean_up()

    def _clean_up(self) -> None:
        for warning in self._machine.clean_up():
            self._say(f"WARNING: {warning}")

    @property
    def _plan(self) -> Plan:
        return Plan.read(self._folder)

    def _open(self) -> Progress:
        settings = self._settings
        settings_file.require_steppable(settings)
        survey = self._machine.survey(settings.may_reboot, settings.workloads)
        seed = self._run.header()["seed"] if self._run.exists() else settings.chosen_seed()
        try:
            plan, found = admission.plan_or_resume(self._folder, settings, survey, seed, controller_boot_id=None)
        except (HostRefusedError, InputError) as error:
            # Record the refusal. Otherwise a gate would go on passing on the earlier trials.
            if self._folder.has("plan"):
                self._change(partial(HostState.refusing, reason=str(error)))
            raise
        self._run.create(seed)
        planned = admission.admit(plan, settings, found, self._folder, dry_run=False)
        host, part = self._folder.name, planned["printout"]
        enrolled = enrolling.enrol_hosts(self._run, seed, {host: planned["pool"]}, {}, dry_run=False)
        if enrolled.drawn:
            part = enrolling.add_drawn_rounds(part, planned["pool"], enrolled.drawn[host])
        self._say(printout.render(self._run.path.name, seed, {host: part}, pools=enrolled.lines) + "\n")
        try:
            self._machine.prepare(plan.workloads, planned["provisions"]["packages"])
        except BaseException:
            self._clean_up()
            raise
        progress = Progress(planned["earlier_failures"])
        self._change(lambda state: state.after(Event.LOCK).after(Event.DRAIN))
        self._begin_next(progress)
        return progress

    def _begin_next(self, progress: Progress) -> None:
        progress.trial, progress.boot_id = (
            recording.begin_trial(self._folder, progress.forgiven),
            self._machine.boot_id(),
        )
        seed = self._run.header()["seed"]
        if not progress.trial and (line := precision.plan_second_stage(self._folder, seed, self._settings.baseline)):
            progress.trial = recording.begin_trial(self._folder, progress.forgiven)
            if progress.trial:
                self._say(line)
        if not progress.trial and self._plan.sampling and HostState.read(self._folder).takes_trials:
            looking.Observer(self._run, seed, [self._folder.name], self._say, stays_out=True).look()
            looking.assign_rounds(self._run, self._folder.name, seed)
            progress.trial = recording.begin_trial(self._folder, progress.forgiven)
        self._save(progress)

    def _ask_for_boot(self, progress: Progress, trial: BegunTrial) -> None:
        config = Config.from_stored(trial["config"])
        self._advance(Event.ARM)
        self._machine.arm(config, trial["token"], self._plan.holding())
        left = count(len(schedule.list_remaining(self._plan, self._folder)), "trial")
        self._say(f"Next is '{config.name}' ({left} to go). Reboot now, and leave the boot menu alone.")
        for line in _describe_manual_changes(progress.by_hand, config.manual):
            self._say(line)
        self._say(AGAIN)

    def _measure(self, progress: Progress, trial: BegunTrial) -> None:
        if recording.is_stored(self._folder, trial):
            return  # the last step was interrupted just after storing it
        self._advance(Event.START_TRIAL)
        try:
            with self._machine.switched(self._plan, Config.from_stored(trial["config"])):
                outcome = self._outcome(progress, trial)
        except (HostError, OSError) as error:
            outcome = {"failure": {"msg": str(error)}}
        self._say(recording.store_trial(self._folder, trial, outcome)[0])
        wanted = [check.for_host() for check in self._settings.checks]
        if line := run_if_due(self._folder, trial, wanted, self._machine.check):
            self._say(line)

    def _outcome(self, progress: Progress, trial: BegunTrial) -> Outcome:
        plan, config = self._plan, Config.from_stored(trial["config"])
        if trial["reboots"]:
            state, boot = self._machine.state(), proof.Boot(trial["token"], progress.boot_id)
            if wrong := proof.prove_boot(config, state, self._folder.read_survey()["state"], boot).mismatches:
                return {"failure": {"msg": "; ".join(wrong), "state": state}}
        self._say(f"Measuring '{config.name}'. Leave the machine alone until this ends.")
        slot = Slot(**trial["slot"])
        workloads = attachments.drop_done_profiles(plan.list_workloads(slot), self._folder, slot.config)
        workloads = briefing.brief(workloads, trial, self._folder)
        measured = self._machine.measure(replace(plan, workloads=workloads), trial)
        for line in attachments.move_out(measured["workloads"], self._folder, slot):
            self._say(line)
        return {"armed_in_boot": progress.boot_id, "measured": measured}

    def _close(self, progress: Progress, stop: bool) -> bool:
        self._change(lambda state: state.after(Event.RESTORE).noting(step=asdict(progress)))
        reboots, surveyed = self._plan.reboots, self._folder.read_survey()["state"]
        # A manual change also weakens the machine's own boots, so services stay off. --stop starts them anyway.
        now, in_trial = self._machine.state(), self._machine.in_trial_boot()
        is_changed = any(states.is_changed(surveyed, now, key) for key in ("bios_version", "microcode", "online_cpus"))
        keep_guards = self._machine.holds_every_boot() and (in_trial or (is_changed and not stop))
        try:
            problem = return_to_stock(lambda: self._machine.undo(keep_guards), _leave_the_reboot_to_the_person)
        except _RebootDueError:
            self._say("No trials are left. Reboot once more, into the machine's own state.")
            for line in _describe_manual_changes(progress.by_hand if in_trial else None, None):
                self._say(line)
            self._say(AGAIN)
            return False
        self._clean_up()
        found = self._machine.survey(reboots, [])
        if problems := [*filter(None, [problem]), *proof.prove_stock(found, surveyed)]:
            self._change(lambda state: state.giving_up("; ".join(problems)))
            held = " Its services stay off until then; --stop starts them as it is." if keep_guards else ""
            raise HostRefusedError(
                f"the machine is not as it was found: {'; '.join(problems)}. Put that right and run the same command "
                f"again.{held} The trials are stored, and `sidelab report {self._run.path}` shows them",
                code="not-stock",
            )
        self._change(lambda state: state.after(Event.PROVE_STOCK, touched=found["boot"]["touched"]).after(Event.RETURN))
        self._say(f"{self._folder.name}: proven to be in its stock state")
        return True


class _RebootDueError(Exception):
    """The step ends here, and the next one goes on."""


def _leave_the_reboot_to_the_person() -> None:
    raise _RebootDueError


def _describe_manual_changes(then: str | None, now: str | None) -> Iterator[str]:
    """Yield what the person must do by hand, to get from the last config's instruction to the next one's."""
    if then == now:
        if now:
            yield f"  Keep what you did by hand: {now}"
        return
    if then:
        yield f"  On the way, UNDO: {then}"
    if now:
        yield f"  On the way, DO: {now}"
