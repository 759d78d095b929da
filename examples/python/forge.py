"""A small client for a code-hosting API."""

from dataclasses import dataclass
from datetime import datetime

import requests

API = "http://localhost:8765"


@dataclass
class Repository:
    name: str
    forks: int
    watchers: int
    created: datetime


def repository(name: str) -> Repository:
    response = requests.get(f"{API}/repos/{name}", timeout=10)
    response.raise_for_status()
    body = response.json()
    return Repository(
        name=body["name"],
        forks=body["forks_count"],
        watchers=body["watchers_count"],
        created=datetime.strptime(body["created_at"], "%Y-%m-%dT%H:%M:%S%z"),
    )
