"""Sets torch bodies that keep the host busy against a plain loop of them."""

import statistics
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial

import gpubench as gb
import torch
from harness import print_table
from torch import nn

Body = Callable[[], object]


def loop_seconds(body: Body, calls: int = 50) -> float:
    def once() -> float:
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            body()
        torch.cuda.synchronize()
        return (time.perf_counter() - start) / calls

    return statistics.median(once() for _ in range(5))


def chains() -> Iterator[list[str]]:
    data = torch.ones(1024, device="cuda")

    def chain(length: int) -> None:
        for _ in range(length):
            data.neg_()

    for length in (1, 5, 10, 15, 20, 25, 30, 35, 40, 50, 60):
        body = partial(chain, length)
        read = [f"{1e3 * float(gb.do_bench(body, rep=20)):.0f}" for _ in range(3)]
        yield [str(length), f"{1e6 * loop_seconds(body):.0f}", ", ".join(read)]


def models() -> Iterator[tuple[str, nn.Module, tuple[int, ...]]]:
    def mlp(width: int, depth: int) -> nn.Module:
        layers = ([nn.Linear(width, width), nn.GELU(), nn.LayerNorm(width)] for _ in range(depth))
        return nn.Sequential(*(part for layer in layers for part in layer))

    lenet: list[nn.Module] = [nn.Conv2d(1, 6, 5), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(6, 16, 5)]
    lenet += [nn.ReLU(), nn.MaxPool2d(2), nn.Flatten(), nn.Linear(400, 120), nn.ReLU()]
    lenet += [nn.Linear(120, 84), nn.ReLU(), nn.Linear(84, 10)]
    yield "LeNet5", nn.Sequential(*lenet), (4096, 1, 32, 32)
    yield "Narrow MLP", mlp(64, 10), (32, 64)
    yield "Wide MLP", mlp(1024, 4), (2048, 1024)
    yield "40 small activations", nn.Sequential(*(nn.Tanh() for _ in range(40))), (1024,)
    yield "3 large activations", nn.Sequential(nn.GELU(), nn.Tanh(), nn.SiLU()), (1 << 24,)


def pairs() -> Iterator[list[str]]:
    for name, model, shape in models():
        data = torch.randn(shape, device="cuda")
        eager = partial(model.cuda(), data)
        compiled = partial(torch.compile(model, dynamic=False), data)
        compiled()
        loops = loop_seconds(eager), loop_seconds(compiled)
        rows = gb.compare({"eager": eager, "compiled": compiled})
        versus = rows["compiled"].versus
        ours = rows["eager"].time.median, rows["compiled"].time.median
        speedups = [f"{loops[0] / loops[1]:.2f}", f"{versus.speedup:.2f}"]
        times = [", ".join(f"{1e6 * each:.0f}" for each in pair) for pair in (loops, ours)]
        yield [name, *speedups, versus.verdict, versus.basis, *times]


def main() -> None:
    warnings.simplefilter("ignore", gb.MeasurementWarning)
    print(torch.cuda.get_device_name())
    print_table("Chains of tiny operations, in µs", ["Length", "Loop", "do_bench"], chains())
    header = ["Model", "In a loop", "gpubench", "Verdict", "Basis", "Loops, µs", "Rows, µs"]
    with torch.no_grad():
        print_table("Speed-up of torch.compile", header, pairs())


if __name__ == "__main__":
    main()
