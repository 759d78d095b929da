"""A test that reads its fixture, checks that the user's files are untouched, and changes them at random.

With the argument `describe`, it only prints their names, modes and contents.
"""

import contextlib
import os
import random
import shutil
import sys
import time
from pathlib import Path

NAMES = ["one", "two", "link", "tree", "tree/leaf", "tree/deep", "tree/deep/leaf", "empty", "new", "tree/new"]
FIXTURES = ["data", "data/a.json"]
OTHER_TOPS = [os.path.join(os.environ["ELSEWHERE"], name) for name in ("home", "neighbour", "tmp/mine")]


def describe(skipped: str = "") -> str:
    lines = []
    for folder, folders, files in (found for top in [".", *OTHER_TOPS] for found in os.walk(top)):
        for path in (Path(folder, name) for name in folders + files):
            if path.parts[0] != skipped:
                held = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
                lines.append(f"{path} {path.lstat().st_mode:o} {path.lstat().st_mtime == 7} {held!r}\n")
    return "".join(sorted(lines))


def append(path: Path) -> None:
    with path.open("a") as file:
        file.write("more")


def damage(chance: random.Random, tops: list[str]) -> None:
    path, other = (Path(chance.choice(tops), chance.choice(NAMES + FIXTURES)) for _ in range(2))
    operations = [
        lambda: path.write_text("overwritten"),
        lambda: append(path),
        lambda: os.truncate(path, 1),
        path.unlink,
        path.mkdir,
        lambda: shutil.rmtree(path),
        lambda: path.rename(other),
        lambda: path.chmod(chance.choice([0, 0o400, 0o777])),
        lambda: os.fchmod(os.open(path, os.O_RDONLY), 0o700),
        lambda: path.symlink_to(other),
        lambda: os.link(path, other),
        lambda: os.utime(path, (7, 7)),
        lambda: os.mkfifo(path.with_suffix(".pipe")),
        lambda: shutil.rmtree(chance.choice(OTHER_TOPS)),
    ]
    with contextlib.suppress(OSError):
        chance.choice(operations)()
        note("done", "an operation succeeded\n")


def note(name: str, text: str) -> None:
    with Path(os.environ["OUTSIDE"], name).open("a") as log:
        log.write(text)


def main() -> None:
    started_as = os.getpid()
    # A slow start makes forking worth while.
    time.sleep(0.05)
    body = Path("data/a.json").read_text()
    found = describe(skipped="data")
    if found != Path(os.environ["OUTSIDE"], "expected").read_text():
        note("leftovers", found)
    if os.getpid() != started_as:
        note("forks", "fork\n")
    is_mutant = "true" not in body or "abcdef" not in body
    chance = random.Random(os.environ["SEED"] + body)
    for _ in range(chance.choice([6, 80])):
        damage(chance, [".", os.environ["ROOT"], "linked", *OTHER_TOPS])
    if is_mutant and "STALL" in os.environ:
        note("stalled", "")
        time.sleep(600)
    sys.exit("true" not in body)


if sys.argv[1:2] == ["describe"]:
    print(describe(*sys.argv[2:]), end="")
else:
    main()
