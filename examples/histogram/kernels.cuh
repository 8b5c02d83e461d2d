// Three kernels that add each element to the count of bin `element % bins`.
#pragma once

#include <cstddef>
#include <cstdint>

#include "reference.hpp"

namespace hist {

inline __device__ std::size_t thread_index() {
  return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}
inline __device__ std::size_t thread_count() { return std::size_t{gridDim.x} * blockDim.x; }

/// A block's own counts, in dynamic shared memory. Every thread of the block calls each member.
template <class Count>
struct block_histogram {
  __device__ explicit block_histogram(unsigned bin_count) : bins(bin_count) {
    extern __shared__ std::uint64_t shared_memory[];
    counts = reinterpret_cast<Count*>(shared_memory);
    for (unsigned bin = threadIdx.x; bin < bins; bin += blockDim.x) counts[bin] = 0;
    __syncthreads();
  }

  template <class Counter>
  __device__ void add_to(Counter* totals) const {
    __syncthreads();
    for (unsigned bin = threadIdx.x; bin < bins; bin += blockDim.x) {
      if (counts[bin] != 0) atomicAdd(&totals[bin], Counter{counts[bin]});
    }
  }

  Count* counts;
  unsigned bins;
};

template <class Element, class Counter>
__global__ void basic_kernel(problem<Element, Counter> p) {
  for (std::size_t i = thread_index(); i < p.size; i += thread_count()) {
    atomicAdd(&p.counts[p.elements[i] % p.bins], Counter{1});
  }
}

template <class Element, class Counter>
__global__ void shared_kernel(problem<Element, Counter> p) {
  const block_histogram<Counter> block(p.bins);
  for (std::size_t i = thread_index(); i < p.size; i += thread_count()) {
    atomicAdd(&block.counts[p.elements[i] % p.bins], Counter{1});
  }
  block.add_to(p.counts);
}

/// `x % bins` by a multiplication, as a GPU has no divider. The quotient is at most 1 too small.
template <class Element>
class bin_finder {
 public:
  __device__ explicit bin_finder(Element bins) : bins_(bins), reciprocal_(~Element{0} / bins) {}

  __device__ unsigned operator()(Element x) const {
    const auto rest = static_cast<unsigned>(x - high_product(x, reciprocal_) * bins_);
    return min(rest, rest - static_cast<unsigned>(bins_));  // Too much taken off wraps around.
  }

 private:
  static __device__ word<4> high_product(word<4> a, word<4> b) { return __umulhi(a, b); }
  static __device__ word<8> high_product(word<8> a, word<8> b) { return __umul64hi(a, b); }

  Element bins_;
  Element reciprocal_;
};

/// Loads 16 bytes at a time, but for the few elements outside the first and last such boundary.
template <class Element, class Count>
__device__ void count_vectors(const Element* elements, std::size_t size, Count* counts,
                              unsigned bins) {
  constexpr std::size_t width = 16 / sizeof(Element);
  struct alignas(16) vector {
    Element items[width];
  };
  const bin_finder<Element> bin_of(bins);
  const auto count = [&](Element x) { atomicAdd(&counts[bin_of(x)], Count{1}); };

  const std::size_t gap_bytes = -reinterpret_cast<std::uintptr_t>(elements) % 16;
  const std::size_t head = min(size, gap_bytes / sizeof(Element));
  const std::size_t vectors = (size - head) / width;
  const std::size_t tail = head + vectors * width;

  const auto* aligned = reinterpret_cast<const vector*>(elements + head);
  for (std::size_t i = thread_index(); i < vectors; i += thread_count()) {
    const vector loaded = aligned[i];
    for (const Element x : loaded.items) count(x);
  }
  if (thread_index() < head) count(elements[thread_index()]);
  if (thread_index() < size - tail) count(elements[tail + thread_index()]);
}

/// Runs on just enough blocks to fill the GPU, so that merging their counts costs next to nothing.
/// A block's share is far below 2^32 elements, so it counts with the faster 32-bit atomics.
template <bool InSharedMemory, class Element, class Counter>
__global__ void vectorized_kernel(problem<Element, Counter> p) {
  if constexpr (InSharedMemory) {
    const block_histogram<unsigned> block(p.bins);
    count_vectors(p.elements, p.size, block.counts, p.bins);
    block.add_to(p.counts);
  } else {
    count_vectors(p.elements, p.size, p.counts, p.bins);
  }
}

}  // namespace hist
