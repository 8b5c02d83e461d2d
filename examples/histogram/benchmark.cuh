// Measures and verifies histograms on the GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include <gpubench/generate.cuh>
#include <gpubench/gpubench.cuh>

#include "kernels.cuh"
#include "reference.hpp"

namespace hist {

namespace gb = gpubench;

template <class Element>
__global__ void add_weights(const Element* elements, std::size_t size, unsigned bins,
                            unsigned long long* total) {
  std::uint64_t sum = 0;
  for (std::size_t i = thread_index(); i < size; i += thread_count()) {
    sum += weight(elements[i] % bins);
  }
  atomicAdd(total, sum);
}

/// `choose` turns the problem into a list of contenders. Each gets a row, and is compared with
/// the first.
template <class Element, class Counter, class Choose>
void measure(gb::state& s, std::size_t size, unsigned bins, const Choose& choose) {
  if (bins == 0 || bins > max_bins) s.fail("Bins must be from 1 to " + std::to_string(max_bins));
  const auto elements = gb::generate<Element>(size, gb::uniform{}, s.seed());
  gb::buffer<Counter> counts(bins);

  gb::buffer<unsigned long long> total(1);
  total.zero(s.stream());
  add_weights<<<512, 256, 0, s.stream()>>>(elements.data(), size, bins, total.data());
  const std::uint64_t expected = total.to_host()[0];

  const std::vector<gb::contender> contenders =
      choose(problem<Element, Counter>{elements.data(), size, counts.data(), bins});
  const auto verify = [&] { return weighted_sum(counts.to_host()) == expected; };
  s.compare(contenders, {.outputs = {counts}, .verify = verify})
      .items(size)
      .reads(elements)
      .writes(counts);
}

}  // namespace hist
