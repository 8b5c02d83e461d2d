// Kernels that read and write memory in several patterns.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <string_view>

#include <cuda_runtime.h>

namespace patterns {

inline constexpr unsigned block_threads = 256;

__device__ inline std::size_t thread_index() {
  return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}

/// Of arrays of `count` words, it sums the first `Reads` into `Writes` from `FirstWritten` on.
template <int Reads, int FirstWritten, int Writes>
__global__ void arrays_kernel(uint4* words, std::size_t count) {
  const std::size_t i = thread_index();
  if (i >= count) return;
  uint4 sum{static_cast<unsigned>(i), 1, 2, 3};
  for (int array = 0; array < Reads; ++array) {
    const uint4 word = words[array * count + i];
    sum = {sum.x + word.x, sum.y + word.y, sum.z + word.z, sum.w + word.w};
  }
  for (int array = 0; array < Writes; ++array) words[(FirstWritten + array) * count + i] = sum;
}

template <int Reads, int FirstWritten, int Writes>
void arrays(uint4* words, std::size_t size, cudaStream_t stream) {
  const std::size_t count = size / std::max(Reads, FirstWritten + Writes) / 256 * 256;
  arrays_kernel<Reads, FirstWritten, Writes>
      <<<static_cast<unsigned>(count / block_threads), block_threads, 0, stream>>>(words, count);
}

/// Moves each 128-byte line of the first half to a far place in the second.
static __global__ void scatter_kernel(uint4* words, std::size_t half) {
  const std::size_t i = thread_index();
  words[half + ((i / 8 * 40503 * 8 + i % 8) & (half - 1))] = words[i];
}

inline void scatter(uint4* words, std::size_t size, cudaStream_t stream) {
  scatter_kernel<<<static_cast<unsigned>(size / 2 / block_threads), block_threads, 0, stream>>>(
      words, size / 2);
}

static __global__ void transpose_kernel(const float* in, float* out, unsigned rows,
                                        unsigned columns) {
  __shared__ float tile[32][33];
  for (unsigned y = threadIdx.y; y < 32; y += 8) {
    tile[y][threadIdx.x] = in[(blockIdx.y * 32 + y) * columns + blockIdx.x * 32 + threadIdx.x];
  }
  __syncthreads();
  for (unsigned y = threadIdx.y; y < 32; y += 8) {
    out[(blockIdx.x * 32 + y) * rows + blockIdx.y * 32 + threadIdx.x] = tile[threadIdx.x][y];
  }
}

inline void transpose(uint4* words, std::size_t size, cudaStream_t stream) {
  constexpr unsigned columns = 1024;
  const auto rows = static_cast<unsigned>(size * 2 / columns);
  auto* const in = reinterpret_cast<float*>(words);
  transpose_kernel<<<dim3(columns / 32, rows / 32), dim3(32, 8), 0, stream>>>(in, in + size * 2,
                                                                              rows, columns);
}

struct pattern {
  std::string_view name;
  void (*launch)(uint4* words, std::size_t size, cudaStream_t stream);
};

inline constexpr std::array all{
    pattern{"fill", arrays<0, 0, 1>},   pattern{"copy", arrays<1, 1, 1>},
    pattern{"scale", arrays<1, 0, 1>},  pattern{"add", arrays<2, 2, 1>},
    pattern{"axpy", arrays<2, 0, 1>},   pattern{"shrink", arrays<7, 7, 1>},
    pattern{"expand", arrays<1, 1, 3>}, pattern{"adam", arrays<4, 1, 3>},
    pattern{"scatter", scatter},        pattern{"transpose", transpose}};

}  // namespace patterns
