"""Monthly run folders of made-up hosts, through the real plan and proof."""

import json
import random

from ansible_collections.sidelab.fleet.plugins.plugin_utils.cli.main import main
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.plan import Plan
from ansible_collections.sidelab.fleet.plugins.plugin_utils.store.run_folder import RunFolder

from . import hosts
from .reports import SEED, admit, write_host

SETTINGS = {
    "matrix": [{"name": "Stock"}, {"name": "Quiet", "cmdline": "loglevel=3"}],
    "workloads": [{"name": "build", "command": "make"}],
    "rounds": 2,
    "pool": "db",
}


def name_month(month):
    return f"{2020 + month // 12}-{month % 12 + 1:02}"


def write_month(reports, month, seconds=None, overhead=1, stock=None, cpu="Example CPU", **given):
    """`seconds` has each host's time in the first config. Days vary by 1%, and trials by 0.3%."""
    run, chance = RunFolder(reports / name_month(month)), random.Random(month)
    run.create(SEED)
    (run.path / "run.json").write_text(json.dumps(run.header() | {"created": f"{name_month(month)}-03T22:00:00Z"}))
    settings = hosts.settings(**{name: value for name, value in (SETTINGS | given).items() if value is not None})
    settings.validate()
    day = chance.lognormvariate(0, 0.01)
    for name, own in (seconds or {"db1": 100}).items():
        folder, survey = run.host(name), hosts.survey(hosts.state(**(stock or {})), cpu, kernels=["6.12.0", "7.0.0"])

        def boot(slot, config, token, own=own):
            seen = (stock or {}) | ({"kernel": config.kernel} if config.kernel else {})
            state = hosts.trial_state(config.cmdline, token, **seen)
            return state, own * day * (1 + overhead / 100 * (slot.config > 1)) * chance.lognormvariate(0, 0.003)

        admit(folder, settings, survey)
        write_host(folder, survey, Plan.read(folder), boot, None)
    return run.path


def read_history(capsys, *folders):
    capsys.readouterr()
    assert main(["history", *map(str, folders), "--json"]) == 0
    return json.loads(capsys.readouterr().out)
