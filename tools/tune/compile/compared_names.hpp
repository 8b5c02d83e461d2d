// `#if TUNE_MODE == fast` holds for every name that is no macro, as each of them counts as 0 there.
#pragma once

#include <map>
#include <set>
#include <string>

#include "tune/space/cpp_text.hpp"
#include "tune/space/space.hpp"

namespace gpubench::detail::tools::tuning {

struct compared_names {
  const std::vector<parameter>& parameters;
  std::map<std::string, std::string> compared_at{};  ///< "file:line", by macro.
  std::set<std::string, std::less<>> macros{"true", "false"};

  void read(const std::string& file, std::string_view text) {
    if (std::ranges::all_of(parameters, [](auto& range) { return range.names.empty(); })) return;
    std::size_t number = 0;
    for (const std::string_view line : lines_of(text)) {
      ++number;
      const auto [name, rest] = directive_on(line);
      if (name == "define") macros.emplace(first_word(rest));
      if (name != "if" && name != "elif") continue;
      const std::string test = code_of(rest);
      for (const parameter& range : parameters) {
        if (!has_word(test, range.macro) || test.find('=') == npos) continue;
        compared_at.try_emplace(range.macro, file + ":" + std::to_string(number));
      }
    }
  }

  [[nodiscard]] strings warnings() const {
    const auto unknown = [&](auto& name) { return is_identifier(name) && !macros.contains(name); };
    strings found;
    for (const parameter& range : parameters) {
      if (!compared_at.contains(range.macro) || std::ranges::none_of(range.names, unknown))
        continue;
      found.push_back(compared_at.at(range.macro) + " compares " + range.macro +
                      " in #if, where a name that is no macro counts as 0; use if constexpr");
    }
    return found;
  }
};

}  // namespace gpubench::detail::tools::tuning
