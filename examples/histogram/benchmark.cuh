// Measures and verifies histograms on the GPU.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <gpubench/generate.cuh>
#include <gpubench/gpubench.cuh>
#include <gpubench/verify.cuh>

#include "reference.hpp"

namespace hist {

namespace gb = gpubench;

/// The reference. It shares no loop and no launch with the kernels under test.
template <class Element, class Counter>
__global__ void count_one_each(const Element* elements, std::size_t size, Counter* counts,
                               unsigned bins) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < size) atomicAdd(&counts[elements[i] % bins], Counter{1});
}

/// `choose` turns the problem into a list of contenders. Each gets a row, and is compared with
/// the first.
template <class Element, class Counter, class Choose>
void measure(gb::state& s, std::size_t size, unsigned bins, const Choose& choose) {
  if (bins == 0 || bins > max_bins) s.fail("Bins must be from 1 to " + std::to_string(max_bins));
  const auto elements = gb::generate<Element>(size, gb::uniform{}, s.seed());
  gb::buffer<Counter> counts(bins);

  gb::buffer<Counter> expected(bins);
  expected.zero(s.stream());
  const auto blocks = static_cast<unsigned>(size / 256 + 1);
  count_one_each<<<blocks, 256, 0, s.stream()>>>(elements.data(), size, expected.data(), bins);

  const std::vector<gb::contender> contenders =
      choose(problem<Element, Counter>{elements.data(), size, counts.data(), bins});
  const auto verify = [&] { return gb::all_equal(counts, expected); };
  s.compare(contenders, {.outputs = {counts}, .verify = verify})
      .items(size)
      .reads(elements)
      .writes(counts);
}

}  // namespace hist
