"""A client with one bug in each function. A comment gives the finding, and what a run needs to make it."""

import dataclasses
import datetime
import enum
import json
import re
import struct

import requests

BASE = "https://api.test"
State = enum.Enum("State", {"OPEN": "open", "DONE": "done"})
Role = enum.IntEnum("Role", ["READER", "WRITER"])


class ApiError(Exception):
    pass


@dataclasses.dataclass
class Pet:
    name: str
    age: int


def get(path, **options):
    response = requests.get(BASE + path, **options)
    response.raise_for_status()
    return response


def pet():
    return Pet(**get("/pet").json()).name  # => crash: has a new property


def packed_id():
    return struct.pack(">i", get("/order").json()["id"])[-1]  # => crash: id is 2147483659


def state():
    return State(get("/job").json()["state"]).name  # => crash: state is "new_word"


def role():
    return Role(get("/member").json()["role"]).name  # => crash: role is 97


def year():
    sent = get("/invoice").json()["sent"]
    return datetime.datetime.strptime(sent, "%Y-%m-%dT%H:%M:%S%z").year  # => crash: 10:00:00.123Z


def local_time():
    return re.match("(.+)Z$", get("/alarm").json()["rings"])[1]  # => crash: 10:00:00.500+00:00


def wait():
    response = requests.get(BASE + "/busy")
    if response.status_code != 429 or "Retry-After" not in response.headers:
        raise ApiError
    return int(response.headers["Retry-After"])  # => crash: Retry-After is a date


def motto():
    response = get("/motto")
    parse = {"application/json": json.loads}[response.headers["Content-Type"]]  # => crash: charset
    return parse(response.text)["motto"]


def total():
    return dict(get("/counted").headers)["X-Total"]  # => crash: in another case


def events():
    pieces = get("/events", stream=True).iter_content(None)
    return [json.loads(piece)["event"] for piece in pieces if piece]  # => captured crash: in other pieces


def greeting():
    pieces = get("/greeting", stream=True).iter_content(None)
    text = "".join(piece.decode() for piece in pieces)  # => captured crash: inside a character
    return json.loads(text)["greeting"]


def story():
    pieces = get("/story", stream=True).iter_content(None)  # => captured data-garbled: inside a character
    return json.loads("".join(piece.decode(errors="replace") for piece in pieces))["story"]


def author():
    return get("/release").json()["author"]["login"]  # => crash: author is null


def nickname():
    return get("/user").json()["nickname"]  # => crash: nickname is absent


def first_topic():
    return get("/repo").json()["topics"][0]  # => crash: topics is an empty list


def build():
    return get("/build").json()["number"].zfill(3)  # => crash: number is a number


def receipt():
    return get("/payment").json()["receipt"]["line"]  # => crash: receipt is null


def price():
    response = requests.get(BASE + "/price")
    if not response.ok:
        raise ApiError(response.json() if "<" in response.text else "")  # => crash: a 502 with an HTML page
    return response.json()["price"]


def stock():
    response = requests.get(BASE + "/stock")
    if not response.ok:
        raise ApiError(response.text.splitlines()[0])  # => crash: a 503 with no body
    return response.json()["stock"]


def quota():
    response = requests.get(BASE + "/quota")
    if response.status_code == 429:
        raise ApiError(response.headers["Retry-After"])  # => crash: a 429 in plain text
    response.raise_for_status()
    return response.json()["quota"]


def save():
    requests.post(BASE + "/save")  # => error-ignored: a 502
    return True


def names():
    found, cursor = [], "start"
    while cursor:
        page = get(f"/names?cursor={cursor}").json()
        items = page["items"]  # => page-dropped: a page is empty
        if not items:
            break
        found += [item["word"] for item in items]
        cursor = page["next_cursor"]
    return found


def remove():
    response = requests.delete(BASE + "/pet")
    response.raise_for_status()
    return response.json()  # => crash: a 204


def homepage():
    return get("/site").json().get("hompage_url")  # => never-present: homepage_url


def account():
    body = get("/account").json()
    return [
        body["owner"]["mail"],  # => specified crash: owner is null
        body["note"],  # => specified crash: note is absent
        {"free": 0}[body["tier"]],  # => specified crash: tier is "paid"
        struct.pack(">i", body["serial"])[-1],  # => specified crash: serial is 2147483659
        body["limit"].zfill(3),  # => specified crash: limit is a number
    ]


def coupon():
    response = requests.get(BASE + "/coupon")
    if response.status_code >= 429:
        raise ApiError
    return response.json()["percent"]  # => specified crash: a 410
