// The arguments of a histogram, and its serial reference.
#pragma once

#include <algorithm>
#include <cstddef>
#include <type_traits>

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

}  // namespace hist
