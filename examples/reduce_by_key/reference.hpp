// The serial reference, and the check that every implementation must pass.
#pragma once

#include "problem.hpp"

namespace rbk {

template <class Key, class Value, class Offset>
GPUBENCH_HOST_DEVICE void reduce_serially(const problem<Key, Value, Offset>& p) {
  Offset runs = 0;
  for (Offset i = 0; i < p.size; ++runs) {
    const Key key = p.keys[i];
    Value sum = p.values[i];
    for (++i; i < p.size && p.keys[i] == key; ++i) sum = static_cast<Value>(sum + p.values[i]);
    p.run_keys[runs] = key;
    p.run_sums[runs] = sum;
  }
  *p.run_count = runs;
}

/// Whether one run's outputs are right. The generator says where the runs start, so each can be
/// checked alone, and by other means than those under test.
template <class Key, class Value, class Offset>
GPUBENCH_HOST_DEVICE bool run_is_right(const problem<Key, Value, Offset>& p, const Offset* starts,
                                       Offset run) {
  Value sum{};
  for (Offset i = starts[run]; i < starts[run + 1]; ++i) {
    sum = static_cast<Value>(sum + p.values[i]);
  }
  return p.run_keys[run] == p.keys[starts[run]] && p.run_sums[run] == sum;
}

}  // namespace rbk
