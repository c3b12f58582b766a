"""What a config leaves open on the measured hosts of a pool."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence

from ...common.text import some
from ...mitigations.threats import Opening, ThreatModel
from ...results.decisions.choice import Machine
from .model import Exposed, Vulnerability


def list_exposed(config: str, machines: Sequence[Machine]) -> Exposed | None:
    """Merge the hosts' reports. What is open on one host is listed for the pool."""
    own = [(machine.model, option) for machine in machines for option in machine.options if option.config == config]
    if not own:
        return None
    new = {each.title for _, option in own for each in option.opens if not each.unsure}
    # A protection that the workloads had asked for is in `opens` only.
    counted = ([*option.exposure.open_to(model), *filter(model.minds, option.opens)] for model, option in own)
    outside = ([each for each in option.opens if not model.minds(each)] for model, option in own)
    return Exposed(_merge(counted, new), _merge(outside), _merge(option.closes for _, option in own))


def name_attackers(models: Iterable[ThreatModel]) -> str:
    titles = {model.title.lower() if model.vectors else "trusted users only": None for model in models}
    return " or ".join(titles)


def name_briefly(vulnerabilities: Sequence[Vulnerability]) -> str:
    if len(vulnerabilities) < 3:
        return some([each.title for each in vulnerabilities])
    return f"{len(vulnerabilities)} vulnerabilities"


def describe_share(hosts: int, of: int) -> str:
    return "" if hosts == of else f"on {hosts:,} of {of:,} hosts"


def _merge(by_host: Iterable[Sequence[Opening]], new: Collection[str] = ()) -> list[Vulnerability]:
    hosts: Counter[str] = Counter()
    cves, total = defaultdict(set), 0
    for openings in by_host:
        total += 1
        hosts.update({each.title: 1 for each in openings})
        for each in openings:
            cves[each.title].update(each.cves)
    return [
        Vulnerability(title, tuple(sorted(cves[title])), describe_share(number, total), title in new)
        for title, number in hosts.items()
    ]
