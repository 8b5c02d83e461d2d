// The integer expressions of %CONSTRAINT% lines.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace gpubench::detail::tools::tuning {

/// C's arithmetic, comparisons and logic on 64-bit integers, with `min` and `max`.
class expression {
 public:
  using values = std::span<const std::int64_t>;
  /// Gives a name's place among the values, or throws.
  using name_lookup = std::function<std::size_t(const std::string&)>;

  /// Throws `usage_error`.
  expression(std::string_view text, const name_lookup& find);

  /// Nothing after an overflow or a division by zero.
  [[nodiscard]] std::optional<std::int64_t> operator()(values given) const {
    return evaluate(nodes_.back(), given);
  }

  /// For `a <= b` and its kin, `a - b`: how much of a resource is used. Otherwise zero.
  [[nodiscard]] double excess(values given) const;

  /// The last of the values that it reads.
  [[nodiscard]] std::size_t last_read() const { return last_read_; }

 private:
  // clang-format off
  enum class operation {
    number, value, either, both, equal, unequal, at_most, at_least, below, above,
    add, subtract, multiply, divide, remainder, min, max
  };
  // clang-format on

  struct node {
    operation what = operation::number;
    std::size_t left = 0;  ///< Of a value: its place.
    std::size_t right = 0;
    std::int64_t number = 0;
  };

  class parser;

  [[nodiscard]] std::optional<std::int64_t> evaluate(const node& at, values given) const;

  std::vector<node> nodes_;  ///< Operands come before their operation.
  std::size_t last_read_ = 0;
};

}  // namespace gpubench::detail::tools::tuning
