// The element types that can be generated, and exact ways to make their values.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include <gpubench/core/error.hpp>
#include <gpubench/data/arithmetic.hpp>

// Declared only, so that a file pays for CUDA's headers of these types only if it uses them.
struct __half;         // NOLINT(*-reserved-identifier, *-identifier-naming)
struct __nv_bfloat16;  // NOLINT(*-reserved-identifier, *-identifier-naming)

namespace gpubench {

/// Specialise it, with `using type = float` or the like, for a trivially copyable type that
/// consists of numbers of one type: a complex number, a point, an enumeration.
template <class T>
struct component_of {
  using type = T;
};

namespace detail {

template <class T>
concept integer_element =
    std::is_integral_v<T> || std::is_same_v<T, int128> || std::is_same_v<T, uint128>;

/// `digits` bits of precision, and normal values from 2^(2 - max_exponent) to under 2^max_exponent.
struct real_format {
  int digits = 0;
  int max_exponent = 0;
};

template <class T>
inline constexpr real_format format_of{};
template <>
inline constexpr real_format format_of<__half>{11, 16};
template <>
inline constexpr real_format format_of<__nv_bfloat16>{8, 128};
template <>
inline constexpr real_format format_of<float>{24, 128};
template <>
inline constexpr real_format format_of<double>{53, 1024};

template <class T>
inline constexpr int digits_of = format_of<T>.digits;

template <class T>
concept real_element = (digits_of<T> > 0);

template <class T>
concept scalar_element = integer_element<T> || real_element<T>;

/// The unsigned integer of `T`'s size.
template <class T>
using bits_of = std::conditional_t<
    sizeof(T) <= 2, std::conditional_t<sizeof(T) == 1, std::uint8_t, std::uint16_t>,
    std::conditional_t<sizeof(T) == 4, std::uint32_t,
                       std::conditional_t<sizeof(T) == 8, std::uint64_t, uint128>>>;

/// The limit up to which `T` holds every whole number.
template <scalar_element T>
constexpr uint128 largest_whole() {
  if constexpr (std::is_same_v<T, bool>) {
    return 1;
  } else if constexpr (real_element<T>) {
    return uint128{1} << digits_of<T>;
  } else {
    constexpr bool has_sign = std::is_signed_v<T> || std::is_same_v<T, int128>;
    return ~uint128{0} >> (128 - 8 * sizeof(T) + (has_sign ? 1 : 0));
  }
}

/// Turns a whole number into a `T`; for a floating type, into that many steps of 2^`exponent`.
///
/// The only floating-point operations are a conversion and a product with a power of two. Both are
/// exact and neither meets a subnormal, so no compiler flag can change the result.
template <scalar_element T>
class element_encoder {
  using real = std::conditional_t<std::is_same_v<T, double>, double, float>;

 public:
  // Scaled by 2^-112, a float has a half's exponent field.
  explicit element_encoder(int exponent = 0)
      : step_(std::ldexp(real{1}, exponent - (std::is_same_v<T, __half> ? 112 : 0))) {}

  GPUBENCH_HOST_DEVICE T operator()(bits_of<T> bits) const {
    if constexpr (integer_element<T>) {
      return __builtin_bit_cast(T, bits);
    } else {
      const real value =
          static_cast<real>(static_cast<std::make_signed_t<bits_of<T>>>(bits)) * step_;
      if constexpr (sizeof(T) == sizeof(real)) {
        return value;
      } else {
        auto word = __builtin_bit_cast(std::uint32_t, value);
        if constexpr (std::is_same_v<T, __half>) word = (word << 3U) | (word & 0x80000000U);
        const auto upper = static_cast<std::uint16_t>(word >> 16U);
        return __builtin_bit_cast(T, upper);
      }
    }
  }

 private:
  real step_;
};

/// The elements of one 16-byte store.
template <class T>
struct chunk {
  static constexpr std::size_t size = 16 / sizeof(T);
  T items[size];
};

/// Refuses a type too narrow for the keys 1 to `largest`.
template <scalar_element T>
void require_keys_fit(std::string_view spec, std::uint64_t largest) {
  if (largest <= largest_whole<T>()) return;
  throw error(std::string(spec) + " needs the keys 1 to " + std::to_string(largest) +
              ", but the key type holds them only up to " +
              std::to_string(static_cast<std::uint64_t>(largest_whole<T>())));
}

}  // namespace detail
}  // namespace gpubench
