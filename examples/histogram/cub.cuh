// CUB's histogram as a named body to measure.
#pragma once

#include <cstddef>
#include <cstdint>

#include <cub/device/device_histogram.cuh>
#include <thrust/iterator/transform_iterator.h>

#include <gpubench/cuda/scratch.hpp>
#include <gpubench/gpubench.cuh>

#include "reference.hpp"

namespace hist {

namespace gb = gpubench;

template <class Element>
struct to_bin {
  unsigned bins;

  __host__ __device__ int operator()(Element x) const { return static_cast<int>(x % bins); }
};

/// CUB's bins are ranges of values, so it is given the remainders, and ranges of width 1.
template <class Element, class Counter>
gb::contender cub_even(const problem<Element, Counter>& p) {
  const auto count = [p](void* scratch, std::size_t& scratch_bytes, cudaStream_t stream) {
    const auto remainders = thrust::make_transform_iterator(p.elements, to_bin<Element>{p.bins});
    const auto bins = static_cast<int>(p.bins);
    return cub::DeviceHistogram::HistogramEven(scratch, scratch_bytes, remainders, p.counts,
                                               bins + 1, 0, bins, static_cast<std::int64_t>(p.size),
                                               stream);
  };
  return {"cub", gb::scratch().bind(count)};
}

}  // namespace hist
