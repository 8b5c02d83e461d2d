"""The Python package beside triton.testing.do_bench, on bodies of torch, Triton and CuPy."""

import runpy
import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import cupy
import gpubench as gb
import torch
import triton
import triton.language as tl
from harness import print_table
from torch.nn import functional

EXAMPLE = runpy.run_path(str(Path(__file__).parents[1] / "examples/triton_softmax/softmax.py"))
SPIN = """extern "C" __global__ void spin(int ns) {
  long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now)); while (now - start < ns);
}"""
Body = Callable[[], object]


@triton.jit
def triton_spin(ns):  # type: ignore[no-untyped-def]
    start = tl.extra.cuda.globaltimer()
    while tl.extra.cuda.globaltimer() - start < ns:
        pass


def us(seconds: float) -> str:
    return f"{seconds * 1e6:.2f}"


def codes(row: gb.Result) -> str:
    return str(row["warnings"])


def spins() -> Iterator[list[str]]:
    cupy_spin = cupy.RawKernel(SPIN, "spin")
    cycles = 10**7  # torch's spin counts them, and any timer can tell how long so many take.
    clock_hz = 1e3 * cycles / triton.testing.do_bench(partial(torch.cuda._sleep, cycles))
    for ns in (1000, 10_000, 100_000):
        bodies: dict[str, Body] = {
            "torch": partial(torch.cuda._sleep, round(ns * clock_hz / 1e9)),
            "Triton": partial(triton_spin[(1,)], ns, num_warps=1),
            "CuPy": partial(cupy_spin, (1,), (1,), (cupy.int32(ns),)),
        }
        for name, body in bodies.items():
            row = gb.measure(body)
            with (
                torch.cuda.stream(side := torch.cuda.Stream()),
                cupy.cuda.Stream.from_external(side),
            ):
                aside = gb.measure(body)
            times = [row.time.median, aside.time.median, row.clocks.calibrated.median]
            times += [triton.testing.do_bench(body) / 1e3, row.enqueue_seconds]
            yield [f"{name}, {ns // 1000}", *map(us, times), codes(row)]


def tensors(count: int, *shape: int, dtype: torch.dtype = torch.float32) -> Callable[[], list[Any]]:
    return lambda: [torch.randn(shape, dtype=dtype, device="cuda") for _ in range(count)]


OPERATIONS: dict[str, tuple[Callable[..., object], Callable[[], list[Any]]]] = {
    "torch, add 256 KiB": (torch.add, tensors(2, 2**16)),
    "torch, add 16 MiB": (torch.add, tensors(2, 2**22)),
    "torch, sum 16 MiB": (torch.sum, tensors(1, 2**22)),
    "torch, clone 32 MiB": (torch.clone, tensors(1, 2**23)),
    "torch, GELU 4 MiB": (functional.gelu, tensors(1, 2**20)),
    "torch, layer norm 4096 × 1024": (
        lambda x: functional.layer_norm(x, [1024]),
        tensors(1, 4096, 1024),
    ),
    "torch, bf16 GEMM 2048³": (torch.mm, tensors(2, 2048, 2048, dtype=torch.bfloat16)),
    "torch, attention 4 × 16 × 1024 × 64": (
        functional.scaled_dot_product_attention,
        tensors(3, 4, 16, 1024, 64, dtype=torch.float16),
    ),
    "Triton, softmax 4096 × 512": (EXAMPLE["softmax"], tensors(2, 4096, 512, dtype=torch.float16)),
    "CuPy, scale 16 MiB": (lambda x: x * 2, lambda: [cupy.ones(2**22, cupy.float32)]),
}


def rotating(function: Callable[..., object], make: Callable[[], list[Any]]) -> gb.Result:
    def body(inputs: list[Any], kept: list[object]) -> None:
        kept[0] = function(*inputs)  # Keeping it makes the allocator rotate the outputs too.

    bodies = [partial(body, make(), [None]) for _ in range(gb.copies(make()))]
    for each in bodies:
        each()
    return gb.measure(bodies, cache="rotate")


