// The problem, its serial reference, and the check that every encoder must pass.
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

/// Whether one run's outputs are right. The generator says where the runs start, so each can be
/// checked alone, and by other means than those under test.
template <class Key>
GPUBENCH_HOST_DEVICE bool run_is_right(const problem<Key>& p, const int* starts, int run) {
  return p.run_keys[run] == p.keys[starts[run]] &&
         p.run_lengths[run] == static_cast<std::uint32_t>(starts[run + 1] - starts[run]);
}

}  // namespace rle
