// Everything for writing GPU benchmarks.
#pragma once

#include <gpubench/cuda/check.hpp>
#include <gpubench/cuda/detail/kernels.cuh>
#include <gpubench/gpubench.hpp>

/// `GPUBENCH(function, axes...)` registers a benchmark that runs on a GPU.
/// `.name("x")` and `.options({...})` may follow.
#define GPUBENCH(...) GPUBENCH_DETAIL_REGISTER(::gpubench::detail::compiled_code(), __VA_ARGS__)
