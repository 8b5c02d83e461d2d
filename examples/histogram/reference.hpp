// What a histogram is, and how to tell that one is right.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <vector>

#include <gpubench/generate.hpp>

namespace hist {

inline constexpr unsigned max_bins = 1U << 28U;

/// The unsigned type of 4 or 8 bytes that CUDA's atomics take.
template <int Bytes>
using word = std::conditional_t<Bytes == 4, unsigned, unsigned long long>;

template <class Element, class Counter>
struct problem {
  const Element* elements;
  std::size_t size;
  Counter* counts;
  unsigned bins;
};

template <class Element, class Counter>
void count_serially(const problem<Element, Counter>& p) {
  std::fill_n(p.counts, p.bins, Counter{0});
  for (std::size_t i = 0; i < p.size; ++i) ++p.counts[p.elements[i] % p.bins];
}

/// Each bin has a scrambled, odd weight. The weighted counts of a right histogram add up to the
/// weights of its elements' bins, which takes one pass over them and no second histogram.
GPUBENCH_HOST_DEVICE inline std::uint64_t weight(std::uint64_t bin) {
  std::uint64_t bits = (bin + 1) * 0x9E3779B97F4A7C15;
  bits = (bits ^ (bits >> 32U)) * 0xD6E8FEB86659FD93;
  return (bits ^ (bits >> 32U)) | 1U;
}

template <class Counter>
std::uint64_t weighted_sum(const std::vector<Counter>& counts) {
  std::uint64_t sum = 0;
  for (std::size_t bin = 0; bin < counts.size(); ++bin) sum += counts[bin] * weight(bin);
  return sum;
}

}  // namespace hist
