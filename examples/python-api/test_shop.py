import pytest
from fastapi.testclient import TestClient
from shop import make_app


@pytest.fixture
def client():
    return TestClient(make_app())


def test_register(client):
    email = "ann@example.com"
    response = client.post("/users", json={"name": "Ann", "email": email})
    assert response.json()["name"] == "Ann"
    assert "email" in response.json()


def test_get_user(client):
    client.post("/users", json={"name": "Bo", "email": "bo@example.com"})
    response = client.get("/users/1")
    assert response.status_code == 200
    assert response.json() == {"id": 1, "name": "Bo", "email": "bo@example.com", "is_admin": False}


def test_unknown_user(client):
    response = client.get("/users/7")
    assert response.status_code == 404
