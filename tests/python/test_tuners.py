"""The adapters for autotuners. The host's clock stands in for the GPU's."""

import sys
import time
import types

import gpubench as gb
import pytest

INDUCTOR = "torch._inductor.runtime.benchmarking"
pytestmark = pytest.mark.filterwarnings("ignore::gpubench.MeasurementWarning")


@pytest.fixture
def asked(monkeypatch):
    """The options of each measurement."""
    seen, job = [], gb._do_bench.Job

    def on_host(bodies, _, options):
        seen.append(options)
        return job(bodies, True, {"stop": gb.fixed(3)})

    monkeypatch.setattr(gb._do_bench, "Job", on_host)
    return seen


def test_helion_gets_milliseconds_in_its_order(asked):
    fns = [lambda: time.sleep(0.1), lambda: time.sleep(0.001)]
    slow, fast = gb.helion_benchmark(fns, repeat=50, desc="Verifying")
    assert 1 <= fast < 100 <= slow
    assert [options["host_time"] for options in asked] == ["hidden"] * 2


def test_inductor_is_given_our_timer(asked, monkeypatch):
    class Wrapper:
        def benchmark_gpu(self, fn, rep, **_):
            return self.triton_do_bench(fn, rep=rep, return_mode="median")

    inductor, timers = types.SimpleNamespace(TritonBenchmarker=Wrapper), {}
    monkeypatch.setitem(sys.modules, INDUCTOR, inductor)
    with pytest.raises(gb.Error, match="torch 2.12"):
        gb.use_in_inductor()
    inductor.register_benchmarker = lambda kind, fn, override: timers.update({(kind, override): fn})
    gb.use_in_inductor()
    assert 2 <= timers["cuda", True](None, lambda: time.sleep(0.002), warmup=25, rep=40) < 2000
    assert (asked[0]["budget_seconds"], asked[0]["host_time"]) == (0.04, "hidden")
