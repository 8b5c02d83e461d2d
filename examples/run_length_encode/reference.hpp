// The problem, its serial reference, and the outputs that every encoder must give.
#pragma once

#include <cstdint>

#include <gpubench/generate.hpp>

namespace rle {

/// Each run of equal keys becomes one key and the run's length.
template <class Key>
struct problem {
  const Key* keys;
  int size;
  Key* run_keys;
  std::uint32_t* run_lengths;
  int* run_count;
};

template <class Key>
GPUBENCH_HOST_DEVICE void encode_serially(const problem<Key>& p) {
  int runs = 0;
  for (int end = 0; end < p.size; ++runs) {
    const int start = end++;
    while (end < p.size && p.keys[end] == p.keys[start]) ++end;
    p.run_keys[runs] = p.keys[start];
    p.run_lengths[runs] = static_cast<std::uint32_t>(end - start);
  }
  *p.run_count = runs;
}

/// Specs for the right outputs. The generator numbers the runs and says where they start, so each
/// is known alone, and by other means than those under test.
inline constexpr gpubench::segments one_of_each_key{1, 1};

struct length_of_run {
  const int* starts;

  GPUBENCH_HOST_DEVICE int operator()(std::uint64_t /*seed*/, std::uint64_t run) const {
    return starts[run + 1] - starts[run];
  }
};

}  // namespace rle
