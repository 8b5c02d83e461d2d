#include <algorithm>
#include <filesystem>
#include <map>
#include <set>
#include <utility>

#include <fmt/format.h>

#include <gpubench/core/detail/numbers.hpp>
#include <gpubench/core/detail/spelling.hpp>
#include <gpubench/report/detail/text.hpp>

#include "tune/space/cpp_text.hpp"
#include "tune/store/summary.hpp"

namespace gpubench::detail::tools::tuning {
namespace {

std::string identifier_for(std::string name) {
  constexpr std::string_view reserved =
      "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t "
      "char16_t "
      "char32_t class co_await co_return co_yield compl concept const const_cast consteval "
      "constexpr constinit continue decltype default delete do double dynamic_cast else enum "
      "explicit export extern false float for friend goto if inline int long mutable namespace new "
      "noexcept not not_eq nullptr operator or or_eq private protected public register "
      "reinterpret_cast requires return short signed sizeof static static_assert static_cast "
      "struct "
      "switch template this thread_local throw true try typedef typeid typename union unsigned "
      "using virtual void volatile wchar_t while xor xor_eq std";
  std::ranges::replace_if(name, std::not_fn(in_word), '_');
  if (!is_identifier(name)) name.insert(0, "source_");
  return has_word(reserved, name) ? name + "_" : name;
}

constexpr std::string_view header_form =
    R"(// Written by `gpubench tune`, from results.json. Tuning again replaces it.
#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

namespace gpubench_winners::{} {{

struct parameters {{
{}}};

/// Nothing where the default stays. `architecture` is 90 for sm_90, and 0 for the host. `axes` are
/// the values of the benchmark's {{ct}} axes, in order, as reports name them.
constexpr std::optional<parameters> find(std::string_view benchmark, int architecture,
                                         std::initializer_list<std::string_view> axes = {{}}) {{
  [[maybe_unused]] const auto is = [&](std::string_view name, int number,
                                       std::initializer_list<std::string_view> values) {{
    bool same = benchmark == name && architecture == number && axes.size() == values.size();
    for (auto i = axes.size(); same && i-- > 0;) same = axes.begin()[i] == values.begin()[i];
    return same;
  }};
{}  return std::nullopt;
}}

}}  // namespace gpubench_winners::{}
)";

}  // namespace

std::string winners_header(const tuning_results& results,
                           const std::vector<parameter>& parameters) {
  const space variants({.parameters = parameters});
  bool wide = false;
  std::string cases;
  for (const winner& entry : results.winners) {
    const auto values = entry.parameters ? variants.from_macros(*entry.parameters) : std::nullopt;
    if (!values) continue;
    std::vector<std::string> axes;
    axes.reserve(entry.key.axes.size());
    for (const coordinate& axis : entry.key.axes) {
      axes.push_back(string_literal(value_text(axis.value)));
    }
    std::vector<std::string> fields;
    for (std::size_t i = 0; i < parameters.size(); ++i) {
      fields.push_back(fmt::format("/*{}=*/{}", identifier_for(parameters[i].label), (*values)[i]));
      wide = wide || !std::in_range<int>((*values)[i]);
    }
    const std::string_view architecture = entry.key.architecture;
    cases += fmt::format(
        "  if (is({}, {}, {{{}}})) {{  // {:.3f}x\n    return parameters{{{}}};\n  }}\n",
        string_literal(entry.key.benchmark),
        architecture.starts_with("sm_") ? parse_integer(architecture.substr(3)) : 0,
        join(axes, ", "), entry.speedup, join(fields, ", "));
  }
  std::string fields;
  for (const parameter& range : parameters) {
    fields += fmt::format("  {} {};  // {}\n", wide ? "long long" : "int",
                          identifier_for(range.label), range.macro);
  }
  const std::string scope = identifier_for(std::filesystem::path(results.source).stem());
  return fmt::format(header_form, scope, fields, cases, scope);
}

std::string title_of(const case_key& key) {
  return case_label(key.benchmark, key.axes) + " (" + key.architecture + ")";
}

std::string times(double speedup) { return fmt::format("{:.3f}×", speedup); }

std::string tally_of(std::span<const trial> trials) {
  std::map<trial_status, std::size_t> counts;
  for (const trial& tried : trials) ++counts[tried.status];
  const std::size_t failed = trials.size() - counts[trial_status::ok];
  counts.erase(trial_status::ok);
  std::vector<std::string> causes;
  causes.reserve(counts.size());
  for (const auto& [status, count] : counts) {
    causes.push_back(fmt::format("{} {}", count, name_of(status)));
  }
  return fmt::format("{} tried, {} failed", trials.size(), failed) +
         (causes.empty() ? "" : " (" + join(causes, ", ") + ")");
}

std::string conclusion_of(const winner& entry) {
  if (entry.outcome == outcome_kind::untried) return "No variant was measured; the default stays.";
  if (entry.outcome == outcome_kind::default_stays) {
    return "No variant is better beyond noise; the default stays.";
  }
  return fmt::format(
      "{} {}: {} [{}, {}] over {} fresh rounds, worst case {}.{}",
      entry.outcome == outcome_kind::improved ? "The winner is"
                                              : "Nothing beat the earlier winner, which stays,",
      entry.variant, times(entry.speedup), times(entry.low), times(entry.high), entry.rounds,
      times(entry.worst_speedup), entry.verified ? "" : " Its output was NOT VERIFIED.");
}

std::string console_summary(const winner& entry, std::size_t columns) {
  std::string out = wrap(printable(title_of(entry.key)) + ": " + tally_of(entry.trials), columns);
  const auto add = [&](const std::string& line) { out += wrap(printable(line), columns, "  "); };
  for (const trial& finalist : entry.finalists) {
    add("finalist " + finalist.variant + ": " +
        (finalist.speedup ? times(*finalist.speedup) + ", worst " + times(*finalist.worst_speedup)
                          : finalist.reason));
  }
  std::set<trial_status> shown{trial_status::ok};
  for (const trial& tried : entry.trials) {
    if (!shown.insert(tried.status).second) continue;
    add(fmt::format("first {}: {}: {}", name_of(tried.status), tried.variant, tried.reason));
  }
  add(conclusion_of(entry));
  return out;
}

}  // namespace gpubench::detail::tools::tuning
