"""Installs the published suites, and runs commands in them with no network but loopback."""

from __future__ import annotations

import argparse
import hashlib
import json
import math
import os
import re
import shlex
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

TOP = Path(__file__).resolve().parents[2]
# `exec` all the way, so that the process which is started becomes the command.
OFFLINE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
UNSCORED = ("NNR", "LND", "HVR", "NSR", "GQE")


class Suite:
    def __init__(self, folder: Path, driver: Path) -> None:
        self.name, self.folder, self.driver = folder.name, folder, driver
        self.source = folder / "src"
        settings = dict(word.split("=", 1) for word in shlex.split((folder / "suite.env").read_text()))
        self.fixtures: str | None = settings["FIXTURES"]
        self.environment = dict(os.environ)
        self.tests = [str(folder / "venv/bin/python"), "-m", "pytest", *settings["PYTEST_ARGS"].split()]

    def plain_run(self) -> float:
        """The seconds that the tests take by themselves."""
        start = time.monotonic()
        subprocess.run([*OFFLINE, *self.tests], cwd=self.source, env=self.environment, check=True, capture_output=True)
        return time.monotonic() - start

    def start(self, output: str, *flags: str) -> subprocess.Popen[bytes]:
        """Starts a run that leaves its results, its summary and its profile in the suite's folder."""
        fixtures = [] if self.fixtures is None or "--fixtures" in flags else ["--fixtures", self.fixtures]
        command = [str(self.driver), *fixtures, "--output", str(self.folder / output), *flags, "--", *self.tests]
        with open(self.folder / f"{output}.txt", "wb") as log:
            environment = {**self.environment, "HTTPMUT_PROFILE": str(self.folder / f"{output}.profile")}
            return subprocess.Popen([*OFFLINE, *command], cwd=self.source, env=environment, stdout=log, stderr=log)

    def await_success(self, run: subprocess.Popen[bytes], output: str) -> None:
        if run.wait() != 0:
            raise SystemExit(f"{self.name}: the run failed; see {self.folder / output}.txt")

    def run(self, output: str, *flags: str) -> None:
        self.await_success(self.start(output, *flags), output)

    def report_command(self, output: str, format: str) -> list[str]:
        return [str(self.driver), "report", "--output", str(self.folder / output), "--format", format]

    def report(self, output: str) -> Any:
        return json.loads(subprocess.check_output(self.report_command(output, "json")))

    def rows(self, output: str) -> Iterator[bytes]:
        with subprocess.Popen(self.report_command(output, "jsonl"), stdout=subprocess.PIPE) as report:
            yield from report.stdout or []
        if report.returncode != 0:
            raise SystemExit(f"{self.name}: the report failed")

    def caught(self, output: str) -> set[str]:
        """The caught faults that count towards the score. Which of their mutants was killed may differ."""
        faults = set()
        for line in self.rows(output):
            if b'"status":"killed"' in line or b'"status":"timeout"' in line:
                row = json.loads(line)
                if row["operator"] in UNSCORED:
                    continue
                own = row["part"] == "status" or (row["operator"] == "EAS" and row["path"].count("/") <= 1)
                folded = re.sub(r"/\d+(?=/|$)", "/*", row["path"])
                place = (row["file"], row["exchange"]) if own else None
                faults.add(repr((row["endpoint"], row["part"], folded, row["operator"], place)))
        return faults

    def fingerprint(self) -> dict[Path, bytes]:
        files = (path for path in (self.source / (self.fixtures or "")).rglob("*") if path.is_file())
        return {path: hashlib.sha256(path.read_bytes()).digest() for path in files}


def watch(pid: int, log: Path) -> tuple[float, int, float]:
    """Until the driver ends: when it showed a finding, its own peak memory, and its own share of the CPU time."""
    first, peak = math.inf, 0
    while os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is None:
        if first == math.inf and re.search(rb"^(\w+-accepted|no-value-checked): ", log.read_bytes(), re.M):
            first = time.monotonic()
        found = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
        peak = max(peak, int(found[1]) * 1024 if found else 0)
        time.sleep(0.1)
    ticks = [int(field) for field in Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]]
    return first, peak, sum(ticks[:2]) / sum(ticks)


def suites(parser: argparse.ArgumentParser, kind: type[Any] = Suite) -> tuple[argparse.Namespace, list[Any]]:
    """Reads the command line, builds the driver, and installs the suites that are asked for."""
    parser.add_argument("definitions", type=Path, help="a folder with `setup`, and a folder for each suite")
    parser.add_argument("names", nargs="*", help="the suites to run; by default all")
    parser.add_argument("--into", type=Path, default=TOP / "target/suites", help="where to install them")
    parser.add_argument("--driver", type=Path, help="a binary to measure, in place of a release build")
    arguments = parser.parse_args()
    if arguments.driver is None:
        subprocess.run(["cargo", "build", "--quiet", "--release", "--locked"], cwd=TOP, check=True)
    driver = (arguments.driver or TOP / "target/release/httpmut-drive").resolve()
    definitions = arguments.definitions.resolve()
    names = arguments.names or sorted(path.parent.name for path in definitions.glob("*/suite.env"))
    for name in names:
        subprocess.run([definitions / "setup", definitions / name, arguments.into / name], check=True)
    return arguments, [kind((arguments.into / name).resolve(), driver) for name in names]
