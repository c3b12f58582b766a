"""Runs whose states and costs a test chooses, and the commands that answer questions about them."""

import json
import math

from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from ansible_collections.sidelab.fleet.plugins.plugin_utils.common.config import Config
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.plan import Plan
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder

from . import hosts
from .reports import write_host

NO_SMT = {name: line.replace("SMT vulnerable", "SMT disabled") for name, line in hosts.MITIGATED.items()}


def config(name, seconds, options=None, lines=None, kernel=None, per_process=(), **state):
    """What a config asks for, how long its workload takes, and the state that it is seen in."""
    asked = Config(name, options and options.split(), list(per_process), kernel=kernel)
    if kernel:
        state["kernel"] = kernel
    if per_process:
        state["per_process"] = hosts.UNRESTRICTED | {"store_bypass": "thread mitigated"}
    return asked, seconds, (options or "", lines, state)


STOCK = config("Stock", 100)
OFF = config("Off", 80, "mitigations=off", hosts.UNMITIGATED)
SAFE = config("No SMT", 125.8, "nosmt", NO_SMT, smt_active=False, smt_control="off", online_cpus=4)


def write_run(path, configs, names=("db1",), cpu="Example CPU", stock=None, command="make", change=None):
    """Four rounds with a little noise, which leaves each config's geometric mean as given."""
    run = RunFolder(path)
    run.create(7)
    workloads = hosts.settings(workloads=[{"name": "build", "command": command}]).workloads
    plan = Plan([each[0] for each in configs], workloads, [list(range(1, len(configs) + 1))] * 4, True, [])

    def boot(slot, _, token):
        _, seconds, (options, lines, seen) = configs[slot.config - 1]
        seen = (stock or {}) | seen | {"lines": lines or (stock or {}).get("lines")}
        state = hosts.state(f"{options} sidelab.trial={token}", boot_id=token, **seen)
        return state, seconds * math.exp((slot.round - 2.5) * slot.config / 2000)

    for name in names:
        write_host(run.host(name), hosts.survey(hosts.state(**(stock or {})), cpu), plan, boot, change)
    return path


def write_csv(path, rows, header="config,value,unit"):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")
    return path


def ask(capsys, *arguments):
    """A command's exit status, and its JSON or else its message."""
    capsys.readouterr()
    status = main([*map(str, arguments), "--json"])
    printed = capsys.readouterr()
    return status, json.loads(printed.out) if printed.out else printed.err


def said(capsys, *arguments):
    """What a command prints, unfolded."""
    capsys.readouterr()
    main(list(map(str, arguments)))
    return " ".join(capsys.readouterr().out.split())
