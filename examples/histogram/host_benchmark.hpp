// Measures and verifies a histogram on the host.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include <gpubench/generate.hpp>
#include <gpubench/gpubench.hpp>
#include <gpubench/verify.hpp>

#include "reference.hpp"

namespace hist {

namespace gb = gpubench;

template <class Element, class Counter>
void measure_host(gb::state& s, std::size_t size, unsigned bins,
                  void (*count)(const problem<Element, Counter>&)) {
  if (bins == 0 || bins > max_bins) s.fail("Bins must be from 1 to " + std::to_string(max_bins));
  const auto elements = gb::generate_host<Element>(size, gb::uniform{}, s.seed());
  std::vector<Counter> counts(bins);

  std::vector<Counter> expected(bins);
  for (const Element x : elements) ++expected[x % bins];

  const problem<Element, Counter> p{elements.data(), size, counts.data(), bins};
  const auto verify = [&] { return gb::all_equal(counts, expected); };
  s.measure_host("host", [&] { count(p); }, {.outputs = {counts}, .verify = verify})
      .items(size)
      .reads(elements)
      .writes(counts);
}

}  // namespace hist
