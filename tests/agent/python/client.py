import json
from time import sleep


class ApiError(Exception):
    pass


def load(name: str) -> dict:
    with open(f"data/{name}.json") as file:
        return json.load(file)


def objects() -> int:
    return load("objects")["n"]  # objects


def stumbles() -> int:
    return load("stumbles")["n"]


def refuses() -> None:
    if load("refuses")["n"] != 1:
        raise ApiError("no /things?token=8f3a9c1d7e")  # refuses


def crashes() -> None:
    if load("crashes")["n"] != 1:
        raise ApiError(load("crashes")["message"])  # crashes


def retries() -> None:
    for _ in range(2):
        if load("retries")["n"] == 1:
            return
        sleep(60)
    raise ApiError("gave up")  # retries


def waits() -> None:
    load("waits")
    sleep(0.05)


def fetches() -> int:
    import requests

    response = requests.get("https://api.test/things")
    response.raise_for_status()
    return response.json()["n"]
