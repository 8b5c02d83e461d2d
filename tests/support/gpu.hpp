// Skips a test that needs a GPU where there is none.
#pragma once

#include <cstdlib>

#include <catch2/catch_test_macros.hpp>
#include <cuda_runtime_api.h>

/// The first statement of every GPU test.
inline void require_gpu() {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaSuccess && count > 0) return;
  // The gpu preset sets it, since a run in which every test skips has shown nothing.
  if (std::getenv("GPUBENCH_REQUIRE_GPU") != nullptr) {
    FAIL("no usable GPU: " << cudaGetErrorString(status));
  }
  SKIP("no usable GPU: " << cudaGetErrorString(status));
}
