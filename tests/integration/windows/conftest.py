import pytest
from support.project import CHECKOUT
from support.windows import Windows


@pytest.fixture
def install(tmp_path, monkeypatch):
    monkeypatch.setenv("ANSIBLE_CONNECTION_PLUGINS", str(CHECKOUT / "tests/integration/windows/connection_plugins"))
    monkeypatch.setenv("PYTHONPATH", f"{CHECKOUT}:{CHECKOUT}/tests:{CHECKOUT}/collections")
    machines = []

    def install(name="win", **hardware):
        machines.append(Windows.install(tmp_path / name, **hardware))
        return machines[-1]

    yield install
    for machine in machines:
        machine.power_off()


@pytest.fixture
def machine(install):
    return install()
