#include <algorithm>
#include <set>
#include <utility>

#include <gpubench/app/detail/open_device.hpp>
#include <gpubench/measure/detail/host_device.hpp>
#include <gpubench/report/detail/file.hpp>
#include <gpubench/suite/detail/variants.hpp>

#include "shared/files.hpp"
#include "shared/process.hpp"
#include "tune/measure/runner.hpp"

namespace gpubench::detail::tools::tuning {
namespace {

/// Follows a running program's journal. After a failure the process may be damaged, and each of a
/// hanging variant's cases would take its full time, so the run ends at the first.
class journal_watch {
 public:
  journal_watch(std::string path, double patience_seconds)
      : path_(std::move(path)), patience_seconds_(patience_seconds) {}

  bool failed() {
    std::error_code absent;
    const std::uintmax_t size = std::filesystem::file_size(path_, absent);
    if (absent || size == size_) return false;
    size_ = size;
    grew_at_ = steady_seconds();
    try {
      return read_file(path_).find(R"("status":"failed","reason")") != std::string::npos;
    } catch (const usage_error&) {
      return false;  // The run has just ended, and removed it.
    }
  }

  /// Outside any case, where the program's own limit does not reach.
  [[nodiscard]] bool hung() const { return steady_seconds() - grew_at_ > patience_seconds_; }

