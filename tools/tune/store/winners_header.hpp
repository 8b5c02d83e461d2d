// winners.hpp: the winners, for the user's code.
#pragma once

#include <filesystem>
#include <utility>

#include <fmt/format.h>

#include <gpubench/core/detail/numbers.hpp>
#include <gpubench/core/detail/spelling.hpp>

#include "tune/space/cpp_text.hpp"
#include "tune/store/records.hpp"

namespace gpubench::detail::tools::tuning {

inline std::string identifier_for(std::string name) {
  constexpr std::string_view reserved =
      "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t "
      "char16_t char32_t class co_await co_return co_yield compl concept const const_cast "
      "consteval constexpr constinit continue decltype default delete do double dynamic_cast else "
      "enum explicit export extern false float for friend goto if inline int long mutable "
      "namespace new noexcept not not_eq nullptr operator or or_eq private protected public "
      "register reinterpret_cast requires return short signed sizeof static static_assert "
      "static_cast struct switch template this thread_local throw true try typedef typeid typename "
      "union unsigned using virtual void volatile wchar_t while xor xor_eq std";
  std::ranges::replace_if(name, std::not_fn(in_word), '_');
  if (!is_identifier(name)) name.insert(0, "source_");
  return has_word(reserved, name) ? name + "_" : name;
}

inline constexpr std::string_view header_form =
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

/// It needs only the standard library, and has a field for each of `parameters`.
inline std::string winners_header(const tuning_results& results,
                                  const std::vector<parameter>& parameters) {
  const space variants({.parameters = parameters});
  bool wide = false;
  std::string cases;
  for (const winner& entry : results.winners) {
    const auto values = entry.parameters ? variants.from_macros(*entry.parameters) : std::nullopt;
    if (!values) continue;
    const strings axes =
        mapped(entry.key.axes, [](auto& at) { return string_literal(value_text(at.value)); });
    strings fields;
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

}  // namespace gpubench::detail::tools::tuning
