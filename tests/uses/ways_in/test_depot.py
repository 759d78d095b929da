from unittest import mock

import pytest
import requests
import responses

import depot

STOCK = {"count": 3, "price": 5}
XML = '<stock unit="kg" xmlns:d="urn:depot"><d:item>nuts</d:item><d:item>oats</d:item><price>5</price></stock>'
BUILT = requests.Response()
BUILT.status_code, BUILT._content, BUILT.headers["ETag"] = 200, b'{"count": 3, "price": 5}', "abc"


class Imitation:
    def json(self):
        return {"count": 4, "price": 6}


def session_with(response):
    return mock.Mock(**{"get.return_value": response})


@pytest.fixture
def serve():
    with responses.RequestsMock() as server:
        yield lambda **response: server.get(depot.URL, **response)


def test_built_by_hand():
    count, _, tag = depot.built_by_hand(session_with(BUILT))
    assert (count, tag) == (3, "abc")


def test_error_built_by_hand():
    gone = requests.Response()
    gone.status_code = 410
    with pytest.raises(depot.Gone):
        depot.built_by_hand(session_with(gone))


def test_mock():
    depot.imitated(session_with(mock.Mock(**{"json.return_value": STOCK})))


def test_class():
    assert depot.imitated(session_with(Imitation()))[0] == 4


def test_own_transport():
    assert depot.own_transport(lambda: '{"count": 7, "price": 9}')[0] == 8


def test_raw(serve):
    serve(json=STOCK)
    assert depot.from_raw()[0] == 3


def test_searched(serve):
    serve(json=STOCK)
    assert depot.searched() == "3"


def test_elements(serve):
    serve(body=XML, content_type="application/xml")
    assert depot.as_elements()[0] == ["nuts", "oats"]


def test_dictionary(serve):
    serve(body=XML, content_type="application/xml")
    assert depot.as_dictionary()[0] == "kg"


def test_ladder_with_success(serve):
    serve(status=200)
    depot.with_ladder()


def test_ladder(serve):
    serve(status=410)
    with pytest.raises(depot.Gone):
        depot.with_ladder()


def test_two_checks(serve):
    serve(status=404)
    with pytest.raises(requests.HTTPError):
        depot.with_two_checks()


def test_item(serve):
    names = {"note": "dry", "colour": "red", "file": "FW_beta_LONGBOARD32.bin"}
    serve(json={"size": 12, "tags": ["a", "b"], "owners": ["ann", "bob"], **names})
    item = depot.item()
    assert item["whole"]["size"] == 12
    assert (item.get("note"), len(item["tags"]), item["first"], item["version"]) == ("dry", 2, "ann", "beta")
