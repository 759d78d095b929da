"""Each test gets the responses that `api.json` has under its name, from a cassette or from `inline.py`."""

import contextlib
import importlib
import os

import client
import pytest
import requests
import responses
import vcr

RESULTS = {
    "pet": "Rex",
    "packed_id": 7,
    "state": "OPEN",
    "role": "READER",
    "year": 2024,
    "local_time": "2024-05-01T10:00:00.500",
    "wait": 2,
    "motto": "onward",
    "total": "12",
    "events": ["Started up"],
    "greeting": "Good day",
    "story": "Once more",
    "author": "ann",
    "nickname": "Annie",
    "first_topic": "web",
    "build": "012",
    "receipt": "Paid",
    "domain": "site.test",
    "note": "t2",
    "track": 3,
    "invite": "/j",
    "followers": ["ann"],
    "device": "heater",
    "sensor": "full",
    "demand": "very low",
    "price": 5,
    "stock": 8,
    "quota": 9,
    "save": True,
    "names": ["a", "b"],
    "account": ["ann@site.test", "Paid up", 0, 4, "010"],
    "coupon": 10,
}
WITNESSES = [
    "/releases/old",
    "/users/new",
    "/repos/new",
    "/builds/old",
    "/payments/old",
    "/notes/old",
    "/tracks/local",
    "/transfers/old",
    "/groups",
    "/lamps/old",
    "/rooms/old",
    "/doors/old",
    "/addresses/new",
]


@contextlib.contextmanager
def served(name):
    if os.path.isdir("cassettes"):
        with vcr.use_cassette(f"cassettes/{name}.json", serializer="json", record_mode="none"):
            yield
        return
    with responses.RequestsMock(assert_all_requests_are_fired=False) as mock:
        for method, url, status, headers, body in importlib.import_module("inline").EXCHANGES[name]:
            media_type = headers["Content-Type"]
            others = {key: value for key, value in headers.items() if key != "Content-Type"}
            mock.add(method, url, status=status, headers=others, content_type=media_type, body=body)
        yield


@pytest.mark.parametrize("name", [name for name in RESULTS if hasattr(client, name)])
def test_result(name):
    with served(name):
        result = getattr(client, name)()
    assert result == RESULTS[name]


@pytest.mark.parametrize("name", ["remove", "homepage"])
def test_call(name):
    with served(name), contextlib.suppress(ValueError):
        getattr(client, name)()


@pytest.mark.skipif(not hasattr(client, "user"), reason="only the sound client has it")
def test_user():
    with served("nickname"):
        assert client.user()["nickname"] == "Annie"


def test_witnesses():
    with served("witnesses"):
        for path in WITNESSES:
            assert requests.get(client.BASE + path).ok
