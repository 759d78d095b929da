import pytest
import responses
from forge import Repository, get_repository


@pytest.fixture(autouse=True)
def forge():
    with responses.RequestsMock() as mock:
        mock.get("https://forge.example/repos/teapot", json={"name": "teapot", "forks_count": 12})
        yield


def test_weak():
    assert get_repository("teapot").name == "teapot"


def test_strong():
    assert get_repository("teapot") == Repository(name="teapot", forks=12)
