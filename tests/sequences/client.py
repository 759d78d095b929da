"""A shop client and its test, which replays the HAR that is named as the argument.

The replay checks the store and the cart that are sent, but not the coupon.
"""

import json
import sys
from pathlib import Path


def buy(post):
    club = post("/joinClub", {"email": "ann@example.com"})
    cart = post("/openCart", {"store": club["store"]})["cart"]
    return post("/checkout", {"user": "ann", "cart": cart, "coupon": club["coupon"]})["total"]


entries = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["log"]["entries"]


def replay(path, body):
    entry = entries.pop(0)
    recorded = json.loads(entry["request"]["postData"]["text"])
    assert entry["request"]["url"].endswith(path)
    assert all(body.get(name) == recorded.get(name) for name in ("store", "cart"))
    return json.loads(entry["response"]["content"]["text"])


assert buy(replay) == 1250
