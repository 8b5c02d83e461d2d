"""Bodies of torch, Triton, CuPy and JAX, each of which is used if it is installed."""

import ctypes
import importlib.util
import subprocess
import sys
import threading
import time
import warnings

import gpubench as gb
import pytest
from support import run_python

pytestmark = pytest.mark.usefixtures("gpu")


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
        with pytest.warns(gb.MeasurementWarning, match="host-paced"):
            row = gb.measure(lambda: layers(x).sum().backward(), stop=10)
        assert row.loop_seconds > 2 * row.gpu_seconds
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


def test_a_gpu_that_torchs_allocator_has_filled_is_measured(torch):
    run_python(
        "-c",
        """
import torch, gpubench as gb
x = torch.randn(2**22, device="cuda")
x.neg_()
torch.empty(torch.cuda.mem_get_info()[0] - 100 * 2**20, dtype=torch.uint8, device="cuda")
used = torch.cuda.memory_allocated()
torch.cuda.reset_peak_memory_stats()
gb.measure(x.neg_, cache="warm")
assert torch.cuda.max_memory_allocated() == used
full = gb.do_bench(x.neg_)
assert torch.cuda.max_memory_allocated() > used == torch.cuda.memory_allocated()
torch.cuda.empty_cache()
assert 0.9 < gb.do_bench(x.neg_) / full < 1.1
""",
    )


def test_release_gives_back_an_eviction_buffer_that_no_framework_lent():
    run_python(
        "-c",
        """
import ctypes, gpubench as gb
cuda, address, size = ctypes.CDLL("libcuda.so.1"), ctypes.c_uint64(), ctypes.c_size_t(2**20)
def fill():
    assert address or cuda.cuMemAlloc_v2(ctypes.byref(address), size) == 0
    assert cuda.cuMemsetD8_v2(address, 7, size) == 0
def free():
    free, total = ctypes.c_size_t(), ctypes.c_size_t()
    assert cuda.cuMemGetInfo_v2(ctypes.byref(free), ctypes.byref(total)) == 0
    return free.value
l2_bytes = gb.measure(fill).context.devices[0].l2_bytes
before = free()
gb.release()
assert free() > before + 3 * l2_bytes
assert gb.measure(fill).status == "ok"
""",
    )


def test_the_idioms_of_jax():
    if not importlib.util.find_spec("jax"):
        pytest.skip("no JAX")
    code = """
import importlib.util, time, warnings, jax, gpubench as gb, pytest
state = x = jax.numpy.ones(2**27)
f = jax.jit(lambda x: jax.numpy.tanh(x) * 2 + 1)
y = f(x).block_until_ready()
for _ in range(2):  # In the first, the allocator grows.
    start = time.perf_counter()
    for _ in range(500): z = f(x)
    z.block_until_ready()
loop = pytest.approx((time.perf_counter() - start) / 500, rel=0.1)
def step():
    global state
    state = f(state)
warnings.simplefilter("error", gb.MeasurementWarning)
warnings.filterwarnings("ignore", "shared-gpu")
assert (row := gb.measure(lambda: f(x))).time.median == loop, (row, loop)
assert gb.do_bench(step) / 1e3 == loop
warnings.filterwarnings("ignore", "drift|budget|two-clusters|heavy-tail")
with pytest.warns(gb.MeasurementWarning, match="leave out block_until_ready"):
    gb.measure(lambda: f(x).block_until_ready())
with pytest.raises(TypeError, match="immutable"):
    gb.measure(lambda: f(x), outputs=y, verify=lambda: True)
assert (y == f(x)).all()
if importlib.util.find_spec("cupy"):
    import cupy
    assert gb.measure(lambda: {"y": f(x)}).time.median == loop
    assert gb.measure(lambda c=cupy.ones(8): c + 1).time.median < 10e-6
"""
    run_python("-c", code, XLA_PYTHON_CLIENT_PREALLOCATE="false")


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


def test_lines_of_a_triton_kernel_that_has_run_before(torch, tmp_path):
    pytest.importorskip("triton")
    gb.release()  # An earlier test has taken the counters.
    # In a process of its own, since later rows of this one would be warned.
    script = tmp_path / "gather.py"
    script.write_text("""
import gpubench as gb, torch, triton, triton.language as tl
@triton.jit
def gather(x, out):
    i = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(out + i, tl.load(x + i * 97 % 2**24))
x, out = torch.ones(2, 2**24, device="cuda")
gather[(2**16,)](x, out)
row = gb.measure(lambda: gather[(2**16,)](x, out), lines=True)
print(row.hot_lines[0].line if row.hot_lines else row.warnings)
""")
    said = subprocess.check_output([sys.executable, script], text=True)
    assert said == "6\n" or "may not read" in said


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
side = torch.cuda.Stream()
def aside():
    with torch.cuda.stream(side): [body() for _ in range(6)]
    torch.cuda.current_stream().wait_stream(side)
joined = gb.measure(aside, host_time="hidden")
assert 5.5 < joined.time.median / row.time.median < 7.5, (joined, row)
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
