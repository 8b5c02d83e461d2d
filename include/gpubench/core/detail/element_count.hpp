// Counts of elements as function arguments.
#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <type_traits>

#include <gpubench/core/error.hpp>

namespace gpubench::detail {

/// Takes any integer type without a cast, and refuses a negative value instead of wrapping it.
struct element_count {
  template <std::integral N>
  element_count(N n) : value(static_cast<std::size_t>(n)) {
    if constexpr (std::is_signed_v<N>) {
      if (n < 0) throw error("a number of elements is negative: " + std::to_string(n));
    }
  }

  std::size_t value;
};

}  // namespace gpubench::detail
