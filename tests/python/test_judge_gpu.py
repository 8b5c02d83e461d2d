"""`judge` and `inputs` with wrong and honest candidates in torch, Triton, CuPy and JAX."""

import importlib.util
import re

import gpubench as gb
import pytest
from support import run_python

pytestmark = pytest.mark.usefixtures("gpu")


def test_wrong_candidates_fail_alone(torch):
    side, memo = torch.cuda.Stream(), {}

    def softmax(x):
        return torch.softmax(x, -1)

    def half(x):
        out = torch.empty_like(x)
        out[:2048] = softmax(x[:2048])
        return out

    def by_shape(x):
        if x.shape not in memo:
            memo[x.shape] = softmax(x)
        return memo[x.shape].clone()

    def by_version(x):
        if memo.get("version") != x._version:
            memo["version"], memo["out"] = x._version, softmax(x)
        return memo["out"].clone()

    def elsewhere(x):
        side.wait_stream(torch.cuda.current_stream())
        with torch.cuda.stream(side):
            return softmax(x)

    wrong = {
        "half": (half, "elements differ, first at index 8388608"),
        "zeroes": (lambda x: softmax(x.zero_()), "^changed input"),
        "halves": (lambda x: softmax(x.bfloat16()).float(), "elements differ"),
        "by shape": (by_shape, "elements differ"),
        "by version": (by_version, "elements differ"),
        "elsewhere": (elsewhere, "^escaped-work"),
    }
    honest = {"by logs": lambda x: torch.log_softmax(x, -1).exp()}
    candidates = {name: each[0] for name, each in wrong.items()} | honest
    rows = gb.judge(softmax, candidates, lambda: torch.randn(4096, 4096, device="cuda"), stop=10)
    assert [name for name in wrong if not re.search(wrong[name][1], rows[name].reason)] == []
    assert rows["by logs"].verified and 0.2 < rows["by logs"].versus.speedup < 0.9


def test_a_candidate_that_recognises_its_input_is_refused(torch):
    memo = {}

    def peeks(x):
        if memo.get("key") != (key := x[0, 0].item()):
            memo["key"], memo["out"] = key, x @ x
        return memo["out"]

    def inputs():
        return torch.randn(2048, 2048, device="cuda")

    rows = gb.judge(lambda x: x @ x, {"peeks": peeks}, inputs, stop=10)
    assert rows["peeks"].reason.startswith("cached-result")


@pytest.mark.parametrize("dtype", ["float16", "bfloat16"])
def test_a_sum_in_another_order_passes_with_a_second_output(torch, dtype):
    def in_blocks(x):
        return x.view(len(x), 16, -1).sum(1).sum(-1), (x > 0).sum(-1)

    def inputs():
        return torch.randn(1024, 4096, device="cuda", dtype=getattr(torch, dtype))

    rows = gb.judge(lambda x: (x.sum(-1), x.gt(0).sum(1)), {"blocks": in_blocks}, inputs, stop=10)
    assert (rows["blocks"].status, rows["blocks"].reason) == ("ok", "")


def test_a_candidate_that_reads_too_little_is_above_the_peak(torch):
    def inputs():
        return torch.rand(2**27, device="cuda").add_(torch.rand((), device="cuda"))

    candidates = {"all": lambda x: x.sum() / len(x), "a sample": lambda x: x[: 2**20].mean()}
    rows = gb.judge(torch.mean, candidates, inputs, rtol=1e-2, reads=4 * 2**27, stop=10)
    assert rows["all"].verified and rows["a sample"].reason.startswith("above-peak"), rows


def test_compiled_and_triton_candidates_pass(torch, monkeypatch):
    triton = pytest.importorskip("triton")
    monkeypatch.setenv("TORCHINDUCTOR_COMPILE_THREADS", "1")  # A pool takes seconds to start.

    def reference(x, y):
        return x * y + x

    @triton.jit
    def kernel(x, y, out):
        i = triton.language.program_id(0) * 1024 + triton.language.arange(0, 1024)
        a = triton.language.load(x + i)
        triton.language.store(out + i, a * triton.language.load(y + i) + a)

    def by_triton(x, y):
        out = torch.empty_like(x)
        kernel[(len(x) // 1024,)](x, y, out)
        return out

    def inputs():
        return [torch.randn(2**26, device="cuda") for _ in range(2)]

    candidates = {"compiled": torch.compile(reference), "triton": by_triton}
    rows = gb.judge(reference, candidates, inputs, stop=10)
    assert [(row.status, row.reason) for row in rows] == [("ok", "")] * 3
    assert all(1.3 < row.versus.speedup < 3 for row in rows[1:]), rows  # Half of the traffic.


def test_cupy_functions_are_judged():
    cupy, random = pytest.importorskip("cupy"), pytest.importorskip("numpy").random.default_rng()

    def inputs():
        return cupy.asarray(random.random(2**20, "float32"))

    candidates = {"sum": lambda x: x + x, "in place": lambda x: cupy.add(x, x, out=x)}
    rows = gb.judge(lambda x: x * 2, candidates, inputs, stop=10)
    assert rows["sum"].verified and rows["in place"].reason.startswith("changed input"), rows


def test_jax_functions_are_judged():
    if not importlib.util.find_spec("jax"):
        pytest.skip("no JAX")
    # In a process of its own, since JAX would stay in this one.
    code = """
import jax, numpy, gpubench as gb
def inputs(): return jax.device_put(numpy.random.rand(2**20).astype("float32"))
candidates = {"jitted": jax.jit(lambda x: x * x + x), "wrong": lambda x: x * x}
rows = gb.judge(lambda x: x * x + x, candidates, inputs, stop=10)
assert rows["jitted"].verified and rows["jitted"].kernels, rows["jitted"].reason
assert "elements differ" in rows["wrong"].reason
"""
    run_python("-c", code, XLA_PYTHON_CLIENT_PREALLOCATE="false")


def test_a_layer_s_weight_can_be_an_input(torch):
    def inputs():
        return torch.randn(64, device="cuda"), torch.nn.Linear(64, 64, device="cuda").weight

    rows = gb.judge(torch.mul, {"swapped": lambda x, weight: weight * x}, inputs, stop=10)
    assert rows["swapped"].verified


def test_an_input_that_is_an_output_is_restored(torch):
    x = torch.ones(2**20, device="cuda")
    row = gb.measure(lambda: x.add_(1), inputs=x, outputs=x, verify=lambda: (x == 2).all(), stop=10)
    assert row.verified and (x == 1).all()
