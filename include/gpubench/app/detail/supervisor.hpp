// The supervisor: hands cases to workers and keeps what they finish. It never touches CUDA.
#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <list>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <gpubench/app/detail/context.hpp>
#include <gpubench/app/detail/display.hpp>
#include <gpubench/app/detail/journal.hpp>
#include <gpubench/app/detail/lane.hpp>
#include <gpubench/app/detail/outputs.hpp>
#include <gpubench/app/detail/request.hpp>
#include <gpubench/app/detail/signals.hpp>
#include <gpubench/app/run.hpp>

namespace gpubench::detail {

class supervisor {
 public:
  supervisor(request asked, run_context context, const run_hooks& with)
      : asked_(std::move(asked)),
        with_(with),
        run_{.context = std::move(context)},
        outputs_(asked_.outputs),
        display_(asked_) {}

  int run() {
    if (const auto path = outputs_.journal_path()) journal_.emplace(*path);
    if (asked_.resume && !journal_)
      throw usage_error("--resume needs a --json, --csv or --md file");
    open_gpus();
    if (asked_.resume) take_earlier_rows();
    if (with_.on_start) with_.on_start(run_.context);
    begin();

    // Whatever stops the run, what has finished is written first.
    std::exception_ptr stopped;
    try {
      run_lanes(gpus_);
      gpus_.clear();
      if (next_case(std::nullopt, asked_.part.index)) {
        std::list<lane> host;
        host.emplace_back(plan(), asked_, with_.setup, std::nullopt);
        run_lanes(host);
      }
      run_.context.complete = true;
    } catch (...) {
      stopped = std::current_exception();
      gpus_.clear();
    }
    finish();
    if (stopped) std::rethrow_exception(stopped);
    const bool failed =
        std::ranges::count(run_.results, result_status::failed, &result::status) > 0;
    return failed ? exit_status::case_failed : exit_status::success;
  }

 private:
  using case_key = std::pair<std::size_t, std::optional<int>>;

  static case_key key_of(const result& row) { return {row.case_index, row.device_index}; }

  [[nodiscard]] case_plan& plan() { return run_.context.plan; }

  /// With no GPU, a plain run falls back on the host benchmarks; one that asked for a GPU fails.
  void open_gpus() {
    const auto on_gpu = [](const sweep& entry) { return !entry.host; };
    std::vector<sweep>& sweeps = plan().sweeps;
    if (std::ranges::none_of(sweeps, on_gpu)) return;
    if (!asked_.in_process && cuda_has_started()) {
      display_.notice(
          "CUDA was used before gpubench::run, so a fault will end the whole run; "
          "move that code into the setup hook");
      asked_.in_process = true;
    }
    try {
      start_gpu_lanes();
    } catch (const no_gpu_error& problem) {
      const bool chosen = asked_.devices.given || !asked_.chosen.benchmarks.empty();
      if (chosen || std::ranges::all_of(sweeps, on_gpu)) throw;
      display_.notice(std::string(problem.what()) + "; running only the host benchmarks");
      std::erase_if(sweeps, on_gpu);
    }
    for (const lane& gpu : gpus_) run_.context.devices.push_back(gpu.info());
  }

  void start_gpu_lanes() {
    const auto start = [&](int index, bool wrap) {
      gpus_.emplace_back(plan(), asked_, with_.setup, index, wrap);
    };
    if (asked_.devices.all_gpus) {
      start(0, false);
      for (int index = 1; index < gpus_.front().gpu_count(); ++index) start(index, false);
    } else if (asked_.devices.given) {
      for (const int index : asked_.devices.gpus) start(index, false);
    } else {
      start(asked_.part.local_rank, true);
    }
  }

  /// From the journal, or from the result file of a run that finished and so removed its journal.
  void take_earlier_rows() {
    std::string source = journal_->path();
    std::optional<report> earlier = journal_->earlier_run();
    if (const auto file = outputs_.file("json");
        !earlier && file && std::filesystem::exists(*file)) {
      source = *file;
      earlier = read_report(source);
    }
    if (!earlier) return;
    in_context(source, [&] { require_same_run(earlier->context, run_.context); });
    run_.results = std::move(earlier->results);
    for (const result& row : run_.results) done_.insert(key_of(row));
  }