def timed(call: Callable[[], float]) -> tuple[float, float]:
    """Of three calls: the median answer and the median time taken, both in seconds."""
    runs = [(-time.perf_counter(), call(), time.perf_counter()) for _ in range(3)]
    return statistics.median(r[1] for r in runs) / 1e3, statistics.median(r[0] + r[2] for r in runs)


def milliseconds(body: Body) -> float:
    return float(1e3 * gb.measure(body).time.median)


def operations() -> Iterator[list[str]]:
    figures = []
    for name, (function, make) in OPERATIONS.items():
        truth = rotating(function, make).time.median
        body = partial(function, *make())
        ours, our_wait = timed(partial(gb.do_bench, body))
        theirs, their_wait = timed(partial(triton.testing.do_bench, body))
        _, full_wait = timed(partial(milliseconds, body))
        errors = [100 * (each / truth - 1) for each in (ours, theirs)]
        waits = [1e3 * our_wait, 1e3 * their_wait, their_wait / our_wait, 1e3 * full_wait]
        figures.append([*map(abs, errors), *waits])
        rest = [*errors, *waits]
        yield [name, us(truth), *(f"{each:.1f}" for each in rest), codes(gb.measure(body))]
    yield ["Median", "", *(f"{statistics.median(c):.1f}" for c in zip(*figures, strict=True)), ""]


def autotuning() -> Iterator[list[str]]:
    kernel = EXAMPLE["softmax_kernel"].fn
    for rows in (256, 4096, 32768):
        make = tensors(2, rows, 512, dtype=torch.float16)

        def launch(kernel: Any, x: torch.Tensor, out: torch.Tensor, **config: int) -> None:
            kernel[lambda c: (triton.cdiv(len(x), c["ROWS"]),)](x, out, *x.shape, **config)

        for config in EXAMPLE["CONFIGS"]:  # Compiling is neither's time.
            launch(kernel, *make(), **config.all_kwargs())
        for name, do_bench in (("gpubench", gb.do_bench), ("Triton", None)):
            tuner = triton.autotune(EXAMPLE["CONFIGS"], key=[], do_bench=do_bench)(kernel)
            launch(tuner, *make())
            best = tuner.best_config
            truth = rotating(partial(launch, kernel, **best.all_kwargs()), make).time.median
            pick = f"{best.kwargs['ROWS']} rows, {best.num_warps} warps"
            yield [f"{rows}, {name}", pick, us(truth), f"{tuner.bench_time:.2f}"]


def steps() -> Iterator[list[str]]:
    layer = torch.nn.TransformerEncoderLayer(512, 8, batch_first=True, device="cuda").bfloat16()
    (x,) = tensors(1, 8, 256, 512, dtype=torch.bfloat16)()
    bodies: dict[str, Body] = {
        "forward": lambda: layer(x),
        "forward and backward": lambda: layer(x).sum().backward(),
    }
    for name, body in bodies.items():
        rows = [gb.measure(body, budget_seconds=0.1) for _ in range(5)]
        spans = [
            f"{min(each) * 1e6:.0f} to {max(each) * 1e6:.0f}"
            for each in ([r.time.median for r in rows], [r.busy_seconds for r in rows])
        ]
        warned = sum("host-paced" in codes(row) for row in rows)
        yield [name, *spans, f"{warned} of 5", us(triton.testing.do_bench(body) / 1e3)]


def main() -> None:
    warnings.simplefilter("ignore", gb.MeasurementWarning)
    clocks = ["gpubench", "On another stream", "`calibrated`", "`do_bench`", "Host", "Warnings"]
    print_table("Spins (µs)", ["Spin", *clocks], spins())
    header = ["Operation", "Rotating (µs)", "Error (%)", "Triton's", "Wait (ms)", "Triton's"]
    header += ["Times sooner", "`measure`'s wait", "Warnings"]
    print_table("Operations, by each `do_bench`", header, operations())
    header = ["Rows, timed by", "Pick", "Its time, rotating (µs)", "Tuning (s)"]
    print_table("Autotuning 12 configurations", header, autotuning())
    header = ["Transformer layer", "Time", "GPU busy", "`host-paced`", "`do_bench`"]
    print_table("Steps that the host holds back (µs)", header, steps())


if __name__ == "__main__":
    main()
