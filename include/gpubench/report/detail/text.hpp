// Users' text on a terminal: made harmless, measured in columns, cut and wrapped.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace gpubench::detail {

/// Line breaks and tabs become spaces, and other control characters are spelled out as "\x1b".
inline std::string printable(std::string_view text) {
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    const auto next = static_cast<unsigned char>(i + 1 < text.size() ? text[i + 1] : '\0');
    if (byte == '\n' || byte == '\r' || byte == '\t') {
      out += ' ';
    } else if (byte < 0x20 || byte == 0x7f) {
      out += fmt::format("\\x{:02x}", byte);
    } else if (byte == 0xc2 && next >= 0x80 && next < 0xa0) {  // U+0080 to U+009F
      out += fmt::format("\\x{:02x}", next);
      ++i;
    } else {
      out += text[i];
    }
  }
  return out;
}

/// The columns that `text` takes.
inline std::size_t width_of(std::string_view text) {
  // Only characters from U+1000 up can be wide. For those, ask fmt how much it would pad.
  std::size_t characters = 0;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte > 0xe0) return 2 * text.size() - fmt::formatted_size("{:<{}}", text, text.size());
    if ((byte & 0xc0) != 0x80) ++characters;
  }
  return characters;
}

inline bool inside_character(std::string_view text, std::size_t at) {
  return at < text.size() && (static_cast<unsigned char>(text[at]) & 0xc0) == 0x80;
}

/// The longest run of whole characters at the start of `text` that fits.
inline std::string_view head_of(std::string_view text, std::size_t columns) {
  std::size_t end = std::min(text.size(), 4 * columns);
  while (end > 0 && (inside_character(text, end) || width_of(text.substr(0, end)) > columns)) --end;
  return text.substr(0, end);
}

/// Takes out the middle, because generated names tend to differ at either end.
inline std::string cut(std::string_view text, std::size_t columns) {
  if (width_of(text) <= columns) return std::string(text);
  if (columns == 0) return {};
  const std::size_t tail_columns = (columns - 1) / 3;
  std::size_t tail = text.size() - tail_columns;
  while (inside_character(text, tail)) ++tail;
  return std::string(head_of(text, columns - 1 - tail_columns)) + "…" +
         std::string(text.substr(tail));
}

/// Lines that fit, each ended. The first opens with `lead`, and the rest are indented to match.
inline std::string wrap(std::string_view text, std::size_t columns, std::string lead = {}) {
  const std::size_t indent = width_of(lead);
  const std::size_t room = std::max(columns, indent + 8) - indent;
  std::string out;
  while (!text.empty()) {
    std::size_t end = std::max<std::size_t>(head_of(text, room).size(), 1);
    if (end < text.size()) {
      const std::size_t space = text.rfind(' ', end);
      if (space != std::string_view::npos && space > 0) end = space;
    }
    out.append(lead).append(text.substr(0, end)).append("\n");
    text.remove_prefix(std::min(text.find_first_not_of(' ', end), text.size()));
    lead.assign(indent, ' ');
  }
  return out;
}

/// "1 row", "2 rows"
inline std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace gpubench::detail
