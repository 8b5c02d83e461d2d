// A multimap of fixed capacity in device memory.
#pragma once

#include <algorithm>
#include <cstddef>

#include <gpubench/generate.cuh>
#include <gpubench/gpubench.cuh>

#include "kernels.cuh"
#include "table.cuh"

namespace multimap {

inline std::size_t prime_from(std::size_t least) {
  for (std::size_t candidate = std::max<std::size_t>(least, 2);; ++candidate) {
    std::size_t divisor = 2;
    while (divisor * divisor <= candidate && candidate % divisor != 0) ++divisor;
    if (divisor * divisor > candidate) return candidate;
  }
}

/// Launches just enough blocks to fill the GPU, so that each warp lives to fill its buffer.
template <class Kernel, class... Arguments>
void launch(Kernel kernel, cudaStream_t stream, Arguments... arguments) {
  int device = 0;
  int multiprocessors = 0;
  int blocks_on_each = 0;
  gb::check(cudaGetDevice(&device));
  gb::check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  gb::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks_on_each, kernel, block_size, 0));
  const auto blocks = static_cast<unsigned>(multiprocessors * blocks_on_each);
  kernel<<<blocks, block_size, 0, stream>>>(arguments...);
  gb::check(cudaGetLastError());
}

/// At least one slot must stay empty, and no key may be the sentinel.
template <class T, unsigned GroupSize, unsigned BufferSize>
class map {
 public:
  map(std::size_t capacity, cudaStream_t stream)
      : sectors_(GroupSize * prime_from(capacity / (GroupSize * sector<T>::size) + 1)) {
    gb::check(cudaMemsetAsync(sectors_.data(), 0xFF, sectors_.size_bytes(), stream));
  }

  void insert(const gb::buffer<T>& keys, const gb::buffer<T>& values, cudaStream_t stream) {
    launch(insert_kernel<T>, stream, view(), GroupSize, keys.data(), values.data(), keys.size());
  }

  std::size_t count_outer(const gb::buffer<T>& keys, cudaStream_t stream) {
    count_.zero(stream);
    launch(count_kernel<GroupSize, T>, stream, view(), keys.data(), keys.size(), count_.data());
    return count_.to_host()[0];
  }

  /// Only enqueues. `out` needs room for `count_outer(keys)` pairs.
  void retrieve_outer(const gb::buffer<T>& keys, pair<T>* out, cudaStream_t stream) {
    count_.zero(stream);
    launch(retrieve_kernel<GroupSize, BufferSize, T>, stream, view(), keys.data(), keys.size(), out,
           count_.data());
  }

  /// How many pairs the last retrieve wrote.
  [[nodiscard]] std::size_t retrieved() const { return count_.to_host()[0]; }

 private:
  table<T> view() { return {sectors_.data(), sectors_.size() / GroupSize}; }

  gb::buffer<sector<T>> sectors_;
  gb::buffer<unsigned long long> count_{1};
};

}  // namespace multimap
