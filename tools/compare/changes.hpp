// What changed between two builds, row by row.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <gpubench/core/enums.hpp>
#include <gpubench/core/report.hpp>
#include <gpubench/stats/detail/intervals.hpp>

namespace gpubench::detail::tools {

/// The most pressing first.
enum class outcome { slower, failed, missing, skipped, faster, undecided, added, same, untimed };

struct change_rules {
  double threshold_percent = 2;            ///< A smaller change does not matter.
  std::optional<double> spread_percent{};  ///< Between processes, in place of the built-in model.
  std::vector<std::string> allow{};        ///< Which of "cache", "clock" and "device" may differ.
};

/// Changes are shares of the base's time: 0.03 takes 3% longer.
struct time_change {
  double base_seconds = 0;
  double new_seconds = 0;
  double change = 0;
  double low = 0;  ///< All rows' intervals hold together 95% of the time.
  double high = 0;
  std::optional<timer_kind> timer{};  ///< Empty when the sides were read on different clocks.
};

/// Points into the reports that were compared.
struct row_change {
  const result* before = nullptr;
  const result* after = nullptr;
  outcome kind = outcome::untimed;
  std::optional<time_change> time{};

  [[nodiscard]] const result& row() const { return after != nullptr ? *after : *before; }
};

struct change_list {
  std::vector<row_change> rows{};
  std::vector<std::string> notes{};  ///< Other differences between the runs.
  std::size_t rounds = 1;            ///< Processes on each side.
  double threshold_percent = 0;

  [[nodiscard]] std::size_t count(outcome kind) const;
};

/// One process of each build.
struct run_pair {
  const report* base = nullptr;
  const report* next = nullptr;
};

/// `risk` is the chance that any interval misses. Throws `usage_error` for rows that cannot be
/// compared.
change_list compare_rounds(std::span<const run_pair> rounds, const change_rules& rules,
                           double risk);

inline change_list compare_runs(const report& base, const report& next, const change_rules& rules) {
  return compare_rounds(std::array{run_pair{&base, &next}}, rules, whole_risk);
}

}  // namespace gpubench::detail::tools

template <>
inline constexpr std::array<std::string_view, 9>
    gpubench::detail::enum_names<gpubench::detail::tools::outcome>{
        "slower",    "newly failed", "missing", "newly skipped", "faster",
        "undecided", "new",          "same",    "still untimed"};
