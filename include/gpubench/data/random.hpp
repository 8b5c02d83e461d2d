// Random bits as a pure function of a seed and an index.
#pragma once

#include <cstdint>
#include <string_view>

#include <gpubench/data/arithmetic.hpp>

namespace gpubench {
namespace detail {

inline constexpr std::uint64_t golden_gamma = 0x9e3779b97f4a7c15;

/// SplitMix64's output function: a bijection in which every input bit moves every output bit.
GPUBENCH_HOST_DEVICE constexpr std::uint64_t mix(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111eb;
  return x ^ (x >> 31U);
}

/// SplitMix64, read at any position.
struct random_words {
  std::uint64_t start;

  GPUBENCH_HOST_DEVICE constexpr std::uint64_t operator()(std::uint64_t index) const {
    return mix(start + (index + 1) * golden_gamma);
  }
};

}  // namespace detail

/// 64 random bits, for specs of your own.
GPUBENCH_HOST_DEVICE constexpr std::uint64_t random_bits(std::uint64_t seed, std::uint64_t index) {
  return detail::random_words{detail::mix(seed)}(index);
}

/// A seed whose data is independent of `seed`'s own, and of that for any other `purpose`.
constexpr std::uint64_t derive_seed(std::uint64_t seed, std::string_view purpose) {
  seed = random_bits(~seed, purpose.size());
  for (const char letter : purpose) seed = random_bits(seed, static_cast<unsigned char>(letter));
  return seed;
}

}  // namespace gpubench
