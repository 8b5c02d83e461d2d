"""Two ranks of mpi4py and of torch, each of which is used if it is installed."""

import importlib.util
import os
import shutil
import subprocess
import sys
from pathlib import Path

import gpubench as gb
import pytest

SCRIPT = [sys.executable, Path(__file__).resolve().with_name("as_a_rank.py")]


def require(module):
    if importlib.util.find_spec(module) is None:
        pytest.skip(f"needs {module}")


def check_sweep(folder, commands, **env):
    ranks = [subprocess.Popen(each, cwd=folder, env=os.environ | env) for each in commands]
    try:
        assert [each.wait(timeout=90) for each in ranks] == [0] * len(ranks)
    finally:
        for each in ranks:
            each.kill()
    first, skipped, last = gb.load(folder / "r.json")
    assert (skipped.status, skipped.reason) == ("skipped", "rank 1: planted")
    for row in (first, last):
        assert row.verified and len(row.rank_medians) == 2


def check_torch(folder, device):
    require("torch")
    check_sweep(folder, [[*SCRIPT, device, rank] for rank in "01"], GLOO_SOCKET_IFNAME="lo")


class TestOnHost:
    def test_mpi4py(self, tmp_path):
        require("mpi4py")
        if shutil.which("mpiexec.openmpi") is None:
            pytest.skip("needs Open MPI")
        launcher = "mpiexec.openmpi --allow-run-as-root --oversubscribe --host localhost:2 -n 2"
        local = "--mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo"
        command = [*launcher.split(), *local.split(), *SCRIPT, "mpi"]
        check_sweep(tmp_path, [command], MPI4PY_LIBMPI="libmpi.so.40")

    def test_torch(self, tmp_path):
        check_torch(tmp_path, "cpu")

    def test_other_objects_are_refused(self):
        with pytest.raises(TypeError, match="a torch process group or an MPI communicator"):
            gb.measure_host(lambda: None, ranks=2)


@pytest.mark.usefixtures("gpu")
class TestOnGpu:
    def test_torch(self, tmp_path):
        check_torch(tmp_path, "cuda")
