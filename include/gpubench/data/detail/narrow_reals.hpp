// Conversions between float and the 16-bit and 8-bit reals, without CUDA's headers for them.
#pragma once

#include <cstdint>
#include <type_traits>

#include <gpubench/data/arithmetic.hpp>
#include <gpubench/data/detail/exact_math.hpp>
#include <gpubench/data/element.hpp>

namespace gpubench::detail {

template <class T>
concept narrow_real = real_element<T> && sizeof(T) < 4;

/// How `T` lies within a float's bits.
template <narrow_real T>
struct float_layout {
  static constexpr std::uint32_t unit = 1U << 23U;
  static constexpr std::uint32_t dropped_bits = 24 - digits_of<T>;
  static constexpr std::uint32_t sign_shift = 32 - 8 * sizeof(T);
  static constexpr std::uint32_t extra_bias = (128 - format_of<T>.max_exponent) * unit;
  static constexpr std::uint32_t least_normal = extra_bias + unit;
  /// A float whose last place is the step between `T`'s subnormals.
  static constexpr std::uint32_t subnormal_rounder = least_normal + dropped_bits * unit;
  static constexpr auto largest = static_cast<float>(format_of<T>.largest);
};

/// The nearest finite `T`, ties to even.
template <narrow_real T>
GPUBENCH_HOST_DEVICE T narrowed(float x) {
  using layout = float_layout<T>;
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  if constexpr (sizeof(T) == 2) {
    std::uint16_t rounded = 0;
    if constexpr (std::is_same_v<T, __half>) {
      asm("cvt.rn.satfinite.f16.f32 %0, %1;" : "=h"(rounded) : "f"(x));
    } else {
      asm("cvt.rn.satfinite.bf16.f32 %0, %1;" : "=h"(rounded) : "f"(x));
    }
    return bits_as<T>(rounded);
  }
#endif
  const auto word = bits_as<std::uint32_t>(x);
  const std::uint32_t size = smaller(word & 0x7FFFFFFFU, bits_as<std::uint32_t>(layout::largest));
  std::uint32_t code = 0;
  if (size >= layout::least_normal) {
    const std::uint32_t odd = (size >> layout::dropped_bits) & 1U;
    code = (size - layout::extra_bias + (1U << (layout::dropped_bits - 1)) - 1 + odd) >>
           layout::dropped_bits;
  } else {
    constexpr std::uint32_t rounder = layout::subnormal_rounder;
    const float sum = exact::sum(bits_as<float>(size), bits_as<float>(rounder));
    code = bits_as<std::uint32_t>(sum) - rounder;
  }
  const auto bits = static_cast<bits_of<T>>(code | ((word & 0x80000000U) >> layout::sign_shift));
  return bits_as<T>(bits);
}

/// The same value, also for a subnormal, an infinity or NaN.
template <narrow_real T>
GPUBENCH_HOST_DEVICE float widened(T x) {
  using layout = float_layout<T>;
#ifdef __CUDA_ARCH__
  if constexpr (std::is_same_v<T, __half>) {
    float wide = 0;
    asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(bits_as<std::uint16_t>(x)));
    return wide;
  }
#endif
  const std::uint32_t word = std::uint32_t{bits_as<bits_of<T>>(x)} << layout::sign_shift;
  if constexpr (layout::extra_bias == 0) {
    return bits_as<float>(word);
  } else {
    const std::uint32_t code = (word & 0x7FFFFFFFU) >> layout::sign_shift;
    std::uint32_t size = (code << layout::dropped_bits) + layout::extra_bias;
    if (size > bits_as<std::uint32_t>(layout::largest)) size |= 0x7F800000U;
    if (size < layout::least_normal) {
      const std::uint32_t step = layout::subnormal_rounder - 23 * layout::unit;
      const float small = static_cast<float>(code) * bits_as<float>(step);
      size = bits_as<std::uint32_t>(small);
    }
    return bits_as<float>(size | (word & 0x80000000U));
  }
}

}  // namespace gpubench::detail
