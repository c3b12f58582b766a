"""The catalogue knows all that each kernel says, and rates one state alike under all of them."""

from itertools import combinations

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations.running import read_state
from support.kernel_grid import case, each_host
from support.kernel_hosts import STOCK_LINES, Host
from support.kernel_judge import judge, list_unknown
from support.kernel_truth import Truth

from lab.kernels.cpus import CPUS
from lab.kernels.packages import SUITES


def list_open_vectors(booted, name):
    return {vector for each, vector in Truth(booted.report).list_open() if each == name}


@each_host()
def test_the_catalogue_has_every_file_and_wording(host):
    judge(host.stock)


def test_a_file_or_wording_that_the_catalogue_lacks_is_named():
    state = Host("6.1", "zen3-guest").stock.state
    lines = state["vulnerabilities"] | {"new_flaw": "Not affected", "tsa": "Mitigation: Something new"}
    assert list_unknown(state | {"vulnerabilities": lines}) == [
        "catalogue.yml lacks new_flaw",
        "wordings.yml lacks tsa: 'Mitigation: Something new'",
    ]


@pytest.mark.parametrize(("cpu", "line"), [case(cpu, line, in_sample=False) for cpu in CPUS for line in STOCK_LINES])
def test_kernels_that_run_the_same_mitigations_get_the_same_ratings(cpu, line):
    for one, other in combinations([Host(series, cpu, line).stock for series in SUITES], 2):
        first, second = read_state(one.state), read_state(other.state)
        for name in first.keys() & second.keys():
            both_know = first[name].affected and second[name].affected
            if both_know and list_open_vectors(one, name) == list_open_vectors(other, name):
                assert first[name].status == second[name].status, (first[name], second[name])
