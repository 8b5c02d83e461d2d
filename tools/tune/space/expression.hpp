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

/// C's arithmetic, comparisons and logic on 64-bit integers, with `min` and `max`. `find` gives a
/// name's place among the values. Throws `usage_error`.
expression parse_expression(const std::string& text,
                            const std::function<std::size_t(const std::string&)>& find);

}  // namespace gpubench::detail::tools::tuning
