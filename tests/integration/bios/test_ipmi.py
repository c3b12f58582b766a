"""Power cycles over IPMI, against OpenIPMI's simulator."""

import uuid

import pytest
from ansible_collections.sidelab.fleet.plugins.plugin_utils.axes.bios import bmc, power
from support import ipmi_bmc
from support.errors import raises

OWN = "4c4c4544-0042-3510-8052-b4c04f564433"


def connect(access, machine=OWN, **changes):
    return power.switch(bmc.parse(access | changes, None), {"uuid": machine, "serials": []})


@pytest.mark.parametrize(
    ("switch", "byte_order", "done"), [("true", "smbios", "set reset 1"), ("test is-on !=", "ipmi", "set power 1")]
)
def test_a_host_that_is_on_is_reset_and_one_that_is_off_is_started(tmp_path, switch, byte_order, done):
    with ipmi_bmc.simulated(tmp_path, OWN, switch, byte_order) as access:
        connect(access).power_cycle()
    assert (tmp_path / "chassis.log").read_text().splitlines() == [done]


@pytest.mark.parametrize(
    ("machine", "changes", "code"),
    [
        (str(uuid.uuid5(uuid.UUID(OWN), "neighbour")), {}, "wrong-machine"),
        (None, {}, "no-identity"),
        (OWN, {"password": "not-the-secret"}, "login-refused"),
        (OWN, {"username": "nobody"}, "login-refused"),
    ],
)
def test_a_bmc_that_will_not_do_switches_nothing_until_the_setting_is_corrected(tmp_path, machine, changes, code):
    with ipmi_bmc.simulated(tmp_path, OWN, "true") as access:
        with raises(code) as caught:
            connect(access, machine, **changes)
        assert "secret" not in str(caught.value)
        assert not (tmp_path / "chassis.log").exists()
        connect(access).power_cycle()
    assert (tmp_path / "chassis.log").read_text() == "set reset 1\n"
