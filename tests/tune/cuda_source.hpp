// A CUDA source to tune, which tells the baseline from a variant as a few of CCCL's do.
#pragma once

#include <string>

/// Its variant n_1 is by far the fastest, on the GPU and on the host.
inline const std::string cuda_source = R"(#include <unistd.h>
#include <gpubench/gpubench.cuh>
// %VALUES% TUNE_NAPS n 1,(40 + 1)
#ifndef TUNE_BASE
constexpr int naps = TUNE_NAPS;
#else
constexpr int naps = 20;
#endif
template <int Naps>
__global__ void nap() {
  for (const long long end = clock64() + 10000 * Naps; clock64() < end;) {}
}
void on_gpu(gpubench::state& s) {
  s.measure([](cudaStream_t stream) { nap<naps><<<1, 1, 0, stream>>>(); });
}
GPUBENCH(on_gpu);
void on_host(gpubench::state& s) { s.measure_host([] { usleep(500 * naps); }); }
GPUBENCH_HOST(on_host);
)";
