import pytest
from hypothesis import HealthCheck, settings
from support.project import Project

# No test depends on how busy the machine is.
UNTIMED = {"deadline": None, "suppress_health_check": [HealthCheck.too_slow]}
settings.register_profile("seeded", derandomize=True, max_examples=100, database=None, **UNTIMED)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)
