"""Counts the kernels of limits.cu beside Nsight Compute, and checks the energy meter."""

import csv
import shutil
import statistics
import subprocess
from pathlib import Path
from typing import Any

from harness import parser, print_table, run, run_gpubench

UNITS = {"DRAM": "dram__", "L2": "lts__", "L1": "l1tex__", "SM": "sm__"}
SHARE = ".avg.pct_of_peak_sustained_elapsed"
NCU = ["ncu", "--profile-from-start=off", "--clock-control=none", "--cache-control=none", "--csv"]
Row = dict[str, Any]


def busiest(counters: dict[str, float], unit: str) -> float | None:
    shares = [v for name, v in counters.items() if name.startswith(unit) and name.endswith(SHARE)]
    return max(shares, default=None)


def with_ncu(
    program: Path, rows: list[Row], metrics: list[str]
) -> tuple[list[dict[str, float]], float]:
    """The counters of each row's first kernel, and the seconds that they took."""
    ended = run([*NCU, "--metrics", ",".join(metrics), program, "--profile", "--quiet"])
    kernels: dict[int, dict[str, float]] = {}
    for line in csv.DictReader(x for x in ended.output.splitlines() if x.startswith('"')):
        value = float(line["Metric Value"].replace(",", ""))
        kernels.setdefault(int(line["ID"]), {})[line["Metric Name"]] = value
    found, first = [], 0
    for row in rows:
        found.append(kernels[first])
        first += round(sum(kernel["calls"] for kernel in row["kernels"] if kernel["grid"]))
    return found, ended.seconds


def print_counters(program: Path) -> None:
    plain = [run_gpubench([program]) for _ in range(3)]
    report, seconds = run_gpubench([program, "--counters"])
    rows = report["results"]
    ours = [{name: entry["value"] for name, entry in row["counters"].items()} for row in rows]
    theirs, ncu_seconds = with_ncu(program, rows, list(ours[0]))

    def cell(i: int, unit: str) -> str:
        shared = {name: value for name, value in ours[i].items() if name in theirs[i]}
        own = busiest(shared, unit)
        return "" if own is None else f"{own:.1f} ({busiest(theirs[i], unit):.1f})"

    def microseconds(i: int) -> list[str]:
        times = [found["results"][i]["time"]["median"] * 1e6 for found, _ in plain]
        return [f"{rows[i]['time']['median'] * 1e6:.1f}", f"{min(times):.1f} to {max(times):.1f}"]

    print(report["context"]["devices"][0]["name"])
    print_table(
        "Percent busy, with Nsight Compute's in brackets; µs with --counters and without",
        ["Kernel", "Bound", *UNITS, "With", "Without"],
        (
            [
                row["benchmark"],
                row["bound"] or "",
                *(cell(i, u) for u in UNITS.values()),
                *microseconds(i),
            ]
            for i, row in enumerate(rows)
        ),
    )
    for row in rows:
        print(f"{row['benchmark']}: {row['explanation']}")
    without = statistics.median(took for _, took in plain)
    section = run([*NCU, "--section=SpeedOfLight", program, "--profile", "--quiet"]).seconds
    print(f"Whole process: {seconds:.2f} s, and {without:.2f} s without counters")
    print(f"ncu: {ncu_seconds:.2f} s for the same metrics, {section:.2f} s for its throughputs")


def print_energy(program: Path) -> None:
    query = [
        "nvidia-smi",
        "--query-gpu=power.draw.instant",
        "--format=csv,noheader,nounits",
        "-lms=100",
    ]
    with subprocess.Popen(query, stdout=subprocess.PIPE, text=True) as meter:
        row = run_gpubench([program, "-b", "streaming", "--sustain", "5"])[0]["results"][0]
        meter.terminate()
        watts = statistics.median(float(line) for line in meter.communicate()[0].split())
    print(f"One run of streaming: {row['joules']:.4f} J; {watts:.0f} W by nvidia-smi", end=" ")
    print(f"for its time is {watts * row['time']['median']:.4f} J")


def main() -> None:
    flags = parser(__doc__)
    program = flags.parse_args().build / "benchmarks" / "limits"
    if not shutil.which("ncu"):
        flags.error("Nsight Compute's ncu is not on PATH")
    print_counters(program)
    print_energy(program)


if __name__ == "__main__":
    main()
