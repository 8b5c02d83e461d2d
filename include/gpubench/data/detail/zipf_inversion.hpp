// Zipf's law by inverting its distribution: one random word for a key, and no second try.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include <gpubench/data/arithmetic.hpp>
#include <gpubench/data/detail/exact_math.hpp>

namespace gpubench::detail {

/// The first keys have a table. A later key k takes the area under x^-s from k - 1/2 to k + 1/2,
/// which is too large by s (s + 1) / 24 k^2 of itself, and has an inverse in closed form.
class zipf_inversion {
  static constexpr std::uint32_t head_keys = 16;
  static constexpr double tail_start = head_keys + 0.5;

 public:
  /// Above this, a double cannot tell neighbouring keys apart well enough.
  static constexpr std::uint64_t most_keys = std::uint64_t{1} << 40U;

  zipf_inversion() = default;

  zipf_inversion(std::uint64_t distinct, double exponent) : distinct_(distinct) {
    using exact::exp2, exact::fused, exact::log2, exact::product, exact::quotient, exact::sum;
    // Along the tail, (x / tail_start)^power is linear in the area, or for no power log2 of it is.
    const double power = fused(exponent, -1, 1);
    const bool logarithmic = std::abs(power) < 0x1p-16;
    const double first = logarithmic ? 0 : 1;
    double area = 0;
    if (distinct > head_keys) {
      const double octaves = log2(quotient(sum(static_cast<double>(distinct), 0.5), tail_start));
      last_ = logarithmic ? octaves : exp2(larger(product(octaves, power), -500.0));
      root_ = logarithmic ? 0 : quotient(1, power);
      area = product(product(sum(last_, -first), logarithmic ? exact::ln2 : root_),
                     exp2(product(log2(tail_start), power)));
    }
    double above[head_keys];
    for (std::uint32_t key = head_keys; key > 0; --key) {
      above[key - 1] = area;
      if (key <= distinct) area = sum(area, exp2(product(log2<double>(key), -exponent)));
    }
    for (std::uint32_t i = 0; i < head_keys; ++i) {
      const double share = product(quotient(above[i], area), 0x1p32);
      above_[i] = static_cast<std::uint32_t>(smaller<double>(share, UINT32_MAX));
    }
    const double tail_words = product<double>(above_[head_keys - 1], 0x1p32);
    if (tail_words > 0) slope_ = quotient(sum(first, -last_), tail_words);
  }

  /// Turns random words into keys. It works on several in step, which then share each constant.
  template <std::size_t Count>
  GPUBENCH_HOST_DEVICE void operator()(std::uint64_t (&words)[Count]) const {
    double octaves[Count];
    for (std::size_t i = 0; i < Count; ++i) {
      octaves[i] = exact::fused(static_cast<double>(words[i]), slope_, last_);
    }
    if (root_ != 0) {
      for (double& each : octaves) each = exact::product(exact::log2(each), root_);
    }
    for (std::size_t i = 0; i < Count; ++i) {
      const double rounded = exact::fused(exact::exp2(octaves[i]), tail_start, 0x1p52);
      const std::uint64_t tail_key = bits_as<std::uint64_t>(rounded) % (2 * most_keys);
      const auto share = static_cast<std::uint32_t>(words[i] >> 32U);
      const std::uint32_t head_key = 1 + count_above(share, above_);
      // No branch, as a warp would take both sides.
      const std::uint64_t cap = share < above_[head_keys - 1] ? distinct_ : 0;
      words[i] = larger<std::uint64_t>(head_key, smaller(tail_key, cap));
    }
  }

 private:
  /// How many of the falling `limits` exceed `share`, the last aside. This binary search selects
  /// where others index, because a GPU reads a parameter for one index at a time.
  template <std::uint32_t Count>
  GPUBENCH_HOST_DEVICE static std::uint32_t count_above(std::uint32_t share,
                                                        const std::uint32_t (&limits)[Count]) {
    if constexpr (Count == 1) {
      return 0;
    } else {
      const bool later = share < limits[Count / 2 - 1];
      std::uint32_t rest[Count / 2];
      for (std::uint32_t i = 0; i < Count / 2; ++i) {
        const std::uint32_t early = limits[i];
        const std::uint32_t late = limits[Count / 2 + i];
        rest[i] = later ? late : early;
      }
      return (later ? Count / 2 : 0) + count_above(share, rest);
    }
  }

  std::uint32_t above_[head_keys]{};  ///< The share of the keys above i + 1, in 2^32.
  std::uint64_t distinct_ = 0;
  double last_ = 0;   ///< The linear quantity at the last key.
  double slope_ = 0;  ///< Its change from one random word to the next.
  double root_ = 0;   ///< 1 / power, or 0 if it is the logarithm.
};

}  // namespace gpubench::detail