 private:
  std::string path_;
  double patience_seconds_;
  std::uintmax_t size_ = 0;
  double grew_at_ = steady_seconds();
};

timing failure(trial_status status, const result& row, const std::string& why) {
  const std::string where = case_label(row.name, row.axes);
  return {.status = status,
          .reason = where.empty() ? why : why + " (" + where.substr(where[0] == ' ' ? 1 : 0) + ")"};
}

timing failure_of(const result& row) {
  const bool wrong = row.reason.starts_with("wrong output");
  const bool killed = row.reason.ends_with("(--kill-after)");
  return failure(wrong    ? trial_status::wrong_output
                 : killed ? trial_status::timed_out
                          : trial_status::run_failed,
                 row, row.reason);
}

}  // namespace

runner::runner(tuning_case subject, build baseline, command flags,
               std::optional<double> kill_after_seconds, const run_request& request)
    : subject_(std::move(subject)),
      baseline_(std::move(baseline)),
      flags_(std::move(flags)),
      kill_after_seconds_(kill_after_seconds) {
  const double start = steady_seconds();
  const program_run run = launch(baseline_, {""}, request);
  baseline_run_seconds_ = steady_seconds() - start;
  if (!kill_after_seconds_) kill_after_seconds_ = std::ceil(5 + 5 * baseline_run_seconds_);

  std::set<std::size_t> cases;
  for (const result& row : run.rows) {
    cases.insert(row.case_index);
    if (row.status == result_status::failed) {
      throw error("the baseline failed: " + failure_of(row).reason);
    }
    if (row.status != result_status::ok) continue;
    rows_.push_back(describe(row));
    rows_.back().weight /= static_cast<double>(std::ranges::count_if(run.rows, [&](auto& other) {
      return other.case_index == row.case_index && other.status == result_status::ok;
    }));
    rows_verified_.push_back(row.verified);
  }
  if (!run.complaint.empty()) throw error("the baseline failed: " + run.complaint);
  case_count_ = cases.size();
  verified_ = std::ranges::count(rows_verified_, false) == 0;
  first_baseline_ = read(run, "").value();
}

row_speedup runner::describe(const result& row) const {
  row_speedup described{.name = row.name};
  for (const axis& entry : subject_.cases.axes) {
    const axis_value* value = row.find_axis(entry.name);
    if (entry.compile_time || value == nullptr) continue;
    described.axes.push_back({entry.name, *value});
    for (std::size_t i = 0; entry.weighted && i < entry.values.size(); ++i) {
      if (entry.values[i] == *value) described.weight *= importance(i, entry.values.size());
    }
  }
  return described;
}

std::vector<double> runner::weights() const {
  std::vector<double> all;
  all.reserve(rows_.size());
  for (const row_speedup& row : rows_) all.push_back(row.weight);
  return all;
}

runner::program_run runner::launch(const build& built, const std::vector<std::string>& suffixes,
                                   const run_request& request) const {
  const temporary_folder folder(*built.folder / "");
  const std::string file = folder / "rows.json";
  command words{built.program(), "--quiet",      "--json", file,
                "--devices",     request.device, "--seed", std::to_string(request.seed)};
  const auto add = [&](const command& more) {
    words.insert(words.end(), more.begin(), more.end());
  };
  add(request.careful ? command{"--precision", "0.5", "--budget", "0.25"}
                      : command{"--samples", "5", "--budget", "0.1"});
  if (kill_after_seconds_) add({"--kill-after", exact_text(*kill_after_seconds_)});
  add(flags_);
  add(subject_.axis_flags);
  for (const auto& suffix : suffixes) add({"--benchmark=" + subject_.key.benchmark + suffix});

  journal_watch watch(file + ".journal",
                      30 + 2 * kill_after_seconds_.value_or(options{}.kill_after_seconds));
  const finished_process ran =
      run_process(words, [&] { return request.stop() || watch.failed() || watch.hung(); });
  if (ran.status == exit_status::no_gpu && !ran.stopped &&
      ran.err.find("GPU") != std::string::npos) {
    throw no_gpu_error(main_complaint(ran.err));
  }
  program_run run{.hung = watch.hung()};
  if (std::filesystem::exists(file)) run.rows = load_report(file).results;
  if (ran.status != 0 || run.rows.empty()) {
    const std::string said = main_complaint(ran.err);
    run.complaint = run.hung ? "the program hung outside any case"
                             : "the program " + ran.ending() + (said.empty() ? "" : ": " + said);
  }
  return run;
}

/// Nothing if that variant's cases did not all end.
std::optional<timing> runner::read(const program_run& run, const std::string& suffix) const {
  std::vector<std::pair<const result*, row_speedup>> own;
  std::set<std::size_t> cases;
  for (const result& row : run.rows) {
    if (row.benchmark != subject_.key.benchmark + suffix) continue;
    if (row.status == result_status::failed) return failure_of(row);
    own.emplace_back(&row, describe(row));
    cases.insert(row.case_index);
  }
  if (own.empty() || (cases.size() < case_count_ && !run.complaint.empty())) return std::nullopt;

  timing found;
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    const auto match = std::ranges::find_if(own, [&](const auto& entry) {
      return entry.second.axes == rows_[i].axes &&
             (entry.second.name == rows_[i].name ||
              (entry.second.name.empty() && entry.first->status != result_status::ok));
    });
    if (match == own.end()) {
      return timing{trial_status::run_failed, "it lacks the baseline's row '" +
                                                  case_label(rows_[i].name, rows_[i].axes) + "'"};
    }
    const result& row = *match->first;
    if (row.status != result_status::ok) return failure(trial_status::skipped, row, row.reason);
    if (rows_verified_[i] && !row.verified) {
      return failure(trial_status::wrong_output, row,
                     "it has no verify hook, but the baseline has");
    }
    found.seconds.push_back(row.time.median);
    found.low.push_back(row.time.low);
    found.samples += row.time.count;
  }
  return found;
}

timing runner::time_baseline(const run_request& request) const {
  const program_run run = launch(baseline_, {""}, request);
  return read(run, "").value_or(timing{trial_status::run_failed, run.complaint});
}

variant_timings runner::time_variants(const build& built, std::span<const std::size_t> slots,
                                      const run_request& request) const {
  variant_timings found;
  while (found.size() < slots.size() && !request.stop()) {
    std::vector<std::string> suffixes;
    for (const std::size_t slot : slots.subspan(found.size())) {
      suffixes.push_back(variant_suffix(slot));
    }
    const program_run run = launch(built, suffixes, request);
    for (const std::string& suffix : suffixes) {
      std::optional<timing> next = read(run, suffix);
      const bool sound = next && (next->ok() || next->status == trial_status::skipped);
      // A failure counts only in a process where no neighbour ran first.
      if (!sound && (suffix != suffixes[0] || request.stop())) break;
      if (!next && !built.shared) {
        next = {run.hung ? trial_status::timed_out : trial_status::run_failed, run.complaint};
      }
      found.push_back(std::move(next));
      if (!sound) break;
    }
  }
  return found;
}

}  // namespace gpubench::detail::tools::tuning
