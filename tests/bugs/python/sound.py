"""The functions of `broken.py`, each of which copes, falls back or refuses on purpose."""

import codecs
import datetime
import json
import re
import struct

import requests

BASE = "https://api.test"


class ApiError(Exception):
    pass


def get(path, method="GET", **options):
    response = requests.request(method, BASE + path, **options)
    if not response.ok:
        raise ApiError(response.status_code, response.text)
    return response


def streamed(path):
    return json.loads("".join(codecs.iterdecode(get(path, stream=True).iter_content(None), "utf-8")))


def pet():
    return get("/pet").json()["name"]


def packed_id():
    return struct.pack(">q", get("/order").json()["id"])[-1]


def state():
    return {"open": "OPEN"}.get(get("/job").json()["state"], "UNKNOWN")


def role():
    number = get("/member").json()["role"]
    if number != 1:
        raise ApiError("unknown role")
    return "READER"


def year():
    return datetime.datetime.fromisoformat(get("/invoice").json()["sent"].replace("Z", "+00:00")).year


def local_time():
    return re.sub(r"Z$|\+00:00$", "", get("/alarm").json()["rings"])


def wait():
    response = requests.get(BASE + "/busy")
    if response.status_code != 429:
        raise ApiError
    seconds = response.headers.get("Retry-After", "")
    return int(seconds) if seconds.isdigit() else 1


def motto():
    response = get("/motto")
    parse = {"application/json": json.loads}[response.headers["Content-Type"].split(";")[0]]
    return parse(response.text)["motto"]


def total():
    return get("/counted").headers["X-Total"]


def events():
    return [json.loads(line)["event"] for line in get("/events", stream=True).iter_lines()]


def greeting():
    return streamed("/greeting")["greeting"]


def story():
    return streamed("/story")["story"]


def author():
    return (get("/release").json()["author"] or {}).get("login")


def nickname():
    return get("/user").json().get("nickname")


def first_topic():
    return next(iter(get("/repo").json()["topics"]), None)


def build():
    return str(get("/build").json()["number"]).zfill(3)


def receipt():
    body = get("/payment").json()
    return body["receipt"]["line"] if body["success"] else None


def domain():
    return get("/domains/7").json()["domain"]["host"]


def note():
    body = get("/note").json()
    return body.get("task_ref") or body["item_ref"]


def track():
    return get("/track").json()["length"] // 60


class Fields:
    def __init__(self, body):
        self.body = body

    def __getitem__(self, key):
        return self.body[key]


def user():
    return Fields(get("/user").json())


def invite():
    return get("/invite").json()["_links"]["join"]


def followers():
    return get("/followers").json()["followers"]


def device():
    return get("/device").json()["type"].lower()


def sensor():
    return get("/sensor").json()["measured"]["battery"].lower()


def demand():
    return get("/demand").json()["value"].lower()


def price():
    return get("/price").json()["price"]


def stock():
    response = requests.get(BASE + "/stock")
    return response.json()["stock"] if response.ok else 0


def quota():
    response = requests.get(BASE + "/quota")
    if response.status_code == 429:
        response = requests.get(BASE + "/quota")
    response.raise_for_status()
    return response.json()["quota"]


def save():
    get("/save", "POST")
    return True


def names():
    found, cursor = [], "start"
    while cursor:
        page = get(f"/names?cursor={cursor}").json()
        found += [item["word"] for item in page["items"]]
        cursor = page["next_cursor"]
    return found


def remove():
    response = get("/pet", "DELETE")
    return None if response.status_code == 204 else response.json()


def homepage():
    return get("/site").json().get("homepage_url")


def account():
    body = get("/account").json()
    return [
        (body["owner"] or {}).get("mail"),
        body.get("note"),
        {"free": 0}.get(body["tier"], 1),
        struct.pack(">q", body["serial"])[-1],
        str(body["limit"]).zfill(3),
    ]


def coupon():
    return get("/coupon").json()["percent"]
