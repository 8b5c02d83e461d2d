"""Bodies of torch, Triton and CuPy, each of which is used if it is installed."""

import ctypes
import os
import subprocess
import sys
import threading
import time
import warnings
from pathlib import Path

import gpubench as gb
import pytest

try:
    gb._core.current_gpu()
except gb.Error as no_gpu:
    if "GPUBENCH_REQUIRE_GPU" in os.environ:
        raise
    pytestmark = pytest.mark.skip(reason=str(no_gpu))

SPIN = """extern "C" __global__ void spin(int ns) {
  long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (now - start < ns);
}"""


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


def run_python(*arguments, status=0, **env):
    command = [sys.executable, *arguments]
    done = subprocess.run(
        command, env=os.environ | env, capture_output=True, text=True, timeout=300
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_a_body_needs_no_framework():
    cuda, address = ctypes.CDLL("libcuda.so.1"), ctypes.c_uint64()

    def fill():
        if not address:
            assert cuda.cuMemAlloc_v2(ctypes.byref(address), ctypes.c_size_t(2**20)) == 0
        assert cuda.cuMemsetD8_v2(address, 7, ctypes.c_size_t(2**20)) == 0

    row = gb.measure(fill)
    assert [kernel.name for kernel in row.kernels] == ["[memset]"]
    with pytest.raises(gb.Error, match="launched no GPU work"):
        gb.measure(int)


@pytest.mark.parametrize("timer", ["auto", "calibrated"])
def test_a_kernel_reads_as_its_time_on_any_current_stream(cupy, spin, timer):
    for stream in (cupy.cuda.Stream.null, cupy.cuda.Stream(), cupy.cuda.Stream(non_blocking=True)):
        with stream:
            row = gb.measure(spin, timer=timer)
        assert 10e-6 < row.time.median < 11.2e-6 and not row.warnings, row


def test_a_graph_needs_another_stream(cupy, spin):
    with pytest.raises(ValueError, match="default stream"):
        gb.measure(spin, timer="graph")
    with cupy.cuda.Stream():
        assert 10e-6 < gb.measure(spin, timer="graph", batch=50, cache="warm").time.median < 12e-6


def test_outputs_of_every_kind_are_poisoned(torch, cupy):
    class Bare:
        def __init__(self, array):
            self.__cuda_array_interface__ = array.__cuda_array_interface__

    x = torch.randn(64, 32, device="cuda", dtype=torch.bfloat16)
    out, other, bare = torch.empty_like(x).T, cupy.zeros(5), cupy.zeros((2, 3))
    hooks = {"outputs": out, "verify": lambda: torch.testing.assert_close(out, x.T)}
    with torch.cuda.stream(torch.cuda.Stream()):
        row = gb.measure(lambda: out.copy_(x.T), **hooks)
    assert row.verified and not row.warnings
    with pytest.raises(gb.Error, match="Tensor-likes are not close.*1024 / 2048"):
        gb.measure(lambda: out[:16].copy_(x.T[:16]), **hooks)
    gb.measure(x.neg, outputs=[other, Bare(bare)], verify=lambda: None)
    assert (other > 1e200).all() and (bare > 1e200).all()


def test_a_step_that_the_host_holds_back_shows_both_times_in_every_run(torch):
    layers = torch.nn.Sequential(*(torch.nn.Linear(64, 64) for _ in range(20))).cuda()
    x = torch.randn(8, 64, device="cuda")
    for _ in range(5):
        with pytest.warns(gb.MeasurementWarning) as seen:
            row = gb.measure(lambda: layers(x).sum().backward(), stop=10)
        assert any("the GPU is busy for" in str(each.message) for each in seen)
        assert row.time.median > 2 * row.busy_seconds and "escaped-work" not in row["warnings"]
    milliseconds = gb.do_bench(lambda: layers(x).sum().backward(), grad_to_none=layers.parameters())
    assert 0.3 < milliseconds / (1e3 * row.time.median) < 3


def test_a_backward_pass_may_tune_in_its_first_call(torch):
    x, tuned = torch.ones(8, device="cuda", requires_grad=True), []

    def tune(gradient):
        if not tuned:
            tuned.append(gb.do_bench(gradient.neg))

    x.register_hook(tune)
    assert gb.measure(lambda: x.sum().backward(), stop=10).status == "ok" and tuned[0] < 0.003


def test_a_step_that_the_gpu_holds_back_is_not_warned_of(spin):
    row = gb.measure(lambda: [spin(100) for _ in range(50)], stop=6)
    assert not row.warnings and 5e-3 < row.time.median < 5.2e-3, row


def test_do_bench_answers_as_tritons_does(spin):
    low, middle, high = gb.do_bench(spin, quantiles=[0, 0.5, 1])
    assert 0.01 < low <= middle <= high and middle < 0.011
    assert 0.01 < gb.do_bench(spin, 5, 20, quantiles=[0.5]) < 0.011
    assert 0.01 < gb.do_bench(spin, return_mode="median") < 0.011
    # The median is 0.9 µs over, and a mean of ten also has a tenth of any slow sample.
    assert 0.01 < gb.do_bench(spin) < 0.0115
    assert len(gb.do_bench(spin, return_mode="all")) >= 10


def test_the_next_call_works_after_an_exception_behind_the_gate(spin):
    for error, failing_call in ((KeyError, 2), (KeyboardInterrupt, 30)):
        calls = iter(range(10**6))

        def body(calls=calls, error=error, failing_call=failing_call):
            spin()
            if next(calls) == failing_call:
                raise error

        with pytest.raises(error):
            gb.measure(body, stop=100)
        assert gb.measure(spin).time.median < 11e-6


def test_a_busy_thread_neither_hangs_it_nor_passes_for_the_kernel(spin):
    done = threading.Event()

    def busy():
        while not done.is_set():
            time.sleep(1e-3)

    threading.Thread(target=busy).start()
    try:
        assert gb.measure(spin).time.median < 11e-6
    finally:
        done.set()


def test_rotation_and_counters(torch):
    xs = [torch.ones(2**22, device="cuda") for _ in range(gb.copies(2**24))]
    row = gb.measure([x.neg_ for x in xs], cache="rotate")
    assert not row.warnings
    assert gb.measure(xs[0].neg_).time.median == pytest.approx(row.time.median, rel=0.12)
    with pytest.raises(gb.Error, match="rotating needs a list"):
        gb.measure(xs[0].neg_, cache="rotate")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        counted = gb.measure(xs[0].neg_, counters="default")
    assert counted.counters or "no-counters" in counted["warnings"]


@pytest.mark.parametrize("teardown", ["0", "1"])
def test_torch_profiler_and_measuring_take_turns(torch, teardown):
    code = """
import time, torch, gpubench as gb
def body(): torch.cuda._sleep(20000)
first = gb.measure(body)
for _ in range(2):
    with torch.profiler.profile() as profile:
        body()
        torch.cuda.synchronize()
    (kernel,) = [event for event in profile.events() if "spin_kernel" in event.name]
    assert abs(kernel.device_time / 1e6 - first.time.median) < 2e-6, kernel
    time.sleep(0.1)
    torch.cuda.synchronize()  # A teardown takes place in the next call.
    later = gb.measure(body)
    assert abs(later.time.median - first.time.median) < 1e-6, (first, later)
    print(first.timer, later.timer)
"""
    printed = run_python("-c", code, TEARDOWN_CUPTI=teardown)
    print(printed)
    assert teardown == "1" or "trace calibrated" in printed


def test_a_profiler_that_came_first_leaves_calibrated_events(torch):
    run_python(
        "-c",
        """
import torch, gpubench as gb
def body(): torch.cuda._sleep(20000)
with torch.profiler.profile() as profile:
    body()
    torch.cuda.synchronize()
(kernel,) = [event for event in profile.events() if "spin_kernel" in event.name]
row = gb.measure(body)
assert row.timer == "calibrated" and "no-trace" in row["warnings"], row
assert abs(kernel.device_time / 1e6 - row.time.median) < 2e-6, (kernel, row)
assert "host-paced" not in gb.measure(lambda: [body() for _ in range(5)])["warnings"]
x = torch.ones(8, device="cuda")
assert "host-paced" in gb.measure(lambda: [x.neg() for _ in range(200)], stop=6)["warnings"]
""",
        TEARDOWN_CUPTI="0",
    )


def test_a_script_that_has_started_cuda_survives_a_fault(cupy, tmp_path):
    (tmp_path / "b.py").write_text("""
import cupy, gpubench as gb
x = cupy.zeros(1000)
write = cupy.RawKernel('extern "C" __global__ void w(char* p) { *p = 1; }', "w")

@gb.benchmark(address=["good", "bad", "later"])
def writes(s, address):
    s.measure(lambda: write((1,), (1,), (cupy.uint64(8) if address == "bad" else x,)))
gb.main()
""")
    run_python(tmp_path / "b.py", "--json", tmp_path / "r.json", status=1)
    good, bad, later = gb.load(tmp_path / "r.json")
    assert "illegal" in bad.reason.lower() and good.status == later.status == "ok"
    # This process has a context too, but the script's supervisor is not counted.
    assert all(w.message.startswith("1 other") for w in later.warnings if w.code == "shared-gpu")


def test_the_example_tunes_inside_its_first_call(torch, tmp_path):
    pytest.importorskip("triton")
    example = Path(__file__).parents[2] / "examples/triton_softmax/softmax.py"
    print(run_python(example, "--json", tmp_path / "r.json"))
    rows = gb.load(tmp_path / "r.json")
    assert len(rows) == 6 and all(row.verified for row in rows)
    assert {warning.code for row in rows for warning in row.warnings} <= {"shared-gpu"}
