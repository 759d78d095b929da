"""The makings of the suites that the benchmarks write for themselves."""

from __future__ import annotations

from pathlib import Path
from typing import Any

CHECKOUT = Path(__file__).resolve().parents[2]

Body = dict[str, Any]


def response(number: int) -> Body:
    def user(login: str) -> Body:
        return {"id": 9000 + number, "login": login, "url": f"https://forge.test/users/{login}", "admin": False}

    return {
        "id": 100 + number,
        "name": f"repo-{number}",
        "private": number % 2 == 0,
        "description": f"The repository with the number {number}",
        "url": f"https://forge.test/repos/{number}",
        "language": "Rust",
        "default_branch": "main",
        "stars": 7 * number + 1,
        "forks": number + 2,
        "archived": False,
        "created_at": "2021-03-14T09:26:53Z",
        "owner": user(f"owner{number}"),
        "license": {"key": "mit", "name": "MIT License"},
        "topics": ["http", "testing", "client"],
        "issues": [
            {"number": at + 1, "title": f"Issue {at}", "state": "open", "comments": at, "user": user(f"user{at}")}
            for at in range(4)
        ],
    }


def write(root: Path, name: str, text: str) -> None:
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    (root / name).write_text(text)
