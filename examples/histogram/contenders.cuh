// Each kernel as a named body to measure. All of them zero the counts inside the timed work.
#pragma once

#include <algorithm>
#include <climits>
#include <cstddef>

#include <gpubench/gpubench.cuh>

#include "kernels.cuh"
#include "reference.hpp"

namespace hist {

namespace gb = gpubench;

struct launch_shape {
  unsigned threads_per_block;
  std::size_t elements_per_thread;

  [[nodiscard]] unsigned blocks(std::size_t elements) const {
    const std::size_t wanted = elements / threads_per_block / elements_per_thread;
    return static_cast<unsigned>(std::clamp<std::size_t>(wanted, 1, INT_MAX));
  }
};

inline std::size_t max_shared_bytes() {
  int device = 0;
  int bytes = 0;
  gb::check(cudaGetDevice(&device));
  gb::check(cudaDeviceGetAttribute(&bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, device));
  return static_cast<std::size_t>(bytes);
}

/// A kernel gets more than 48 KiB only by asking.
template <class Problem>
void allow_shared_bytes(void (*kernel)(Problem), std::size_t bytes) {
  gb::check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                 static_cast<int>(bytes)));
}

template <class Problem>
auto launcher(void (*kernel)(Problem), const Problem& p, unsigned blocks, unsigned threads,
              std::size_t shared_bytes) {
  return [=](cudaStream_t stream) {
    gb::check(cudaMemsetAsync(p.counts, 0, p.bins * sizeof(*p.counts), stream));
    kernel<<<blocks, threads, shared_bytes, stream>>>(p);
  };
}

template <class Element, class Counter>
gb::contender basic(const problem<Element, Counter>& p, launch_shape shape) {
  const auto kernel = basic_kernel<Element, Counter>;
  return {"basic", launcher(kernel, p, shape.blocks(p.size), shape.threads_per_block, 0)};
}

/// The counts must fit in `max_shared_bytes()`.
template <class Element, class Counter>
gb::contender shared(const problem<Element, Counter>& p, launch_shape shape) {
  const auto kernel = shared_kernel<Element, Counter>;
  const std::size_t bytes = p.bins * sizeof(Counter);
  allow_shared_bytes(kernel, bytes);
  return {"shared", launcher(kernel, p, shape.blocks(p.size), shape.threads_per_block, bytes)};
}

template <class Element, class Counter>
gb::contender vectorized(const problem<Element, Counter>& p) {
  const bool fits = p.bins * sizeof(unsigned) <= max_shared_bytes();
  const std::size_t bytes = fits ? p.bins * sizeof(unsigned) : 0;
  const auto kernel =
      fits ? vectorized_kernel<true, Element, Counter> : vectorized_kernel<false, Element, Counter>;
  allow_shared_bytes(kernel, bytes);
  int blocks = 0;
  int threads = 0;
  gb::check(cudaOccupancyMaxPotentialBlockSize(&blocks, &threads, kernel, bytes));
  return {"vectorized", launcher(kernel, p, static_cast<unsigned>(blocks),
                                 static_cast<unsigned>(threads), bytes)};
}

}  // namespace hist
