// Runs one case and turns whatever happens into rows.
#pragma once

#include <algorithm>
#include <cstddef>
#include <exception>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpubench/core/detail/bound.hpp>
#include <gpubench/core/detail/engine.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/core/result.hpp>
#include <gpubench/core/throughput.hpp>
#include <gpubench/suite/detail/case_recorder.hpp>
#include <gpubench/suite/detail/registry.hpp>
#include <gpubench/suite/state.hpp>

namespace gpubench::detail {

/// The instance that was compiled for `point`. Planning has checked that there is one.
inline const instance& instance_for(const benchmark& source, const std::vector<coordinate>& point) {
  for (const instance& candidate : source.instances) {
    bool matches = true;
    for (std::size_t i = 0; i < point.size() && matches; ++i) {
      const declared_axis& declared = source.axes[i];
      matches = !declared.compiled ||
                declared.described.values[candidate.rules[i].choice] == point[i].value;
    }
    if (matches) return candidate;
  }
  throw error(case_label(source.name, point) + " was not compiled");
}

/// How the exception being handled ends the case. A usage error ends the run instead.
inline case_ended ending_of_exception(const engine& device, const std::string& label) {
  try {
    throw;
  } catch (const case_ended& ended) {
    return ended;
  } catch (const usage_error& problem) {
    throw usage_error(label + ": " + problem.what());
  } catch (const wrong_output& problem) {
    return {result_status::failed, problem.what(), failure_kind::wrong_output};
  } catch (const out_of_memory& shortage) {
    return {result_status::skipped, shortage.what()};
  } catch (const std::exception& problem) {
    // Thrust, RMM and `check` have no common type for this, but all quote CUDA's name for it.
    if (std::string_view(problem.what()).find("cudaErrorMemoryAllocation") == std::string::npos) {
      return {result_status::failed, problem.what()};
    }
    return {result_status::skipped, "out of device memory, with " +
                                        format_bytes(static_cast<double>(device.free_bytes())) +
                                        " free: " + problem.what()};
  } catch (...) {
    return {result_status::failed, "the benchmark threw something that is not a std::exception"};
  }
}

/// A row with no time.
inline result ended_row(std::string name, case_ended ended) {
  result row;
  row.name = std::move(name);
  row.status = ended.status;
  row.reason = std::move(ended.reason);
  if (ended.status == result_status::failed) row.failure = ended.failure;
  return row;
}

/// An ending outside any named row stands for the whole case, so it withdraws the unnamed row.
inline void record_ending(case_record& record, case_ended ended) {
  std::erase_if(record.rows, [&](const result& row) { return row.name == record.failed_row; });
  for (result& row : record.rows) {
    if (ended.status == result_status::failed && !row.verified) {
      row.warnings.push_back({"case-failed", "the case failed later, and this row is unverified"});
    }
  }
  record.rows.push_back(ended_row(record.failed_row, std::move(ended)));
}

/// Warns where the declared bytes do not fit the time or the cache mode.
inline void judge_declared_work(result& row, const row_setup& setup, double peak_bytes_per_second,
                                std::size_t cache_bytes) {
  const double moved = std::max(row.work.read_bytes + row.work.written_bytes, row.work.input_bytes);
  if (peak_bytes_per_second > 0 && moved > peak_bytes_per_second * row.time.median) {
    std::string message = "faster than the card's memory; check the declared bytes";
    if (row.cache == cache_mode::warm || row.cache == cache_mode::clean) {
      message += ", or if L2 served part of them, use --cache cold";
    }
    if (row.cache != cache_mode::rotate && !setup.has_reset) {
      message += "; --cache rotate leaves no doubt, for a body that takes (stream, copy)";
    }
    row.warnings.push_back({"above-peak", message});
  }
  const double rotated = moved * static_cast<double>(setup.copies);
  if (row.cache == cache_mode::rotate && moved > 0 && !row.has_warning("small-rotation") &&
      rotated < 1.5 * static_cast<double>(cache_bytes)) {
    row.warnings.push_back(
        {"small-rotation", "all copies together touch only " + format_bytes(rotated) +
                               ", which L2 holds much of; give state::copies the bytes that one "
                               "run touches, or use --cache cold"});
  }
}

inline void finish_row(result& row, const device_info& gpu) {
  if (row.status != result_status::ok) return;
  if (row.time.count == 0) {
    const bool verified = row.verified;
    row = ended_row(row.name, {result_status::skipped, "run once for the profiler, not timed"});
    row.verified = verified;
    return;
  }
  std::vector<metric> rates = throughput(row.work, row.time.median);
  if (row.enqueue_seconds) explain(row, row.work, gpu);  // Only a GPU's body enqueues.
  if (const std::optional<double> share = peak_share_of(row, row.work, gpu)) {
    rates.insert(std::ranges::find(rates, "flops_per_second", &metric::name),
                 {"peak_share", *share, "%"});
  }
  std::erase_if(rates, [&](const metric& rate) { return row.find_metric(rate.name) != nullptr; });
  row.metrics.insert(row.metrics.begin(), rates.begin(), rates.end());
}

/// Leaves at least one row in `record`, each lacking only the case's name, axes and device.
inline void run_case(const benchmark& source, const std::vector<coordinate>& point, engine& device,
                     const device_info& gpu, case_record& record) {
  const std::string label = case_label(source.name, point);
  std::optional<case_ended> ended;
  try {
    device.begin_case(label);
    case_recorder recorder(device, record);
    state s(recorder);
    instance_for(source, point).call(s, point.data());
    if (record.rows.empty()) throw error("the benchmark returned without measuring anything");
  } catch (...) {
    ended = ending_of_exception(device, label);
  }
  try {
    device.end_case();
  } catch (...) {
    // A skip often follows an error that the benchmark saw and meant; only a fault overrules it.
    if (!ended || (ended->status == result_status::skipped && !device.usable())) {
      ended = ending_of_exception(device, label);
    }
  }
  if (ended) record_ending(record, std::move(*ended));
  for (result& row : record.rows) {
    finish_row(row, gpu);
    if (row.status != result_status::ok) continue;
    judge_declared_work(row, record.setups[row.name], gpu.peak_bytes_per_second,
                        device.cache_bytes());
  }
}

}  // namespace gpubench::detail
