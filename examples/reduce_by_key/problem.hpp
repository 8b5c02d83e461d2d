// What a reduction by key reads and writes, and the values that it is given.
#pragma once

#include <cstdint>

#include <gpubench/generate.hpp>

namespace rbk {

/// Each run of equal keys becomes one key and the sum of the run's values.
template <class Key, class Value, class Offset>
struct problem {
  const Key* keys;
  const Value* values;
  Offset size;
  Key* run_keys;
  Value* run_sums;
  Offset* run_count;
};

/// A spec for random odd numbers from -15 to 15. Their sums are exact in every type and in any
/// order, so verification needs no tolerance, and a value that is dropped always shows.
template <class Value>
struct small_odd_numbers {
  GPUBENCH_HOST_DEVICE Value operator()(std::uint64_t seed, std::uint64_t index) const {
    const std::uint64_t bits = gpubench::random_bits(seed, index);
    const int first = static_cast<int>(bits % 16) * 2 - 15;
    if constexpr (requires(Value complex) { complex.imag(); }) {
      const int second = static_cast<int>(bits / 16 % 16) * 2 - 15;
      return {static_cast<float>(first), static_cast<float>(second)};
    } else {
      return static_cast<Value>(first);
    }
  }
};

}  // namespace rbk
