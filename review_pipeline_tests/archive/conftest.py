import pytest

from review_pipeline_tests.support import servers


@pytest.fixture(scope="session")
def s3():
    with servers.s3_server() as server:
        yield server


@pytest.fixture(scope="session")
def postgres_url():
    with servers.postgres() as url:
        yield url
