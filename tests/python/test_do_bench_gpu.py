"""`do_bench` and the adapters for autotuners, on a GPU."""

import importlib
import itertools
import time
import warnings
from pathlib import Path

import gpubench as gb
import pytest
from support import run_python

pytestmark = pytest.mark.usefixtures("gpu")


def milliseconds_in_a_loop(torch, body, calls):
    """After as many calls to warm up."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    for event in (start, end):
        for _ in range(calls):
            body()
        event.record()
    end.synchronize()
    return start.elapsed_time(end) / calls


def test_do_bench_answers_as_tritons_does(spin):
    low, middle, high = gb.do_bench(spin, quantiles=[0, 0.5, 1])
    assert 0.01 < low <= middle <= high and middle < 0.011
    assert 0.01 < gb.do_bench(spin, 5, 20, quantiles=[0.5]) < 0.011
    assert 0.01 < gb.do_bench(spin, return_mode="median") < 0.011
    # The median is 0.9 µs over, and a mean of ten also has a tenth of any slow sample.
    assert 0.01 < gb.do_bench(spin) < 0.0115
    assert len(gb.do_bench(spin, return_mode="all")) >= 10


def test_do_bench_takes_options_and_the_warm_up_that_is_asked_for(torch, spin):
    x, calls = torch.ones(8, device="cuda", requires_grad=True), []

    def step():
        assert x.grad is None
        x.grad = x.detach()
        spin()

    times = gb.do_bench(
        step, grad_to_none=[x], return_mode="all", stop=7, host_reset=lambda: calls.append(0)
    )
    assert len(times) == 7 <= len(calls)
    with pytest.raises(TypeError, match="unexpected keyword 'cach'"):
        gb.do_bench(spin, cach="warm")
    for warmup, least in ((300, 200), (gb.fixed(150), 150)):
        calls.clear()
        gb.do_bench(lambda: calls.append(spin(500)), warmup=warmup, stop=3, rep=1000)
        assert len(calls) > least


def test_do_bench_counts_rare_slow_calls_in_its_mean(spin):
    calls = itertools.count()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        mean = gb.do_bench(lambda: spin(90 if next(calls) % 8 == 0 else 10))
    assert mean == pytest.approx(0.021, rel=0.1)


@pytest.mark.filterwarnings("ignore:drift")
def test_a_long_warm_up_gives_a_loops_time_and_leaves_the_next_kernel_alone(torch):
    a = torch.randn(4096, 4096, device="cuda", dtype=torch.bfloat16)
    small = torch.ones(1024, device="cuda")
    rested = gb.measure(small.neg_).time.median
    sustained = gb.do_bench(lambda: a @ a, warmup=500, rep=1000)
    after_ours = gb.measure(small.neg_)
    loop = milliseconds_in_a_loop(torch, lambda: a @ a, 3000)
    for row in (after_ours, gb.measure(small.neg_)):
        assert row.time.median < 1.08 * rested and "throttled" not in row["warnings"], row
    assert sustained == pytest.approx(loop, rel=0.08)


def test_do_bench_cudagraph_gives_a_calls_share_of_replays_in_a_loop(torch):
    x = torch.randn(2**20, device="cuda", requires_grad=True)
    bodies = (x.detach().neg, lambda: torch.nn.functional.dropout(x).square().sum().backward())
    for body in bodies:
        ours, graph = gb.do_bench_cudagraph(body, grad_to_none=[x]), torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            for _ in range(100):
                x.grad = None
                body()
        assert ours == pytest.approx(milliseconds_in_a_loop(torch, graph.replay, 50) / 100, rel=0.1)
    low, high = gb.do_bench_cudagraph(bodies[0], quantiles=[0.2, 0.8])
    assert 0 < low <= high < 0.01


def test_a_tuner_gets_a_time_for_an_empty_grid(torch):
    triton = pytest.importorskip("triton")

    @triton.jit
    def nothing(x):
        pass

    configs = [triton.Config({}, num_warps=warps) for warps in (1, 2)]
    tuned = triton.autotune(configs, key=[], do_bench=gb.do_bench)(nothing)
    with warnings.catch_warnings():
        warnings.simplefilter("error", gb.MeasurementWarning)
        tuned[(0,)](torch.ones(1, device="cuda"))
    assert list(tuned.configs_timings.values()) == [[0, 0, 0]] * 2
    with pytest.warns(gb.MeasurementWarning, match="no GPU work"):
        assert gb.do_bench(int) == 0


def test_the_example_tunes_inside_its_first_call(torch, tmp_path):
    pytest.importorskip("triton")
    example = Path(__file__).parents[2] / "examples/triton_softmax/softmax.py"
    print(run_python(example, "--json", tmp_path / "r.json"))
    rows = gb.load(tmp_path / "r.json")
    assert len(rows) == 6 and all(row.verified for row in rows)
    assert {warning.code for row in rows for warning in row.warnings} <= {"shared-gpu"}


@pytest.mark.filterwarnings("ignore::gpubench.MeasurementWarning")
def test_the_adapters_for_tuners_hide_the_host(torch, spin, monkeypatch):
    def candidate(us):
        return lambda: (time.sleep(500e-6), spin(us))

    times = gb.helion_benchmark([candidate(40), candidate(20)], repeat=10)
    assert times == pytest.approx([0.04, 0.02], abs=0.005)

    # Torch has the hook from 2.12 on, and the wrapper that we give it in earlier releases too.
    inductor, timers = importlib.import_module("torch._inductor.runtime.benchmarking"), []
    monkeypatch.setattr(
        inductor, "register_benchmarker", lambda _, fn, override: timers.append(fn), raising=False
    )
    gb.use_in_inductor()
    took = timers[0](
        inductor.benchmarker, candidate(40), warmup=25, rep=40, is_vetted_benchmarking=True
    )
    assert took == pytest.approx(0.04, abs=0.005)
