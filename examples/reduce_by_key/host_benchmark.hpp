// Measures and verifies a reduction by key on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <gpubench/generate.hpp>
#include <gpubench/gpubench.hpp>
#include <gpubench/verify.hpp>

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

  const auto right_keys = gb::generate_host<int>(runs, one_of_each_key, s.seed());
  const auto right_sums =
      gb::generate_host<int>(runs, sum_of_run{p.values, starts.data()}, s.seed());
  const auto verify = [&] {
    return gb::all_equal(std::span(p.run_count, 1), {static_cast<int>(runs)}) &&
           gb::all_equal(std::span(p.run_keys, runs), right_keys) &&
           gb::all_equal(std::span(p.run_sums, runs), right_sums);
  };

  s.measure_host([&] { reduce(p); },
                 {.outputs = {run_keys, run_sums, {&run_count, 1}}, .verify = verify})
      .items(n)
      .reads(keys)
      .reads(values)
      .writes(gb::bytes_of<int>(2 * runs + 1));
}

}  // namespace rbk
