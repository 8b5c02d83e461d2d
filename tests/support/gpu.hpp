// Skips a test that needs a GPU where there is none.
#pragma once

#include <catch2/catch_test_macros.hpp>
#include <cuda_runtime_api.h>

/// The first statement of every GPU test.
inline void require_gpu() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess) SKIP("no usable GPU: " << cudaGetErrorString(status));
  if (count == 0) SKIP("no GPU");
}
