from datetime import UTC, datetime

import pytest
from support.commands import blank_machine, run, web  # noqa: F401
from support.monitoring import monitor, reads, shop  # noqa: F401
from support.scenario import scenario  # noqa: F401


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """The arguments that read a small sample warehouse."""
    import fixtures

    database = tmp_path_factory.mktemp("warehouse") / "sample.duckdb"
    fixtures.build_warehouse(database, as_of=datetime(2027, 1, 1, tzinfo=UTC))
    return {"url": f"duckdb:///{database}", "schema": fixtures.SCHEMA, "as_of": "2027-01-01", "days_back": "7"}


@pytest.fixture
def sample_flags(sample):
    return [f"--{name.replace('_', '-')}={value}" for name, value in sample.items()]
