// Measures and verifies a reduction by key on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include <gpubench/generate.hpp>
#include <gpubench/gpubench.hpp>

#include "problem.hpp"
#include "reference.hpp"

namespace rbk {

namespace gb = gpubench;

using host_problem = problem<int, int, int>;

inline void measure_host(gb::state& s, int n, std::int64_t max_length,
                         void (*reduce)(const host_problem&)) {
  const gb::segments lengths{.min = 1, .max = max_length};
  const auto keys = gb::generate_host<int>(n, lengths, s.seed());
  const auto values = gb::generate_host<int>(n, small_odd_numbers<int>{}, s.seed());
  const auto starts = gb::generate_offsets_host<int>(n, lengths, s.seed());
  const std::size_t runs = starts.size() - 1;

  std::vector<int> run_keys(keys.size());
  std::vector<int> run_sums(keys.size());
  int run_count = 0;
  const host_problem p{keys.data(), values.data(), n, run_keys.data(), run_sums.data(), &run_count};

  const auto verify = [&] {
    if (run_count != static_cast<int>(runs)) return false;
    for (int run = 0; run < run_count; ++run) {
      if (!run_is_right(p, starts.data(), run)) return false;
    }
    return true;
  };

  s.measure_host([&] { reduce(p); },
                 {.outputs = {run_keys, run_sums, {&run_count, 1}}, .verify = verify})
      .items(n)
      .reads(keys)
      .reads(values)
      .writes(gb::bytes_of<int>(2 * runs + 1));
}

}  // namespace rbk
