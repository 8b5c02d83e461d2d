// The serial reference, and the outputs that every implementation must give.
#pragma once

#include <cstdint>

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

/// Specs for the right outputs. The generator numbers the runs and says where they start, so each
/// is known alone, and by other means than those under test.
inline constexpr gpubench::segments one_of_each_key{1, 1};

template <class Value, class Offset>
struct sum_of_run {
  const Value* values;
  const Offset* starts;

  GPUBENCH_HOST_DEVICE Value operator()(std::uint64_t /*seed*/, std::uint64_t run) const {
    Value sum{};
    for (Offset i = starts[run]; i < starts[run + 1]; ++i)
      sum = static_cast<Value>(sum + values[i]);
    return sum;
  }
};

}  // namespace rbk
