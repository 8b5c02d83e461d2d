// Measures and verifies a run-length encoder on the host.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include <gpubench/generate.hpp>
#include <gpubench/gpubench.hpp>
#include <gpubench/verify.hpp>

#include "reference.hpp"

namespace rle {

namespace gb = gpubench;

inline void measure_host(gb::state& s, std::size_t bytes, std::int64_t max_length,
                         void (*encode)(const problem<int>&)) {
  const std::size_t n = bytes / sizeof(int);
  if (n == 0 || n > std::numeric_limits<int>::max()) s.skip("needs 1 to 2^31 - 1 keys");

  const gb::segments lengths{.min = 1, .max = max_length};
  const auto keys = gb::generate_host<int>(n, lengths, s.seed());
  const auto starts = gb::generate_offsets_host<int>(n, lengths, s.seed());

  std::vector<int> run_keys(n);
  std::vector<std::uint32_t> run_lengths(n);
  int run_count = 0;
  const problem<int> p{keys.data(), static_cast<int>(n), run_keys.data(), run_lengths.data(),
                       &run_count};

  const std::size_t runs = starts.size() - 1;
  const auto right_keys = gb::generate_host<int>(runs, one_of_each_key, s.seed());
  const auto right_lengths = gb::generate_host<int>(runs, length_of_run{starts.data()}, s.seed());
  const auto verify = [&] {
    return gb::all_equal(std::span(p.run_count, 1), {static_cast<int>(runs)}) &&
           gb::all_equal(std::span(p.run_keys, runs), right_keys) &&
           gb::all_equal(std::span(p.run_lengths, runs), right_lengths);
  };

  s.measure_host([&] { encode(p); },
                 {.outputs = {run_keys, run_lengths, {&run_count, 1}}, .verify = verify})
      .items(n)
      .bytes(n * sizeof(int));
}

}  // namespace rle
