// What an outer retrieve is, and how to tell that one is right.
#pragma once

#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include <gpubench/generate.hpp>
#include <gpubench/gpubench.hpp>

namespace multimap {

namespace gb = gpubench;

/// The key of an empty slot, and the value that a miss returns.
inline constexpr int sentinel = -1;

template <class T>
struct alignas(2 * sizeof(T)) pair {
  T key;
  T value;
};

/// Writes each key's pairs, or one with the sentinel if it has none. Returns how many it wrote.
inline std::size_t retrieve_serially(const std::unordered_multimap<int, int>& map,
                                     const std::vector<int>& keys, pair<int>* out) {
  std::size_t size = 0;
  for (const int key : keys) {
    auto [match, end] = map.equal_range(key);
    if (match == end) out[size++] = {key, sentinel};
    for (; match != end; ++match) out[size++] = {key, match->second};
  }
  return size;
}

/// The map holds the keys 1 to `distinct`, each `multiplicity` times and with itself as its value.
struct workload {
  workload(const gb::state& s, int num_inputs, int times, double match_rate) : multiplicity(times) {
    if (times < 1 || times > num_inputs) s.fail("Multiplicity must be from 1 to NumInputs");
    distinct = num_inputs / times;
    size = static_cast<std::size_t>(distinct * times);
    inserted = {.times = times};
    probes = {.distinct = distinct, .match_rate = match_rate};
  }

  std::int64_t multiplicity;
  std::int64_t distinct;
  std::size_t size;  ///< Of the pairs and of the probes.
  gb::multiplicity inserted;
  gb::probe_keys probes;
};

/// Pairs come out in any order, so outputs are compared by their number and the sum of their
/// hashes.
struct digest {
  template <class T>
  GPUBENCH_HOST_DEVICE void add(pair<T> item, std::int64_t times = 1) {
    const auto scramble = [](std::uint64_t bits) {
      bits = (bits ^ (bits >> 32U)) * 0xD6E8FEB86659FD93;
      return bits ^ (bits >> 32U);
    };
    const auto key = static_cast<std::uint64_t>(item.key);
    const auto value = static_cast<std::uint64_t>(item.value);
    pairs += static_cast<std::uint64_t>(times);
    hashes += static_cast<std::uint64_t>(times) * scramble(scramble(key) + value);
  }

  /// Adds what retrieving `key` must give, without asking any map.
  template <class T>
  GPUBENCH_HOST_DEVICE void add_answer(T key, const workload& work) {
    const bool present = key <= work.distinct;
    add(pair<T>{key, present ? key : sentinel}, present ? work.multiplicity : 1);
  }

  bool operator==(const digest&) const = default;

  unsigned long long pairs = 0;
  unsigned long long hashes = 0;
};

}  // namespace multimap
