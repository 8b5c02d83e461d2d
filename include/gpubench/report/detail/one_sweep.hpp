// Whether the rows of two runs may stand in one result file.
#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <gpubench/core/detail/spelling.hpp>
#include <gpubench/core/report.hpp>

namespace gpubench::detail {

/// The warning on the rows of a case that still lacks some of its processes.
inline constexpr std::string_view unfinished_code = "unfinished";

inline std::optional<std::string> why_not_one_sweep(const run_context& one,
                                                    const run_context& other) {
  const auto settings = [](const run_context& context) {
    std::vector<std::string> given{"seed=" + std::to_string(context.seed)};
    for (const auto& [key, value] : context.settings) given.push_back(key + "=" + value);
    std::ranges::sort(given);
    return "'" + join(given, " ") + "'";
  };
  if (settings(one) != settings(other)) {
    return "the settings differ: " + settings(one) + " and " + settings(other);
  }
  if (one.plan != other.plan) return "the plans hold other benchmarks or axis values";
  return std::nullopt;
}

}  // namespace gpubench::detail
