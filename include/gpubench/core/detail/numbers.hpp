// Numbers read from users' text.
#pragma once

#include <charconv>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>

#include <gpubench/core/error.hpp>

namespace gpubench::detail {

template <class T>
std::optional<T> read_all(std::string_view text) {
  T value{};
  const auto [end, status] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (status != std::errc{} || end != text.data() + text.size()) return std::nullopt;
  return value;
}

/// A finite number. "2^20" is accepted because tables print it.
inline double parse_real(std::string_view text) {
  std::optional<double> value = read_all<double>(text);
  if (text.starts_with("2^")) {
    if (const auto exponent = read_all<int>(text.substr(2))) value = std::ldexp(1.0, *exponent);
  }
  if (!value || !std::isfinite(*value)) {
    throw usage_error("'" + std::string(text) + "' is not a number");
  }
  return *value;
}

/// A whole number, however it is spelt: "1000000", "1e6" or "2^20".
template <std::integral T = std::int64_t>
T parse_integer(std::string_view text) {
  if (const auto exact = read_all<T>(text)) return *exact;
  const double value = parse_real(text);
  if (value != std::floor(value)) {
    throw usage_error("'" + std::string(text) + "' is not a whole number");
  }
  using limits = std::numeric_limits<T>;
  // Digits alone that got here overflowed, even if they round to the minimum as a double.
  const bool overflowed = text.find_first_not_of("-0123456789") == std::string_view::npos;
  if (overflowed || value < static_cast<double>(limits::min()) ||
      value >= std::ldexp(1.0, limits::digits)) {
    throw usage_error("'" + std::string(text) + "' is outside the range " +
                      std::to_string(limits::min()) + " to " + std::to_string(limits::max()));
  }
  return static_cast<T>(value);
}

inline bool parse_bool(std::string_view text) {
  if (text == "true" || text == "1") return true;
  if (text == "false" || text == "0") return false;
  throw usage_error("'" + std::string(text) + "' is neither true nor false");
}

/// Runs `action`, and puts `where` in front of any usage error that it throws.
template <std::invocable F>
decltype(auto) in_context(const std::string& where, const F& action) {
  try {
    return action();
  } catch (const usage_error& problem) {
    if (where.empty()) throw;
    throw usage_error(where + ": " + problem.what());
  }
}

}  // namespace gpubench::detail
