// The integer expressions of %CONSTRAINT% lines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace gpubench::detail::tools::tuning {

struct expression {
  using values = std::span<const std::int64_t>;

  /// Nothing after an overflow or a division by zero.
  std::function<std::optional<std::int64_t>(values)> value{};
  /// For `a <= b` and its kin, `a - b`: how much of a resource is used.
  std::function<double(values)> excess = [](values) { return 0.0; };
  std::size_t last_read = 0;  ///< The last of the values that it reads.
  /// For `a && b`: those, and theirs in turn. Each must hold for the whole to.
  std::vector<expression> conjuncts{};

  [[nodiscard]] bool holds(values given) const { return value(given).value_or(0) != 0; }
};

struct variable {
  std::size_t place = 0;  ///< Among the values.
  /// Unless empty, its value is a place here, and it can only be compared with one of these.
  std::span<const std::string> names{};
};
using variable_finder = std::function<variable(const std::string&)>;

/// C's arithmetic, comparisons and logic on 64-bit integers, with `min` and `max`. Throws
/// `usage_error`.
expression parse_expression(const std::string& text, const variable_finder& find);

}  // namespace gpubench::detail::tools::tuning
