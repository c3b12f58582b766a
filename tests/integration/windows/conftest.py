import pytest
from support.windows import CONNECTION_ENVIRONMENT, Windows


@pytest.fixture
def install(tmp_path, monkeypatch):
    for name, value in CONNECTION_ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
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
