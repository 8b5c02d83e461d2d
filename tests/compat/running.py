"""Runs the programs that were written for NVBench, and looks into their JSON."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

BUILD = Path(os.environ["GPUBENCH_BUILD_DIR"])
COMMAND = BUILD / "gpubench"
ON_HOST = BUILD / "tests/programs/nvbench_on_host"
ON_GPU = BUILD / "tests/programs/nvbench_on_gpu"
REAL = BUILD / "tests/programs/real_nvbench_on_host"


class InFolder(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def call(self, program, *flags, status=0):
        """Flags are split at spaces. A `status` of None allows any."""
        done = subprocess.run(
            [program, *" ".join(flags).split()],
            cwd=self.folder,
            env={**os.environ, "XDG_CACHE_HOME": str(self.folder / "cache")},
            capture_output=True,
            text=True,
        )
        assert status in (None, done.returncode), (done.returncode, done.stdout, done.stderr)
        return done

    def json_of(self, program, *flags, status=0):
        return json.loads(self.call(program, *flags, "--json stdout", status=status).stdout)

    def read(self, name):
        return json.loads((self.folder / name).read_text())

    def write(self, name, content):
        text = content if isinstance(content, str) else json.dumps(content)
        (self.folder / name).write_text(text)
        return name


def datum(file, tag, name="value"):
    """Of the file's first state, as CCCL's scripts look it up."""
    summaries = file["benchmarks"][0]["states"][0]["summaries"]
    data = next(summary["data"] for summary in summaries if summary["tag"] == tag)
    return next(entry["value"] for entry in data if entry["name"] == name)
