"""A client that gets its responses, and reads them, in each way that no library's mock covers."""

import enum
import json
import pickle
import re
from xml.etree import ElementTree

import requests
import xmltodict

URL = "http://depot.test/stock"


class Gone(Exception):
    pass


class Colour(enum.Enum):
    RED = "red"


def built_by_hand(session):
    response = session.get(URL)
    if response.status_code == 410:  # => status checked
        raise Gone
    body = response.json()
    return body["count"], body["price"], response.headers["ETag"]  # => count checked, price unchecked, etag checked


def imitated(session):
    body = session.get(URL).json()
    return body["count"], body["price"]  # => count checked, price unchecked


def own_transport(transport):
    body = json.loads(transport())
    copied = json.loads(json.dumps({"own": 1}))
    return body["count"] + copied["own"], body["price"]  # => count checked, price unchecked


def from_raw():
    body = json.load(requests.get(URL, stream=True).raw)
    return body["count"], body["price"]  # => count checked, price unchecked


def searched():
    return re.search(r'"count": (\d+)', requests.get(URL).text)[1]  # => count checked, price unchecked


def as_elements():
    root = ElementTree.fromstring(requests.get(URL).content)
    names = [item.text for item in root.iter("{urn:depot}item")]  # => item checked
    return names, root.get("unit"), root.findtext("price")  # => @unit unchecked, price unchecked


def as_dictionary():
    stock = xmltodict.parse(requests.get(URL).text)["stock"]  # => stock checked
    return stock["@unit"], stock["price"]  # => @unit checked, price unchecked


def with_ladder():
    status = requests.get(URL).status_code  # => status checked
    if status == 410:  # => status checked
        raise Gone
    if status >= 500:  # => status unchecked
        raise OSError


def with_two_checks():
    response = requests.get(URL)
    if response.status_code > 399 and "retry" in URL:  # => status unchecked
        raise OSError
    response.raise_for_status()  # => status checked


def item():
    body = requests.get(URL).json()
    found = {"whole": body, "state": pickle.loads(pickle.dumps({"own": 1}))}
    if body.get("note"):  # => note checked
        found["note"] = body["note"]  # => note checked
    found["size"] = body["size"]  # => size unchecked
    found["colour"] = Colour(body["colour"])  # => colour unchecked
    found["tags"] = body["tags"]  # => tags checked, tags/* unchecked
    found["first"] = body["owners"][0]  # => owners/* checked
    found["version"] = re.match(r"FW_([a-z]+)_", body["file"])[1]  # => file checked
    found["count"] = body.get("count")  # => count unchecked
    found["typo"] = body.get("colur")  # => colur never-present
    return found
