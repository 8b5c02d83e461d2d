// Results as GitHub-flavoured Markdown.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <fmt/format.h>

#include <gpubench/core/detail/spelling.hpp>
#include <gpubench/core/report.hpp>
#include <gpubench/report/detail/json_text.hpp>
#include <gpubench/report/detail/table.hpp>
#include <gpubench/report/detail/tabulate.hpp>
#include <gpubench/report/detail/text.hpp>

namespace gpubench {
namespace detail {

/// Text that renders as itself anywhere but at the start of a line.
inline std::string markdown_text(std::string_view raw) {
  const std::string text = printable(raw);
  const auto in_word = [&](std::size_t i) {
    const char c = i < text.size() ? lower(text[i]) : ' ';
    return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9');
  };
  std::string out;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    const bool markup = std::string_view("\\`*[]|~#$@").find(c) != std::string_view::npos;
    const bool emphasis = c == '_' && (i == 0 || !in_word(i - 1) || !in_word(i + 1));
    const bool link = (c == ':' && text[i + 1] == '/') || (c == '.' && out.ends_with("www"));
    if (markup || emphasis || link) out += '\\';
    switch (c) {
      case '<': out += "&lt;"; break;
      case '>': out += "&gt;"; break;
      case '&': out += "&amp;"; break;
      default: out += c;
    }
  }
  return out;
}

inline std::string markdown_table(const table& source) {
  std::string out;
  const auto line = [&](auto cell_of) {
    for (const auto& entry : source.keys) out += "| " + cell_of(entry) + " ";
    for (const auto& entry : source.values) out += "| " + cell_of(entry) + " ";
    out += "|\n";
  };
  if (!source.title.empty()) out += "### " + markdown_text(source.title) + "\n\n";
  if (!source.caption.empty()) out += markdown_text(source.caption) + ".\n\n";
  if (!source.values.empty()) {
    line([](const column& entry) { return markdown_text(entry.header); });
    line([](const column& entry) {
      return std::string(entry.align == alignment::right ? "--:" : ":--");
    });
  }
  for (std::size_t row = 0; row < source.rows(); ++row) {
    line([&](const column& entry) { return markdown_text(entry.cells[row]); });
  }
  if (!source.notes.empty()) out += '\n';
  for (std::size_t i = 0; i < source.notes.size(); ++i) {
    out += fmt::format("- \\[{}\\] {}\n", i + 1, markdown_text(source.notes[i]));
  }
  for (const std::string& remark : source.remarks) out += '\n' + markdown_text(remark) + '\n';
  return out;
}

}  // namespace detail

/// The console's tables, at their full width.
inline std::string to_markdown(const report& run) {
  std::string out = "**Run:** " +
                    detail::markdown_text(detail::join(detail::context_lines(run.context), "; ")) +
                    ".\n";
  if (!run.context.complete) out += "\n**Incomplete:** some cases did not run.\n";
  for (const auto& entry : detail::tabulate(run.results)) {
    out += "\n" + detail::markdown_table(entry);
  }
  return detail::as_utf8(out);
}

}  // namespace gpubench
