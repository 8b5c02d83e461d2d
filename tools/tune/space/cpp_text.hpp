// The words and lines of C++ text.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace gpubench::detail::tools::tuning {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

constexpr bool in_word(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// Empty if `text` starts with anything else.
inline std::string_view first_word(std::string_view text) {
  return {text.begin(), std::ranges::find_if_not(text, in_word)};
}

inline bool is_identifier(std::string_view text) {
  return !text.empty() && !is_digit(text[0]) && first_word(text) == text;
}

/// Where `word` next stands whole.
inline std::size_t find_word(std::string_view text, std::string_view word, std::size_t from = 0) {
  for (; (from = text.find(word, from)) != std::string_view::npos; ++from) {
    if ((from == 0 || !in_word(text[from - 1])) && first_word(text.substr(from)) == word) break;
  }
  return from;
}

inline bool has_word(std::string_view text, std::string_view word) {
  return find_word(text, word) != std::string_view::npos;
}

/// Without their ends, which may be CR LF.
inline std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back(line);
  }
  return lines;
}

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

/// A C++ string literal.
inline std::string string_literal(std::string_view text) {
  std::string out = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') out += '\\';
    if (c == '\n' || c == '\r') {
      out += c == '\n' ? "\\n" : "\\r";
    } else {
      out += c;
    }
  }
  return out + '"';
}

}  // namespace gpubench::detail::tools::tuning
