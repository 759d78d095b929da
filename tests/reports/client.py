"""The tests whose results are reported: some careful, some careless, and one with a hostile name."""

import base64
import json
from pathlib import Path

import pytest

HOSTILE = Path("hostile.txt").read_bytes().decode()


def answer(number):
    (path,) = Path("data").glob("*session.json")
    response = json.loads(path.read_text(encoding="utf-8"))["http_interactions"][number]["response"]
    body = response["body"]
    text = base64.b64decode(body["base64_string"]) if "base64_string" in body else body["string"]
    return response["status"]["code"], json.loads(text)


def test_user():
    status, login = answer(0)
    assert status == 200 and login["access_token"].strip()
    assert login["user"]["id"] == 4180
    status, user = answer(1)
    assert status == 200 and user["name"] == "Ada"
    assert user["email"].lower()
    assert user["nickname"] is None or user["nickname"].title()


def test_missing_user():
    assert answer(2)[0] == 404


@pytest.mark.parametrize("name", [HOSTILE], ids=[HOSTILE])
def test_items(name):
    for item in answer(3)[1]:
        assert item[name] > -1 and item["sku"].upper()


def test_settings():
    assert json.loads(Path("data/plain.json").read_text(encoding="utf-8"))["after"] == 7
    assert "teapot" in Path("data/folded.yaml").read_text(encoding="utf-8")
