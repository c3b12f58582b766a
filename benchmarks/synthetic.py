"""Made-up samples with a known truth."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from ansible_collections.sidelab.fleet.plugins.plugin_utils.results.samples import frame


def fleet(
    hosts: int,
    overheads_pct: Sequence[float],
    rounds: int,
    workloads: int = 1,
    repeats: int = 5,
    between: float | np.ndarray = 0.02,
    within: float = 0.005,
    seed: int = 1,
) -> pd.DataFrame:
    """Times with log-normal noise: `between` boots, for all hosts or for each, and `within` one."""
    random = np.random.default_rng(seed)
    shape = (hosts, len(overheads_pct), workloads, rounds, repeats)
    host, config, workload, number, _ = np.indices(shape, np.int32).reshape(len(shape), -1)
    noise = random.normal(0, np.reshape(between, (-1, 1, 1, 1, 1)), (*shape[:-1], 1)) + random.normal(0, within, shape)

    def labels(prefix: str, codes: np.ndarray) -> "pd.Categorical[str]":
        return pd.Categorical.from_codes(codes, pd.Index([f"{prefix}{n}" for n in range(codes.max() + 1)]))

    return pd.DataFrame(
        {
            "host": labels("host", host),
            "config": labels("config", config),
            "workload": labels("workload", workload),
            "metric": frame.repeat_label("time", len(host)),
            "value": 100 * (1 + np.asarray(overheads_pct)[config] / 100) * np.exp(noise.ravel()),
            "unit": frame.repeat_label("s", len(host)),
            "better": frame.repeat_label("lower", len(host)),
            "boot": labels("boot", number * len(overheads_pct) + config),
            "round": number + 1,
        }
    )
