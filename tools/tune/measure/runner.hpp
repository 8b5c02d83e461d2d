// Runs built programs on one compile-time case, and reads what they measured.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <gpubench/core/report.hpp>

#include "tune/compile/builder.hpp"
#include "tune/confirm/contest.hpp"

namespace gpubench::detail::tools::tuning {

struct tuning_case {
  case_key key{};
  sweep cases{};          ///< Of its benchmark, for all values of the {ct} axes.
  command axis_flags{};   ///< They select its own.
  std::string defines{};  ///< TUNE_<Axis>, which spare a variant the other cases' code.
  type_sizes sizes{};
};

/// The compile-time cases that the baseline has among the benchmarks and axis values asked for.
/// The program's `flags` are tried here too, so that a slip in them displaces no journal.
std::vector<tuning_case> list_cases(const build& baseline, const std::string& architecture,
                                    const std::vector<std::string>& benchmarks,
                                    const std::vector<std::string>& axes, const command& flags,
                                    const stop_check& stop);

struct run_request {
  std::string device{};
  bool careful = false;  ///< Otherwise a few samples, which is enough to see a clear loser.
  std::uint64_t seed = 1;
  stop_check stop{};
};

/// No timing means that the program broke in a way that may not be this variant's fault.
using variant_timings = std::vector<std::optional<timing>>;

class runner {
 public:
  /// Runs the baseline once, to learn the rows and how long they take.
  runner(tuning_case subject, build baseline, command flags,
         std::optional<double> kill_after_seconds, const run_request& request);

  [[nodiscard]] const tuning_case& subject() const { return subject_; }
  /// Those that the baseline measured, with their weights. None if it skipped them all.
  [[nodiscard]] const std::vector<row_speedup>& rows() const { return rows_; }
  [[nodiscard]] std::vector<double> weights() const;
  [[nodiscard]] bool verified() const { return verified_; }
  [[nodiscard]] const timing& first_baseline() const { return first_baseline_; }
  [[nodiscard]] double baseline_run_seconds() const { return baseline_run_seconds_; }

  [[nodiscard]] timing time_baseline(const run_request& request) const;

  /// In as few processes as will do. Fewer timings than slots if it was asked to stop.
  [[nodiscard]] variant_timings time_variants(const build& built,
                                              std::span<const std::size_t> slots,
                                              const run_request& request) const;

 private:
  struct program_run {
    std::vector<result> rows{};
    std::string complaint{};
    bool hung = false;
  };

  [[nodiscard]] program_run launch(const build& built, const std::vector<std::string>& suffixes,
                                   const run_request& request) const;
  [[nodiscard]] std::optional<timing> read(const program_run& run, const std::string& suffix) const;
  [[nodiscard]] row_speedup describe(const result& row) const;

  tuning_case subject_;
  build baseline_;
  command flags_;
  std::optional<double> kill_after_seconds_;
  std::vector<row_speedup> rows_;
  std::vector<bool> rows_verified_;
  std::size_t case_count_ = 0;
  bool verified_ = false;
  timing first_baseline_;
  double baseline_run_seconds_ = 0;
};

}  // namespace gpubench::detail::tools::tuning
