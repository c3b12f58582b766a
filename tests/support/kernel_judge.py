"""What must hold of every boot on the test bed, whatever it was made for."""

from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations import status, threats
from ansible_collections.sidelab.fleet.plugins.plugin_utils.mitigations.catalogue import catalogue

from .kernel_truth import Truth


def list_unknown(state):
    """Name each file and each wording that the catalogue lacks."""
    return [
        f"wordings.yml lacks {name}: '{reading.raw}'"
        if name in catalogue().vulnerabilities
        else f"catalogue.yml lacks {name}"
        for name, reading in status.read_all(state["vulnerabilities"]).items()
        if name not in catalogue().vulnerabilities or not reading.known
    ]


def judge(booted):
    unknown = list_unknown(booted.state)
    assert not unknown, f"Linux {booted.state['kernel']}: {'; '.join(unknown)}"
    rated_open = {
        (each.vulnerability, vector) for each in threats.find_openings(booted.state) for vector in each.vectors
    }
    missed = Truth(booted.report).list_open() - rated_open
    assert not missed, (
        f"open, but rated closed: { {name: booted.state['vulnerabilities'][name] for name, _ in missed} }"
    )
