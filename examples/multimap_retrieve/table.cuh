// The layout of an open-addressing hash table, and the order in which a key visits it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "reference.hpp"

namespace multimap {

/// The least that the GPU's memory delivers, and what each thread of a group loads in one step.
template <class T>
struct alignas(32) sector {
  static constexpr unsigned size = 32 / sizeof(pair<T>);
  pair<T> slots[size];
};

/// A bucket has a sector for each thread of a group, and fills from the front. A key's pairs lie
/// in the buckets that it visits, up to and including the first that is not full.
template <class T>
struct table {
  sector<T>* sectors;
  std::size_t buckets;  ///< A prime, so that any step visits them all.
};

/// Austin Appleby's MurmurHash3_x86_32 of the key's bytes.
template <class T>
__host__ __device__ std::uint32_t murmur3(T key, std::uint32_t seed) {
  const auto rotate = [](std::uint32_t x, unsigned by) { return (x << by) | (x >> (32 - by)); };
  std::uint32_t hash = seed;
  for (unsigned shift = 0; shift < 8 * sizeof(T); shift += 32) {
    const auto block = static_cast<std::uint32_t>(key >> shift);
    hash ^= rotate(block * 0xCC9E2D51, 15) * 0x1B873593;
    hash = rotate(hash, 13) * 5 + 0xE6546B64;
  }
  hash ^= std::uint32_t{sizeof(T)};
  hash = (hash ^ (hash >> 16U)) * 0x85EBCA6B;
  hash = (hash ^ (hash >> 13U)) * 0xC2B2AE35;
  return hash ^ (hash >> 16U);
}

/// Double hashing. The hashes are scaled into range, which is much cheaper than a remainder.
class probe_sequence {
 public:
  template <class T>
  __device__ probe_sequence(T key, std::size_t buckets)
      : bucket_((murmur3(key, 0) * buckets) >> 32U),
        step_(1 + ((murmur3(key, 1) * (buckets - 1)) >> 32U)),
        buckets_(buckets) {}

  [[nodiscard]] __device__ std::size_t bucket() const { return bucket_; }

  __device__ void advance() {
    bucket_ += step_;
    if (bucket_ >= buckets_) bucket_ -= buckets_;
  }

 private:
  std::size_t bucket_;
  std::size_t step_;
  std::size_t buckets_;
};

}  // namespace multimap
