"""A client for a code forge's API."""

from dataclasses import dataclass

import requests


@dataclass
class Repository:
    name: str
    forks: int


def get_repository(name: str) -> Repository:
    response = requests.get(f"https://forge.example/repos/{name}", timeout=10)
    response.raise_for_status()
    body = response.json()
    return Repository(name=body["name"], forks=body["forks_count"])
