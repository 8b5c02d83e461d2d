// The values of a %VALUES% line: whole numbers, or names such as `unsigned long` and `pair<A, B>`.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include <gpubench/core/detail/numbers.hpp>

#include "shared/lists.hpp"
#include "tune/space/cpp_text.hpp"

namespace gpubench::detail::tools::tuning {

/// One spelling for all ways to space `text`, so that a name stays itself when a line is
/// reformatted.
inline std::string evenly_spaced(std::string_view text) {
  std::string out;
  bool gap = false;
  for (const char c : text) {
    const bool blank = c == ' ' || c == '\t';
    if (!blank && !out.empty()) {
      const char last = out.back();
      const bool would_join =
          (in_word(last) && in_word(c)) || (last == c && (c == '-' || c == '+'));
      if (last == ',' || (gap && would_join)) out += ' ';
    }
    if (!blank) out += c;
    gap = blank;
  }
  return out;
}

/// A value within a variant's name, which has no spaces: "unsigned_long", "pair<A,B>".
inline std::string unspaced(std::string_view value) {
  std::string out;
  for (const char c : value) {
    if (c != ' ' || !out.ends_with(',')) out += c == ' ' ? '_' : c;
  }
  return out;
}

/// At the commas that no bracket encloses.
inline strings split_values(std::string_view text) {
  constexpr std::string_view opening = "<([{";
  constexpr std::string_view closing = ">)]}";
  const auto unpaired = [](char bracket) {
    return usage_error(std::string("a '") + bracket +
                       "' has no partner; put an expression in parentheses");
  };
  strings values(1);
  std::string open;
  for (const char c : text) {
    if (!in_word(c) && std::string_view(" \t,<([{>)]}:*&+-./|^").find(c) == npos) {
      throw usage_error(
          "'" + std::string(text) +
          "' has a character that no number or name has; separate values with commas");
    }
    // Within other brackets these may be operators, and no comma there separates values.
    const bool bracket = (c != '<' && c != '>') || open.empty() || open.back() == '<';
    if (bracket && opening.find(c) != npos) open += c;
    if (bracket && closing.find(c) != npos) {
      if (!open.ends_with(opening[closing.find(c)])) throw unpaired(c);
      open.pop_back();
    }
    if (c == ',' && open.empty()) {
      values.emplace_back();
    } else {
      values.back() += c;
    }
  }
  if (!open.empty()) throw unpaired(open.back());
  return values;
}

/// Whole numbers in plain digits, and anything else evenly spaced.
inline std::string value_spelling(std::string_view written) {
  std::string value = evenly_spaced(written);
  if (value.empty()) throw usage_error("a value is empty; keep the whole list on one line");
  const std::size_t digit = value[0] == '-' || value[0] == '+' ? 1 : 0;
  if (value.find('^') != npos && value.find_first_not_of("0123456789^", digit) != npos) {
    throw usage_error("in '" + value + "', C++ would read ^ as XOR; write the number out");
  }
  if (!is_digit(value[digit])) return value;
  if (value.find(':') != npos) throw usage_error("'" + value + "' is a range, not a value");
  if (trimmed(trimmed(written).substr(digit)).find_first_of(" \t") != npos) {
    throw usage_error("'" + std::string(trimmed(written)) +
                      "' is not one value; use commas, and put an expression in parentheses");
  }
  // 1.0, 1e6 and 4u keep the types that C++ gives them, but 2^10 is a power, as in a range.
  if (value.find_first_not_of("0123456789^", digit) != npos) return value;
  return std::to_string(parse_integer(value.substr(value[0] == '+' ? 1 : 0)));
}

/// Throws `usage_error`.
inline strings read_values(std::string_view text) {
  if (text.size() > 10'000) throw usage_error("the list is longer than 10000 characters");
  const strings values = mapped(split_values(text), value_spelling);
  if (values.size() == 1 && values[0].find_first_of("<([{") == 0 && values[0].find(',') != npos) {
    throw usage_error("list the values without brackets around them");
  }
  strings sorted = mapped(values, unspaced);
  std::ranges::sort(sorted);
  if (const auto twice = std::ranges::adjacent_find(sorted); twice != sorted.end()) {
    throw usage_error("'" + *twice + "' is listed twice");
  }
  return values;
}

}  // namespace gpubench::detail::tools::tuning
