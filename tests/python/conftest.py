"""Fixtures of the tests that need a GPU. A framework is used if it is installed."""

import os

import gpubench as gb
import pytest

SPIN = """extern "C" __global__ void spin(int ns) {
  long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (now - start < ns);
}"""


@pytest.fixture(scope="session")
def gpu():
    try:
        gb._core.current_gpu()
    except gb.Error as no_gpu:
        if "GPUBENCH_REQUIRE_GPU" in os.environ:
            raise
        pytest.skip(str(no_gpu))


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def spin(cupy):
    kernel = cupy.RawKernel(SPIN, "spin")
    return lambda us=10: kernel((1,), (1,), (cupy.int32(1000 * us),))
