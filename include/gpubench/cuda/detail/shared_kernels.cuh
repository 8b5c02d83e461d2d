// Defines, for one file of a program, the kernels of those files that nvcc does not compile.
#pragma once

#include <gpubench/cuda/detail/kernels.cuh>

// NOLINTNEXTLINE(misc-definitions-in-headers)
extern "C" void gpubench_detail_kernels(gpubench::detail::device_code* out) {
  *out = gpubench::detail::compiled_code();
}
