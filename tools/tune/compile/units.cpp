#include <algorithm>
#include <set>
#include <utility>

#include <fmt/format.h>

#include <gpubench/suite/detail/axis_choice.hpp>
#include <gpubench/suite/detail/variants.hpp>

#include "tune/compile/units.hpp"
#include "tune/space/cpp_text.hpp"

namespace gpubench::detail::tools::tuning {
namespace {

constexpr std::size_t npos = std::string_view::npos;

std::size_t past(std::string_view text, std::string_view closing, std::size_t from) {
  const std::size_t found = text.find(closing, from);
  return found == npos ? text.size() : found + closing.size();
}

/// The end of the comment or literal that starts at `at`, or `at`. `word` stands right before it.
std::size_t end_of_text(std::string_view text, std::size_t at, std::string_view word) {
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

struct directive {
  std::string_view name{};
  std::string_view rest{};
};

directive directive_on(std::string_view line) {
  line = trimmed(line);
  if (!line.starts_with('#')) return {};
  line = trimmed(line.substr(1));
  const std::string_view name = first_word(line);
  return {name, trimmed(line.substr(name.size()))};
}

/// The generated file lies elsewhere, so what is included from beside the source needs its path.
std::string with_full_path(std::string_view line, const std::filesystem::path& folder) {
  const std::size_t open = line.find_first_of("\"<");
  const std::size_t close = line.find('"', open + 1);
  if (open == npos || line[open] != '"' || close == npos) return std::string(line);
  const std::filesystem::path full = folder / line.substr(open + 1, close - open - 1);
  if (!exists(full)) return std::string(line);
  return fmt::format("{}{}{}", line.substr(0, open + 1), full.native(), line.substr(close));
}

bool defines_main(std::string_view code) {
  for (std::size_t at = 0; (at = find_word(code, "main", at)) != npos; at += 4) {
    const std::size_t next = code.find_first_not_of(" \t\r\n", at + 4);
    if (next != npos && code[next] == '(') return true;
  }
  return false;
}

std::string claim(std::size_t slot) {
  return fmt::format(
      "[[maybe_unused]] static const bool gpubench_claimed_{0} = "
      "::gpubench::detail::claim_for_variant({0});\n",
      slot);
}

constexpr std::string_view redefined_tag = "gpubench_redefined ";
constexpr std::string_view include_support = "#include <gpubench/suite/detail/variants.hpp>\n";

/// The integer template arguments of the mangled names in `text`, such as Li256E.
std::set<std::int64_t> mangled_numbers(std::string_view text) {
  std::set<std::int64_t> numbers;
  for (std::size_t at = text.find("_Z"); (at = text.find('L', at)) != npos; ++at) {
    const std::string_view digits = text.substr(std::min(at + 2, text.size()), 20);
    if (const auto number = read_all<std::int64_t>(digits.substr(0, digits.find('E')))) {
      numbers.insert(*number);
    }
  }
  return numbers;
}

}  // namespace

std::string code_of(std::string_view text) {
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

source_file::source_file(std::filesystem::path absolute_path, std::string_view text,
                         std::vector<parameter> parameters)
    : path_(std::move(absolute_path)), parameters_(std::move(parameters)) {
  split(without_byte_order_mark(text));
}

void source_file::split(std::string_view text) {
  const std::string code = code_of(text);
  const std::vector<std::string_view> lines = lines_of(text);
  const std::vector<std::string_view> code_lines = lines_of(code);
  std::size_t head_lines = 0;
  long conditions = 0;
  long braces = 0;
  bool included = false;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string_view name = directive_on(code_lines[i]).name;
    conditions += name.starts_with("if") ? 1 : name == "endif" ? -1 : 0;
    braces += std::ranges::count(code_lines[i], '{') - std::ranges::count(code_lines[i], '}');
    included = included || name == "include";
    if (included && conditions == 0 && braces == 0) {
      head_lines = i + 1;
      included = false;
    }
  }
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const auto [name, rest] = directive_on(code_lines[i]);
    std::string& part = i < head_lines ? head_ : body_;
    part +=
        name == "include" ? with_full_path(lines[i], path_.parent_path()) : std::string(lines[i]);
    part += '\n';
    if (i >= head_lines && (name == "define" || name == "undef")) {
      body_macros_.emplace_back(first_word(rest));
    }
  }
  body_line_ = head_lines + 1;
  if (const auto macros = parameters_in(head_); !macros.empty()) {
    why_not_shared_ = macros[0] + " is used before the last #include";
  } else if (defines_main(code)) {
    why_not_shared_ = "the source has its own main";
  }
}

std::vector<std::string> source_file::parameters_in(std::string_view text) const {
  std::vector<std::string> macros;
  for (const parameter& range : parameters_) {
    if (has_word(text, range.macro)) macros.push_back(range.macro);
  }
  if (macros.empty()) return macros;  // As for most headers, which are then not worth scanning.
  const std::string code = code_of(text);
  std::erase_if(macros, [&](const std::string& macro) { return !has_word(code, macro); });
  return macros;
}

std::string source_file::baseline_complaint(std::string_view messages) const {
  std::string complaint = main_complaint(messages);
  const bool unknown_name = has_word(complaint, "declared") || has_word(complaint, "undeclared") ||
                            has_word(complaint, "undefined");
  for (const parameter& range : parameters_) {
    if (unknown_name && has_word(complaint, range.macro))
      return "it needs " + range.macro + "; " + std::string(where_defaults_go);
  }
  return complaint;
}

std::string source_file::define(const point& values) const {
  std::string lines;
  for (std::size_t i = 0; i < values.size(); ++i) {
    lines += fmt::format("#undef {0}\n#define {0} {1}\n", parameters_[i].macro, values[i]);
  }
  return lines;
}

/// A compiler only warns of a redefinition, after which every variant would be the default.
std::string source_file::check_defined(const point& values) const {
  std::string lines;
  for (std::size_t i = 0; i < values.size(); ++i) {
    lines += fmt::format("#if defined({0}) && ({0}) != {1}\n#error {2}{0}\n#endif\n",
                         parameters_[i].macro, values[i], redefined_tag);
  }
  return lines;
}

std::string source_file::baseline_unit(const std::string& defines) const {
  return fmt::format(
      "#define TUNE_BASE 1\n{}#include \"{}\"\n{}"
      "[[maybe_unused]] static const bool gpubench_printed = "
      "::gpubench::detail::print_axis_types();\n",
      defines, path_.native(), include_support);
}

std::string source_file::variant_unit(const std::string& defines,
                                      std::span<const point> variants) const {
  std::string unit = "#define TUNE_BASE 0\n" + defines;
  if (variants.size() == 1) {
    return fmt::format("{}{}#include \"{}\"\n{}{}{}", unit, define(variants[0]), path_.native(),
                       check_defined(variants[0]), include_support, claim(0));
  }
  unit += fmt::format("#line 1 {}\n{}{}", string_literal(path_.native()), head_, include_support);
  for (std::size_t slot = 0; slot < variants.size(); ++slot) {
    // What one variant defines must not reach the next.
    const auto each_macro = [&](std::string_view pragma) {
      for (const std::string& macro : body_macros_) {
        unit += fmt::format("#pragma {}(\"{}\")\n", pragma, macro);
      }
    };
    const std::string scope = variant_scope(slot);
    unit += define(variants[slot]);
    each_macro("push_macro");
    unit += fmt::format("namespace {} {{\n#line {} {}\n{}\n}}\n{}", scope, body_line_,
                        string_literal(path_.native() + "@" + scope), body_, claim(slot));
    unit += check_defined(variants[slot]);
    each_macro("pop_macro");
  }
  return unit;
}

std::string redefined_parameter(std::string_view messages) {
  return std::string(first_word(messages.substr(past(messages, redefined_tag, 0))));
}

std::vector<std::size_t> blamed_variants(std::string_view messages,
                                         std::span<const point> variants) {
  std::set<std::size_t> blamed;
  for (std::size_t slot = 0; slot < variants.size(); ++slot) {
    if (messages.find(variant_scope(slot)) != npos) blamed.insert(slot);
  }
  if (!blamed.empty()) return {blamed.begin(), blamed.end()};
  // ptxas and the linker name only a symbol, whose template arguments may be a variant's values.
  for (const std::string_view line : lines_of(messages)) {
    const std::set<std::int64_t> numbers = mangled_numbers(line);
    std::vector<long> matches;
    for (const point& values : variants) {
      matches.push_back(std::ranges::count_if(values, [&](auto v) { return numbers.contains(v); }));
    }
    const auto [least, most] = std::ranges::minmax(matches);
    for (std::size_t slot = 0; slot < variants.size(); ++slot) {
      if (matches[slot] == most && most > least) blamed.insert(slot);
    }
  }
  return {blamed.begin(), blamed.end()};
}

std::string main_complaint(std::string_view messages) {
  std::string_view last;
  for (const std::string_view line : lines_of(messages)) {
    if (trimmed(line).empty() || line.starts_with(type_line_tag)) continue;
    last = line;
    if (has_word(line, "error") || has_word(line, "undefined")) break;
  }
  return std::string(trimmed(last));
}

}  // namespace gpubench::detail::tools::tuning
