import pytest
import requests
import vcr

import club


def tape(name):
    return vcr.use_cassette(f"cassettes/{name}.yaml", record_mode="none")


@tape("members")
def test_members():
    members, _ = club.members()
    first = members[0]
    assert (first["name"], first["admin"], first["seen"], first["guests"]) == ("ann", False, "2020-01-01", 0)
    assert first["age"] > 0


@tape("sports")
def test_season():
    assert club.season("golf") == 7
    club.season("polo")


@tape("errors")
def test_errors_differ():
    seen = []
    for language in ("en", "de"):
        try:
            club.get(f"/fail?language={language}")
        except Exception as error:
            seen.append(str(error))
    assert seen[0] != seen[1]


@tape("errors")
def test_error():
    with pytest.raises(LookupError):
        club.get("/missing")


@tape("courts")
def test_court():
    assert club.court("north") == "clay"


@tape("events")
def test_events():
    assert club.events()[0] == "abc123"


@tape("fee")
def test_fee():
    assert club.fee() == 40


@tape("find")
def test_find():
    response = requests.get("http://club.test/tags")
    assert response.ok
    assert "a" in response.json()["items"]
