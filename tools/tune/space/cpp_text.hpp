// The words, comments and literals of C++ text.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include <gpubench/suite/detail/axis_choice.hpp>

namespace gpubench::detail::tools::tuning {

inline constexpr std::size_t npos = std::string_view::npos;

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
  for (; (from = text.find(word, from)) != npos; ++from) {
    if ((from == 0 || !in_word(text[from - 1])) && first_word(text.substr(from)) == word) break;
  }
  return from;
}

inline bool has_word(std::string_view text, std::string_view word) {
  return find_word(text, word) != npos;
}

inline std::string_view without_byte_order_mark(std::string_view text) {
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

struct directive {
  std::string_view name{};
  std::string_view rest{};
};

inline directive directive_on(std::string_view line) {
  line = trimmed(line);
  if (!line.starts_with('#')) return {};
  line = trimmed(line.substr(1));
  const std::string_view name = first_word(line);
  return {name, trimmed(line.substr(name.size()))};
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

inline std::size_t past(std::string_view text, std::string_view closing, std::size_t from) {
  const std::size_t found = text.find(closing, from);
  return found == npos ? text.size() : found + closing.size();
}

/// The end of the comment or literal that starts at `at`, or `at`. `word` stands right before it.
inline std::size_t end_of_text(std::string_view text, std::size_t at, std::string_view word) {
  const std::string_view rest = text.substr(at);
  if (rest.starts_with("//")) return std::min(text.find('\n', at), text.size());
  if (rest.starts_with("/*")) return past(text, "*/", at + 2);
  if (rest[0] == '"' && word.ends_with('R') && word.size() <= 3) {
    const std::string delimiter(rest.substr(1, rest.find('(') - 1));
    return past(text, ")" + delimiter + '"', at);
  }
  const bool separates_digits = !word.empty() && is_digit(word[0]);
  if (rest[0] != '"' && (rest[0] != '\'' || separates_digits)) return at;
  std::size_t end = at + 1;
  while (end < text.size() && text[end] != rest[0] && text[end] != '\n') {
    end += text[end] == '\\' ? 2 : 1;
  }
  return std::min(end + 1, text.size());
}

/// The text with its comments and its literals blanked, all else in its place.
inline std::string code_of(std::string_view text) {
  std::string code(text);
  for (std::size_t at = 0; at < text.size();) {
    const std::string_view word = first_word(text.substr(at));
    at += word.size();
    if (at == text.size()) break;
    const std::size_t end = end_of_text(text, at, word);
    for (std::size_t i = at; i < end; ++i) code[i] = text[i] == '\n' ? '\n' : ' ';
    at = std::max(end, at + 1);
  }
  return code;
}

}  // namespace gpubench::detail::tools::tuning
