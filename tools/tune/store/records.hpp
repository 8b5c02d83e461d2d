// What tuning leaves behind: trials, finalists and winners.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <gpubench/core/enums.hpp>
#include <gpubench/core/result.hpp>

#include "tune/space/space.hpp"

namespace gpubench::detail::tools::tuning {

enum class trial_status { ok, compile_failed, run_failed, wrong_output, timed_out, skipped };

enum class outcome_kind {
  improved,       ///< A new winner.
  winner_stays,   ///< Nothing beat the earlier winner.
  default_stays,  ///< Nothing beat the baseline.
  untried,        ///< No variant was measured.
};

/// What gets a winner of its own.
struct case_key {
  std::string benchmark{};
  std::vector<coordinate> axes{};  ///< Those tagged {ct}.
  std::string architecture{};      ///< "sm_90" or "host"

  bool operator==(const case_key&) const = default;
};

/// One variant, as the search or the confirmation saw it. Only one that is ok has speed-ups.
struct trial {
  std::string variant{};
  std::vector<coordinate> parameters{};  ///< By macro.
  trial_status status = trial_status::ok;
  std::string reason{};
  std::optional<double> speedup{};
  std::optional<double> worst_speedup{};
  std::size_t samples = 0;

  [[nodiscard]] bool ok() const { return status == trial_status::ok; }
};

struct row_speedup {
  std::string name{};
  std::vector<coordinate> axes{};  ///< Those not tagged {ct}.
  double weight = 1;
  double speedup = 1;
};

/// The answer for one case. Its figures come from the confirmation alone.
struct winner {
  case_key key{};
  std::string device{};
  outcome_kind outcome = outcome_kind::untried;
  std::optional<std::vector<coordinate>> parameters{};  ///< Nothing when the default stays.
  std::string variant{};
  double speedup = 1;
  double low = 1;
  double high = 1;
  double worst_speedup = 1;
  bool verified = false;
  std::size_t rounds = 0;
  std::vector<row_speedup> rows{};
  std::vector<parameter> ranges{};
  std::vector<std::string> constraints{};
  std::vector<trial> finalists{};
  std::vector<trial> trials{};  ///< In the order measured.
};

struct tuning_results {
  std::string source{};  ///< The file's name, without its folder.
  std::string gpubench_version{};
  std::vector<winner> winners{};
};

/// The limits under which a case was searched to its end and confirmed.
struct search_limits {
  double budget_seconds = 0;
  std::optional<std::size_t> trials{};
};

struct journal_entry {
  double seconds = 0;  ///< Of the budget, spent so far.
  case_key key{};
  std::optional<trial> tried{};
  std::optional<search_limits> confirmed{};
};

}  // namespace gpubench::detail::tools::tuning

namespace gpubench::detail {

template <>
inline constexpr std::array<std::string_view, 6> enum_names<tools::tuning::trial_status>{
    "ok", "compile_failed", "run_failed", "wrong_output", "timed_out", "skipped"};
template <>
inline constexpr std::array<std::string_view, 4> enum_names<tools::tuning::outcome_kind>{
    "improved", "winner_stays", "default_stays", "untried"};

}  // namespace gpubench::detail
