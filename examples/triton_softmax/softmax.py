"""An autotuned Triton softmax against torch's. It takes the flags of any benchmark program."""

import gpubench as gb
import torch
import triton
import triton.language as tl

CONFIGS = [triton.Config({"ROWS": rows}, num_warps=w) for rows in (1, 2, 8) for w in (1, 2, 4, 8)]


@triton.autotune(CONFIGS, key=["rows", "COLUMNS"], do_bench=gb.do_bench)  # type: ignore[untyped-decorator]
@triton.jit  # type: ignore[untyped-decorator]
def softmax_kernel(  # type: ignore[no-untyped-def]
    x, out, rows, COLUMNS: tl.constexpr, ROWS: tl.constexpr
):
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    places = row * COLUMNS + tl.arange(0, COLUMNS)[None, :]
    values = tl.load(x + places, mask=row < rows).to(tl.float32)
    powers = tl.exp(values - tl.max(values, axis=1)[:, None])
    tl.store(out + places, powers / tl.sum(powers, axis=1)[:, None], mask=row < rows)


def softmax(x: torch.Tensor, out: torch.Tensor) -> None:
    """Of each row, whose length is a power of two."""
    rows, columns = x.shape
    softmax_kernel[lambda config: (triton.cdiv(rows, config["ROWS"]),)](x, out, rows, columns)


@gb.benchmark(dtype=[torch.float16], rows=gb.pow2(8, 16, 4), columns=[512])
def row_softmax(s: gb.State, dtype: torch.dtype, rows: int, columns: int) -> None:
    torch.manual_seed(s.seed)
    x = torch.randn(rows, columns, dtype=dtype, device="cuda")
    out = torch.empty_like(x)
    expected = torch.softmax(x.double(), dim=1).to(dtype)
    s.compare(
        {"torch": lambda: torch.softmax(x, dim=1, out=out), "triton": lambda: softmax(x, out)},
        outputs=out,
        verify=lambda: torch.testing.assert_close(out, expected),
        reads=x,
        writes=out,
    )


if __name__ == "__main__":
    gb.main()
