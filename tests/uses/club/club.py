"""A client with one line for each kind of bug that real clients have. Each comment gives its uses' states."""

import requests


def members():
    url, found = "http://club.test/members", []
    while url:
        response = requests.get(url)
        response.raise_for_status()  # => status unchecked
        found += [member(entry) for entry in response.json()]
        left = int(response.headers["X-RateLimit-Remaining"])  # => x-ratelimit-remaining unchecked
        url = response.links.get("next", {}).get("url")  # => link unchecked
    return found, left


def member(entry):
    return {
        "name": entry["name"],  # => name checked
        "bio": entry.get("bio", ""),  # => bio unchecked
        "admin": entry["admin"],  # => admin weak
        "joined": entry["joined"],  # => joined unchecked
        "seen": entry["seen"],  # => seen weak
        "guests": entry.get("guests", 0),  # => guests weak
        "avatar": entry.get("avatr_url"),  # => avatr_url never-present
        "age": entry["age"],  # => age unchecked
    }


def get(path):
    response = requests.get("http://club.test" + path)
    if response.status_code >= 400:  # => status checked
        raise LookupError(path)
    return response


def season(sport):
    return get(f"/sports/{sport}").json()["season"] + 0  # => season checked


def court(name):
    for entry in get("/courts").json():
        if entry["name"] == name:  # => name weak
            return entry["surface"]  # => surface checked


def events():
    page = get("/events")
    cursor = page.json()["next_cursor"]  # => next_cursor unchecked
    more = get(f"/events?after={cursor}").json() if cursor else None
    return page.headers.get("X-Trace"), more  # => x-trace checked


def fee():
    return requests.get("http://club.test/fee").json()["amount"]  # => amount checked
