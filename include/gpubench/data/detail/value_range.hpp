// The bounds that a user gives, as the values of an element type that lie between them.
#pragma once

#include <cmath>
#include <cstdint>
#include <string>

#include <gpubench/core/error.hpp>
#include <gpubench/core/units.hpp>
#include <gpubench/data/arithmetic.hpp>
#include <gpubench/data/element.hpp>

namespace gpubench::detail {

/// Any number without loss, or none.
struct bound {
  constexpr bound() = default;

  template <integer_element N>
  constexpr bound(N n)
      : given(true), whole(true), real(static_cast<double>(n)), bits(static_cast<uint128>(n)) {}

  constexpr bound(double x)
      : given(true),
        whole(x > -0x1p63 && x < 0x1p63 ? static_cast<double>(static_cast<std::int64_t>(x)) == x
                                        : x >= -0x1p127 && x < 0x1p128),
        real(x),
        bits(!whole  ? 0
             : x < 0 ? static_cast<uint128>(static_cast<int128>(x))
                     : static_cast<uint128>(x)) {}

  bool given = false;
  bool whole = false;  ///< And within 128 bits.
  double real = 0;
  uint128 bits = 0;  ///< In two's complement, if it is whole.
};

/// The values `encode(first)` to `encode(first + span)`.
template <scalar_element T>
struct value_range {
  bits_of<T> first;
  bits_of<T> span;
  element_encoder<T> encode;
};

[[noreturn]] inline void refuse_bounds(double min, double max, const std::string& why) {
  throw error("uniform from " + exact_text(min) + " to " + exact_text(max) + ": " + why);
}

/// [min, max]; by default every value of the type.
template <integer_element T>
value_range<T> make_value_range(bound min, bound max) {
  constexpr uint128 highest = largest_whole<T>();
  constexpr int128 lowest = lowest_whole<T>();
  if (!min.given) min = lowest;
  if (!max.given) max = highest;
  for (const bound& end : {min, max}) {
    if (!end.whole && std::abs(end.real) < 0x1p63) {
      refuse_bounds(min.real, max.real, "an integer type needs whole bounds");
    }
    if (!end.whole ||
        (end.real < 0 ? static_cast<int128>(end.bits) < lowest : end.bits > highest)) {
      refuse_bounds(min.real, max.real, "the element type cannot hold " + exact_text(end.real));
    }
  }
  if (static_cast<T>(max.bits) < static_cast<T>(min.bits)) {
    refuse_bounds(min.real, max.real, "min is above max");
  }
  // Starting from zero covers the whole type as well, and needs no addition.
  const auto span = static_cast<bits_of<T>>(max.bits - min.bits);
  const bool everything = span == static_cast<bits_of<T>>(-1);
  return {static_cast<bits_of<T>>(everything ? 0 : min.bits), span, element_encoder<T>()};
}

/// [min, max), by default [0, 1), in the finest even steps that the type holds exactly throughout.
template <real_element T>
value_range<T> make_value_range(bound min_bound, bound max_bound) {
  const double min = min_bound.given ? min_bound.real : 0;
  const double max = max_bound.given ? max_bound.real : 1;
  constexpr real_format format = format_of<T>;
  for (const double end : {min, max}) {
    if (!(std::abs(end) <= format.largest)) {
      refuse_bounds(min, max, "the element type cannot hold " + exact_text(end));
    }
  }
  if (max < min) refuse_bounds(min, max, "min is above max");

  int top = 0;  // Both bounds are within 2^top of zero.
  if (std::frexp(larger(-min, max), &top) == 0.5) --top;
  const int step = larger(top - format.digits, 2 - format.max_exponent);
  const double low = std::ldexp(min, -step);
  const auto first = static_cast<std::int64_t>(min == max ? std::round(low) : std::ceil(low));
  const auto last =
      min == max ? first : static_cast<std::int64_t>(std::ceil(std::ldexp(max, -step))) - 1;
  if (last < first) refuse_bounds(min, max, "the range is too narrow for the element type");
  return {static_cast<bits_of<T>>(first), static_cast<bits_of<T>>(last - first),
          element_encoder<T>(step)};
}

}  // namespace gpubench::detail
