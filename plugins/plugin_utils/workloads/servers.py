"""The built-in servers with `slo` or `load_from`. Their definitions are then split into a server and a client."""

from dataclasses import replace
from functools import cache
from typing import Any

from ..common.errors import InputError
from ..common.metric import LOWER, Metric
from ..common.text import read_yaml, some
from . import needs, shipping
from .definition import BUILT_IN, Definition
from .parameters import Parameter

FOLDER = BUILT_IN / "servers"
# The variable that holds the password of a server that listens on the network.
PASSWORD_VARIABLE = "SIDELAB_KEY"
# What load.py prints.
_STATISTICS = ("p99", "p50", "p90", "p95", "p99.9", "mean")
# Below this rate, a step has too few requests for a percentile.
_RATES = {"start": 1000, "min_rate": 50}


@cache
def _read_servers() -> dict[str, Any]:
    return dict(read_yaml(FOLDER / "servers.yml"))


def split(name: str, whole: Definition, open_loop: bool, remote: bool) -> Definition:
    """Return a built-in workload's definition for open-loop load, for load from another host, or for both."""
    if name not in _read_servers():
        servers = some(list(_read_servers()))
        if remote:
            raise InputError(
                f"load_from would measure the other host: of the built-in workloads, only {servers} have a client. "
                "Leave it out",
                code="built-in-load-from",
            )
        raise InputError(
            f"slo needs load at a chosen rate, which of the built-in workloads only {servers} have. Leave it out",
            code="built-in-slo",
        )
    server, client = (_read_servers()[name][part] for part in ("server", "open_loop" if open_loop else "closed_loop"))
    files = shipping.find_named_files([*server["files"], *client.get("files", [])], FOLDER)
    found = replace(whole, files=whole.files | files, needs=needs.parse(server["needs"]))
    # The whole definition's `check` is about its client.
    own_steps = {step: whole.steps[step] for step in ("check",) if step in whole.steps and not open_loop}
    own_steps |= {step: command for step, command in client["steps"].items() if step != "run"}
    steps = {**server["steps"], "run": client["steps"]["run"]}
    if remote:
        found = replace(found, steps=steps, client={"steps": own_steps, "needs": needs.parse(client["needs"])})
    else:
        found = replace(found, steps=steps | own_steps, needs=needs.merge([found.needs, needs.parse(client["needs"])]))
    return _open_the_loop(found, client) if open_loop else found


def _open_the_loop(found: Definition, client: dict[str, Any]) -> Definition:
    parameters = {"seconds": Parameter("integer", least=1), **found.parameters}
    parameters |= {name: replace(parameters[name], default=value) for name, value in client["defaults"].items()}
    labels = [f"{kind} {each}".strip() for kind in ("", *client.get("kinds", [])) for each in _STATISTICS]
    return replace(
        found,
        parameters={name: each for name, each in parameters.items() if name not in client.get("unused", [])},
        metrics=[Metric(f"{label} latency", "ms", LOWER, pattern=rf"^{label} = (\S+) ms") for label in labels],
        slo_defaults={**_RATES, "rate_unit": client.get("unit", "req/s")},
    )
