"""What the scripts in this folder share: running programs, and printing Markdown tables."""

import argparse
import itertools
import json
import os
import shlex
import subprocess
import sys
import time
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Command = Sequence[str | Path]


@dataclass
class Finished:
    status: int
    output: str
    seconds: float


def run(command: Command, statuses: Collection[int] = (0,)) -> Finished:
    start = time.perf_counter()
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if ended.returncode not in statuses:
        sys.exit(f"{command[0]} ended with status {ended.returncode}:\n{ended.stderr}")
    return Finished(ended.returncode, ended.stdout, seconds)


def run_gpubench(command: Command) -> tuple[dict[str, Any], float]:
    """The result file of a gpubench program, and the seconds that its process took."""
    ended = run([*command, "--quiet", "--json", "-"])
    return json.loads(ended.output), ended.seconds


def usage(command: Command, folder: Path) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of a command."""
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(child.pid, 0)
    if status != 0:
        raise SystemExit(f"failed: {shlex.join(map(str, command))}")
    return used.ru_utime + used.ru_stime, used.ru_maxrss * 1024 / 1e6


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for row in itertools.chain([header, ["---"] + ["--:"] * (len(header) - 1)], rows):
        print("| " + " | ".join(row) + " |", flush=True)


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description)
    made.add_argument("--build", type=Path, default=Path("build"), help="the build folder")
    return made
