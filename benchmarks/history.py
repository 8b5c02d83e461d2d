"""How well and how quickly `gpubench history` finds steps.

synthetic  plants steps in made-up files, whose rows are as long as a GPU's.
large      times 1,000 files of 100 rows.
gpu        runs a kernel 30 times, of which the last 12 take 3% longer.
"""

import json
import random
import tempfile
import time
from collections.abc import Callable
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from harness import parser, print_table, run, usage

SAMPLE = Path(__file__).parent.parent / "tests/released/fixtures/format-1-scripted.json"
ROWS = 100

Noise = Callable[[random.Random], float]


def with_outliers(share: float, least: float = 0.05, most: float = 1) -> Noise:
    return lambda r: r.gauss(1, 0.01) * (1 + r.uniform(least, most) * (r.random() < share))


NOISES: dict[str, Noise] = {
    "1%": with_outliers(0),
    "1%, and 2% of outliers": with_outliers(0.02),
    "1%, and 5% of outliers": with_outliers(0.05),
    "1%, and 5% of outliers that all add 20%": with_outliers(0.05, 0.2, 0.2),
    "1%, and 10% of outliers": with_outliers(0.1),
}


def write_history(folder: Path, files: int, factor: Callable[[int, int], float]) -> None:
    """`factor` takes a file and a row. The files' names are not in the order of their starts."""
    sample = json.loads(SAMPLE.read_text())
    row = sample["results"][0]
    row |= {"axes": {"Row": "ROW"}, "time": "TIME", "clocks": row["clocks"] | {"trace": "TIME"}}
    text = json.dumps(row, separators=(",", ":"))
    for file in range(files):
        started = datetime(2026, 1, 1) + timedelta(hours=7 * file)
        context = {"started": f"{started:%Y-%m-%dT%H:%M:%SZ}", "labels": {"commit": str(file)}}
        rows = []
        for i in range(ROWS):
            median = 1e-5 * (i + 1) * factor(file, i)
            time = {"median": median, "low": 0.998 * median, "high": 1.002 * median, "count": 30}
            rows.append(text.replace('"ROW"', str(i)).replace('"TIME"', json.dumps(time)))
        head = json.dumps(sample["context"] | context | {"plan": []})
        (folder / f"{file}.json").write_text(
            f'{{"format": 1, "context": {head}, "results": [{",".join(rows)}]}}'
        )


def plant(folder: Path, files: int, noise: Noise, size: float, seed: int) -> list[int]:
    """Gives each row a step up or down, and returns their first files."""
    r = random.Random(seed)
    firsts = [r.randrange(10, files - 9) for _ in range(ROWS)]
    steps = [1 + r.choice((size, -size)) for _ in range(ROWS)]
    write_history(folder, files, lambda file, i: noise(r) * (steps[i] if file >= firsts[i] else 1))
    return firsts


def steps_in(build: Path, folder: Path) -> list[dict[str, Any]]:
    return list(
        json.loads(run([build / "gpubench", "history", folder, "--json=-"]).output)["steps"]
    )


def score(build: Path, folder: Path, noise: Noise, size: float, tries: int) -> tuple[str, str]:
    """The shares of rows with their step within two files, and with any step elsewhere."""
    found: set[tuple[int, int]] = set()
    false: set[tuple[int, int]] = set()
    for seed in range(tries):
        firsts = plant(folder, 200, noise, size, seed)
        for step in steps_in(build, folder):
            row = step["axes"]["Row"]
            near = size > 0 and abs(int(step["labels"]["commit"]) - firsts[row]) <= 2
            (found if near and (seed, row) not in found else false).add((seed, row))
    return f"{len(found) / tries / ROWS:.1%}", f"{len(false) / tries / ROWS:.1%}"


def synthetic(build: Path, folder: Path, tries: int) -> None:
    header = ["Noise", "Found", "A step elsewhere", "A step where none was planted"]
    table = (
        [name, *score(build, folder, noise, 0.03, tries), score(build, folder, noise, 0, tries)[1]]
        for name, noise in NOISES.items()
    )
    print_table(f"{tries} histories of 200 files and {ROWS} rows", header, table)


def large(build: Path, folder: Path, page: Path) -> None:
    plant(folder, 1000, with_outliers(0.05), 0.03, 0)
    size = sum(file.stat().st_size for file in folder.iterdir())
    start = time.perf_counter()
    cpu_seconds, megabytes = usage([build / "gpubench", "history", folder, "-o", page], Path.cwd())
    figures = {
        "Files, MB": size / 1e6,
        "Wall, s": time.perf_counter() - start,
        "CPU, s": cpu_seconds,
        "Memory, MB": megabytes,
        "Page, MB": page.stat().st_size / 1e6,
    }
    print_table("1,000 files", list(figures), [[f"{each:.1f}" for each in figures.values()]])


def gpu(build: Path, folder: Path) -> None:
    for file in range(30):
        program = build / "benchmarks" / ("detection" if file < 18 else "detection_planted")
        flags = ["-b", "small_kernel", f"--label=commit={file}"]
        run([program, *flags, "--json", folder / f"{file:02}.json"])
    print("Planted: +3% from 18.json.\n")
    print(run([build / "gpubench", "history", folder]).output)


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("part", choices=["synthetic", "large", "gpu"])
    flags.add_argument("--tries", type=int, default=5)
    flags.add_argument("--page", type=Path, help="where `large` keeps its page")
    args = flags.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if args.part == "synthetic":
            synthetic(args.build, folder, args.tries)
        elif args.part == "large":
            large(args.build, folder, args.page or folder / "page.html")
        else:
            gpu(args.build, folder)


if __name__ == "__main__":
    main()