  void begin() {
    if (journal_) {
      if (const auto moved = asked_.resume ? std::nullopt : journal_->set_aside()) {
        display_.notice("starting again without --resume; the unfinished run is in " + *moved);
      }
      journal_->begin_run(run_.context, run_.results);
    }
    std::size_t total = 0;
    std::size_t first = 0;
    const auto below = [&](std::size_t end) {  // This shard's cases with an index below `end`.
      return (end + asked_.part.count - 1 - asked_.part.index) / asked_.part.count;
    };
    for (const sweep& entry : plan().sweeps) {
      total += (below(first + entry.size()) - below(first)) * (entry.host ? 1 : gpus_.size());
      first += entry.size();
    }
    display_.begin(run_.context, total - done_.size(), done_.size());
    for (const result& row : run_.results) {
      display_.add({&row, 1});
      if (with_.on_result) with_.on_result(row);
    }
  }

  /// The first of this shard's cases from `index` on that the device has yet to run.
  std::optional<std::size_t> next_case(std::optional<int> gpu, std::size_t index) {
    std::size_t end = 0;
    for (const sweep& entry : plan().sweeps) {
      for (end += entry.size(); index < end; index += asked_.part.count) {
        if (entry.host != gpu.has_value() && !done_.contains({index, gpu})) return index;
      }
    }
    return std::nullopt;
  }

  /// A worker gets its next case only once the last is in the journal, so a kill loses at most
  /// the case that was running.
  void run_lanes(std::list<lane>& lanes) {
    std::map<const lane*, std::optional<std::size_t>> next;
    for (const lane& each : lanes) next[&each] = next_case(each.gpu(), asked_.part.index);
    for (;;) {
      std::vector<int> running;
      for (lane& each : lanes) {
        if (std::optional<std::size_t>& index = next[&each]; index && !each.busy()) {
          stop_if_interrupted();
          const planned_case planned = plan().at(*index);
          display_.case_started(case_label(planned.source->benchmark, planned.axes));
          each.start(*index);
          index = next_case(each.gpu(), *index + asked_.part.count);
        }
        if (each.busy()) running.push_back(each.fd());
      }
      if (running.empty()) return;
      wait_for(running);
      for (lane& each : lanes) {
        if (auto finished = each.busy() ? each.poll() : std::nullopt) keep(std::move(*finished));
      }
      display_.refresh();
    }
  }

  void keep(finished_case finished) {
    params_read_.insert(finished.params_read.begin(), finished.params_read.end());
    run_.results.insert(run_.results.end(), finished.rows.begin(), finished.rows.end());
    if (journal_) journal_->add_case(finished.rows);
    display_.case_ended(finished.rows);
    for (const result& row : finished.rows) {
      if (with_.on_result) with_.on_result(row);
    }
  }

  void finish() {
    std::ranges::stable_sort(run_.results, {}, key_of);
    const bool begun = run_.context.complete || !run_.results.empty();
    if (!begun) {  // An empty file must not replace an earlier run's results.
      if (journal_) journal_->remove();
      return;
    }
    display_.end(run_.results);
    outputs_.write(run_);
    if (with_.on_finish) with_.on_finish(run_);
    if (!run_.context.complete) {
      if (journal_)
        display_.notice("the run is unfinished; the same command with --resume goes on");
      return;
    }
    if (journal_) journal_->remove();
    for (const auto& [key, value] : asked_.params) {
      if (!done_.empty() || params_read_.contains(key)) continue;
      display_.notice("no benchmark read it: " +
                      unknown_name("--param", key, {params_read_.begin(), params_read_.end()}));
    }
  }

  signal_guard signals_;
  request asked_;
  const run_hooks& with_;
  report run_;
  outputs outputs_;
  display display_;
  std::optional<journal> journal_;
  std::list<lane> gpus_;
  std::set<case_key> done_;  ///< Before this run.
  std::set<std::string> params_read_;
};

}  // namespace gpubench::detail
