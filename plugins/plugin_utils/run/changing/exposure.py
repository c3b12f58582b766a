"""What a change opens under the host's threat model, and whether the user has accepted that."""

from collections.abc import Sequence

from ....module_utils.records.state import State
from ...common.config import Config
from ...common.errors import HostRefusedError
from ...mitigations import effects, options, threats
from ...mitigations.running import read_state
from ...mitigations.threats import Opening
from ...settings.parsing import Settings


def find_opened(then: State, now: State, settings: Settings) -> list[Opening]:
    """Return what `now` leaves open to the threat model, and `then` did not."""
    before, after = (
        [*threats.find_openings(one), *threats.find_unreported(one, [other])]
        for one, other in ((then, now), (now, then))
    )
    return [each for each in threats.find_new(before, after) if settings.threat_model.minds(each)]


def forecast_opened(config: Config, state: State, settings: Settings) -> list[Opening]:
    """Return what a config's options surely open. Only its trial shows all that it opens."""
    if config.kernel not in (None, state["kernel"]):
        return []
    tokens, readings = config.cmdline or [], read_state(state)
    found = effects.find_effects(tokens, state)
    stopped = {
        name for token, effect in found.items() for name in (*effect.stops, *effects.list_stopped_by_vectors(token))
    }
    if options.has_mitigations_off(tokens):
        stopped |= {name for name, reading in readings.items() if not effects.survives_off(reading, state["arch"])}
    stopped -= {name for effect in found.values() for name in effect.starts}
    lines = {
        name: "Vulnerable" for name in stopped & readings.keys() if readings[name].running and not readings[name].locked
    }
    return find_opened(state, {**state, "vulnerabilities": state["vulnerabilities"] | lines}, settings)


def list_unaccepted(opened: Sequence[Opening], settings: Settings) -> list[Opening]:
    accepted = {name.lower().replace("-", "_") for name in settings.accepted}
    return [each for each in opened if each.vulnerability not in accepted]


def require_accepted(opened: Sequence[Opening], settings: Settings) -> None:
    if missing := list_unaccepted(opened, settings):
        names = ", ".join(sorted({each.vulnerability for each in opened}))
        attackers = settings.threat_model.title.lower()
        raise HostRefusedError(
            f"sidelab_desired opens {describe(missing)} to {attackers}. If you accept that, set "
            f"sidelab_accept_vulnerabilities: [{names}]. If the host has no such attackers, "
            "set its sidelab_threat_model",
            code="opens-vulnerability",
        )


def describe(opened: Sequence[Opening]) -> str:
    return ", ".join(dict.fromkeys(f"{each.title} ({', '.join([each.vulnerability, *each.cves])})" for each in opened))
