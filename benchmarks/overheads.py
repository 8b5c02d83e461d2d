"""Times what gpubench costs beside measuring: on a GPU (run), or on the host (build, headers)."""

import json
import re
import shlex
import statistics
import tempfile
from itertools import product
from pathlib import Path

from harness import Command, parser, print_table, run, run_gpubench, usage


def run_costs(build: Path) -> list[list[str]]:
    detection = build / "benchmarks" / "detection"
    one_case: Command = [detection, "-b", "small_kernel", "--quiet"]
    commands: dict[str, Command] = {
        "A program that only starts CUDA": [build / "benchmarks" / "cuda_alone"],
        "One case, --in-process": [*one_case, "--in-process"],
        "One case, in a worker": one_case,
    }
    turns = [[run(command).seconds for command in commands.values()] for _ in range(7)]
    rows = [
        [name, f"{statistics.median(turn[i] for turn in turns):.3f} s"]
        for i, name in enumerate(commands)
    ]
    report, seconds = run_gpubench([detection, "-b", "small_cases"])
    print(report["context"]["devices"][0]["name"])
    return [*rows, [f"{len(report['results'])} small cases", f"{seconds:.2f} s"]]


def compile_seconds(build: Path, targets: list[str]) -> float | None:
    """Repeats the build's own command for each source of those targets."""
    entries = json.loads((build / "compile_commands.json").read_text())
    total = None
    with tempfile.TemporaryDirectory() as folder:
        for entry in entries:
            if not any(f"/{target}.dir/" in entry["command"] for target in targets):
                continue
            command = shlex.split(entry["command"])
            command[command.index("-o") + 1] = str(Path(folder) / "out.o")
            tries = (usage(command, Path(entry["directory"]))[0] for _ in range(3))
            total = (total or 0) + min(tries)
    return total


def build_costs(build: Path) -> list[list[str]]:
    rows = []
    for name, targets in (
        ("Compile a minimal benchmark file", ["minimal_gpubench"]),
        ("Compile NVBench's", ["minimal_nvbench"]),
        ("Compile NVBench's against gpubench::nvbench", ["minimal_front"]),
        ("Build gpubench::main", ["gpubench_app", "gpubench_main"]),
        ("Build gpubench::nvbench_main on that", ["gpubench_nvbench", "gpubench_nvbench_main"]),
    ):
        if (seconds := compile_seconds(build, targets)) is not None:
            rows.append([name, f"{seconds:.1f} CPU s"])
    listing = ["-b", "small_cases", "-a", "Blocks=[1:100000]", "--list"]
    seconds, megabytes = usage([build.resolve() / "benchmarks" / "detection", *listing], build)
    return [*rows, ["List 100,000 cases", f"{seconds:.2f} CPU s, {megabytes:.0f} MB"]]


def header_costs(release: Path | None) -> list[list[str]]:
    """Compiles the README's example, in turns, with the flags of `gpubench run`."""
    root = Path(__file__).resolve().parent.parent
    example = (root / "README.md").read_text().split("```cpp\n")[1].split("```")[0]
    texts = {
        "The README's example": example,
        "The same with all.cuh": re.sub(r"<gpubench/.*>", "<gpubench/all.cuh>", example),
    }
    trees = {"": root} | ({", of the release": release.resolve()} if release else {})
    nvcc = shlex.split("nvcc -std=c++20 -O3 -arch=sm_90 --extended-lambda -DGPUBENCH_APP_LINKED")
    times: dict[str, list[float]] = {name + whose: [] for name in texts for whose in trees}
    with tempfile.TemporaryDirectory() as folder:
        for _, (name, text), (whose, tree) in product(range(3), texts.items(), trees.items()):
            Path(folder, "example.cu").write_text(text)
            command: Command = [*nvcc, "-I", tree / "include", "-c", "example.cu"]
            times[name + whose].append(usage(command, Path(folder))[0])
    return [
        [name, f"{statistics.median(each):.1f} CPU s ({min(each):.1f} to {max(each):.1f})"]
        for name, each in times.items()
    ]


def main() -> None:
    flags = parser(__doc__)
    flags.add_argument("part", choices=("run", "build", "headers"))
    flags.add_argument("--release", type=Path, help="another checkout, whose headers take turns")
    asked = flags.parse_args()
    if asked.part == "headers":
        rows = header_costs(asked.release)
    else:
        rows = (run_costs if asked.part == "run" else build_costs)(asked.build)
    print_table("Overheads", ["What", "Cost"], rows)


if __name__ == "__main__":
    main()
