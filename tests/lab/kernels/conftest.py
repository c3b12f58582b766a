"""Says how large the grid was."""

import pytest
from support.kernel_hosts import BOOTED


@pytest.fixture(autouse=True)
def _count_boots(record_property):
    BOOTED.clear()
    yield
    record_property("boots", dict(BOOTED))


def pytest_terminal_summary(terminalreporter):
    boots = {}
    for report in (report for reports in terminalreporter.stats.values() for report in reports):
        boots |= dict(getattr(report, "user_properties", ())).get("boots", {})
    if boots:
        minutes = sum(boots.values()) / 60
        terminalreporter.write_line(f"{len(boots):,} boots were judged. Uncached, they took {minutes:.1f} CPU-minutes.")
