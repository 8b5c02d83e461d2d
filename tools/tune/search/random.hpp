// Random choices that a seed fixes on every platform, as <random>'s distributions do not.
#pragma once

#include <cmath>
#include <cstdint>
#include <numbers>

#include <gpubench/data/random.hpp>

namespace gpubench::detail::tools::tuning {

class random_source {
 public:
  explicit random_source(std::uint64_t seed) : seed_(seed) {}

  std::uint64_t below(std::uint64_t count) { return multiply_high(bits(), count); }

  /// In [0, 1).
  double uniform() { return static_cast<double>(bits() >> 11U) * 0x1p-53; }

  double normal() {
    const double radius = std::sqrt(-2 * std::log(1 - uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::uint64_t bits() { return random_bits(seed_, drawn_++); }

  std::uint64_t seed_;
  std::uint64_t drawn_ = 0;
};

}  // namespace gpubench::detail::tools::tuning
