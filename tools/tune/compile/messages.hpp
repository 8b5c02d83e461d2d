// What a compiler's messages say of a failed build. They are text: a compiler gives no fields.
#pragma once

#include <array>
#include <csignal>
#include <set>

#include "shared/process.hpp"
#include "tune/compile/units.hpp"

namespace gpubench::detail::tools::tuning {

inline constexpr const char* where_defaults_go =
    "define its default under #if !defined(TUNE_BASE) || TUNE_BASE";

/// The line of a compiler's or a program's messages that best says what went wrong.
inline std::string main_complaint(std::string_view messages) {
  std::string_view last;
  for (const std::string_view line : lines_of(messages)) {
    if (trimmed(line).empty() || line.starts_with(type_line_tag)) continue;
    last = line;
    if (has_word(line, "error") || has_word(line, "undefined")) break;
  }
  return std::string(trimmed(last));
}

inline std::string baseline_complaint(std::string_view messages,
                                      const std::vector<parameter>& parameters) {
  std::string complaint = main_complaint(messages);
  const bool unknown_name = has_word(complaint, "declared") || has_word(complaint, "undeclared") ||
                            has_word(complaint, "undefined");
  for (const parameter& range : parameters) {
    if (unknown_name && has_word(complaint, range.macro))
      return "it needs " + range.macro + "; " + where_defaults_go;
  }
  return complaint;
}

/// Whether a tool, or one that it started, ended on a signal or for want of memory.
inline bool was_killed(const finished_process& tool) {
  const auto says = [&](std::string_view line) {
    // A quoted line of the source, or an error in it, may say anything.
    if (line.starts_with(' ') || has_word(line, "assertion") || line.find("#error") != npos) {
      return false;
    }
    return trimmed(line) == "Killed" ||
           std::ranges::any_of(std::array{"signal terminated program", "died due to signal",
                                          "terminated with signal", "failed due to signal",
                                          "out of memory", "memory exhausted"},
                               [&](const char* phrase) { return line.find(phrase) != npos; });
  };
  return !tool.stopped && (tool.signal != 0 || tool.status == 128 + SIGKILL ||
                           std::ranges::any_of(lines_of(tool.err), says));
}

/// What every variant would run into must end the run, and not be recorded against one.
inline void throw_unless_variants_fault(std::string_view messages) {
  if (messages.find("No space left on device") != npos) throw error(main_complaint(messages));
  const std::string macro(first_word(messages.substr(past(messages, redefined_tag, 0))));
  if (macro.empty()) return;
  throw usage_error("the source redefines " + macro + " in variants; " + where_defaults_go +
                    " and nowhere else, and rule values out with %CONSTRAINT%");
}

/// The integer template arguments of the mangled names in `text`, such as Li256E.
inline std::set<std::int64_t> mangled_numbers(std::string_view text) {
  std::set<std::int64_t> numbers;
  for (std::size_t at = text.find("_Z"); (at = text.find('L', at)) != npos; ++at) {
    const std::string_view digits = text.substr(std::min(at + 2, text.size()), 20);
    if (const auto number = read_all<std::int64_t>(digits.substr(0, digits.find('E')))) {
      numbers.insert(*number);
    }
  }
  return numbers;
}

/// The places of the variants that the messages point at.
inline std::vector<std::size_t> blamed_variants(std::string_view messages,
                                                std::span<const point> variants) {
  std::set<std::size_t> blamed;
  for (std::size_t slot = 0; slot < variants.size(); ++slot) {
    if (messages.find(variant_scope(slot)) != npos) blamed.insert(slot);
  }
  if (!blamed.empty()) return {blamed.begin(), blamed.end()};
  // ptxas and the linker name only a symbol, whose template arguments may be a variant's values.
  for (const std::string_view line : lines_of(messages)) {
    const std::set<std::int64_t> numbers = mangled_numbers(line);
    const auto matches = mapped(variants, [&](const point& values) {
      return std::ranges::count_if(values, [&](auto value) { return numbers.contains(value); });
    });
    const auto [least, most] = std::ranges::minmax(matches);
    for (std::size_t slot = 0; slot < variants.size(); ++slot) {
      if (matches[slot] == most && most > least) blamed.insert(slot);
    }
  }
  return {blamed.begin(), blamed.end()};
}

}  // namespace gpubench::detail::tools::tuning
