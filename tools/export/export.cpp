// `gpubench export`: a result file in other tools' formats.
#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <tuple>

#include <gpubench/report/csv.hpp>
#include <gpubench/report/markdown.hpp>

#include "export/trace.hpp"
#include "shared/json_writer.hpp"
#include "verbs.hpp"

namespace gpubench::detail::tools {
namespace {

using device_key = std::tuple<bool, int, std::string>;
using device_ids = std::map<device_key, std::size_t>;

device_key key_of(const result& row) {
  return {row.device == host_device_name, row.device_index.value_or(0), row.device};
}

/// NVBench's scripts read only its "cold" GPU tags, so every clock and cache mode goes there.
json nvbench_summaries(const result& row) {
  json all = json::array();
  if (row.status != result_status::ok) return all;
  const auto add_text = [&](const std::string& tag, const char* type, const std::string& value) {
    const json data{{"name", "value"}, {"type", type}, {"value", value}};
    all.push_back({{"tag", "nv/cold/" + tag}, {"data", json::array({data})}});
  };
  const auto add = [&](const std::string& tag, double value) {
    if (std::isfinite(value)) add_text(tag, "float64", exact_text(value));
  };
  const summary& time = row.time;
  add_text("sample_size", "int64", std::to_string(time.count));
  add("time/gpu/min", time.min);
  add("time/gpu/q1", time.q1);
  add("time/gpu/median", time.median);
  add("time/gpu/q3", time.q3);
  add("time/gpu/max", time.max);
  add("time/gpu/mean", time.mean);
  add("time/gpu/stdev/absolute", time.stddev);
  add("time/gpu/stdev/relative", time.stddev / time.mean);
  add("time/gpu/iqr/absolute", time.q3 - time.q1);
  add("time/gpu/iqr/relative", (time.q3 - time.q1) / time.median);
  if (row.gpu.sm_clock_hz) add("sm_clock_rate/mean", *row.gpu.sm_clock_hz);
  for (const auto& [name, value, unit] : row.metrics) {
    if (name == "items_per_second") add("bw/item_rate", value);
    if (name == "bandwidth") add("bw/global/bytes_per_second", value);
    if (name == "peak_share") add("bw/global/utilization", value / 100);
  }
  return all;
}

struct nvbench_axis {
  std::size_t widest = 0;  ///< The last alternative of `axis_value` that is needed.
  bool powers_of_two = true;

  void take(const axis_value& value) {
    const auto* whole = std::get_if<std::int64_t>(&value);
    widest = std::max(widest, value.index());
    powers_of_two = powers_of_two && whole != nullptr && *whole > 0 &&
                    std::has_single_bit(static_cast<std::uint64_t>(*whole));
  }

  [[nodiscard]] const char* type() const {
    return std::array{"int64", "float64", "string"}[widest];
  }
};

void write_nvbench_benchmark(json_writer& out, const row_list& rows, const device_ids& ids) {
  name_index names;
  std::map<std::string, nvbench_axis> axes;
  std::set<std::size_t> devices;
  for (const result* row : rows) {
    devices.insert(ids.at(key_of(*row)));
    for (const auto& [name, value] : row->axes) {
      names(name);
      axes[name].take(value);
    }
  }
  const auto declared = mapped(names.names(), [&](const std::string& name) -> json {
    return {{"name", name},
            {"type", axes[name].type()},
            {"flags", axes[name].powers_of_two ? "pow2" : ""}};
  });
  const auto value_of = [&](const coordinate& at) -> json {
    return {{"name", at.name}, {"type", axes[at.name].type()}, {"value", value_text(at.value)}};
  };
  const json head{{"name", full_name(*rows.front())}, {"devices", devices}, {"axes", declared}};
  out.with_list(head, "states", [&] {
    for (const result* row : rows) {
      const std::size_t id = ids.at(key_of(*row));
      const bool failed = row->status == result_status::failed;
      out.value({{"name", case_label("Device=" + std::to_string(id), row->axes)},
                 {"device", id},
                 {"axis_values", mapped(row->axes, value_of)},
                 {"summaries", nvbench_summaries(*row)},
                 {"is_skipped", row->status != result_status::ok},
                 {"skip_reason", (failed ? "failed: " : "") + row->reason}});
    }
  });
}

std::string to_nvbench(const report& run) {
  // From 0, the host last, so that the ordinal of the GPU that a run happened to get does not keep
  // two files from matching.
  device_ids ids;
  for (const result& row : run.results) ids[key_of(row)];
  json devices = json::array();
  for (auto& [device, id] : ids) {
    id = devices.size();
    devices.push_back({{"id", id}, {"name", std::get<2>(device)}});
  }
  const json format{{"major", 1}, {"minor", 0}, {"patch", 0}, {"string", "1.0.0"}};
  const json meta{{"argv", run.context.command_line}, {"version", {{"json", format}}}};
  json_writer out;
  out.with_list({{"meta", meta}, {"devices", devices}}, "benchmarks", [&] {
    for (const auto& rows : group_by(run.results, full_name))
      write_nvbench_benchmark(out, rows, ids);
  });
  return std::move(out).text();
}

/// A counter is a key of its row, so one named as a key of the format gets "metric_" before it.
std::string counter_name(const result& row, std::string name) {
  static const std::set<std::string> reserved{"aggregate_name",
                                              "aggregate_unit",
                                              "big_o",
                                              "cpu_coefficient",
                                              "cpu_time",
                                              "error_message",
                                              "error_occurred",
                                              "family_index",
                                              "iterations",
                                              "label",
                                              "name",
                                              "per_family_instance_index",
                                              "real_coefficient",
                                              "real_time",
                                              "repetition_index",
                                              "repetitions",
                                              "rms",
                                              "run_name",
                                              "run_type",
                                              "skip_message",
                                              "skipped",
                                              "threads",
                                              "time_unit"};
  if (!reserved.contains(name)) return name;
  while (row.find_metric(name) != nullptr) name.insert(0, "metric_");
  return name;
}

/// A repetition for each process, or with only one for each sample; then the aggregates.
void write_gbench_rows(json_writer& out, const result& row, const std::string& name) {
  const std::vector<double>& times =
      row.process_medians.size() > 1 ? row.process_medians : row.samples;
  const auto entry = [&](const std::string& suffix, const char* type, double seconds) {
    return json{{"name", name + suffix},
                {"run_name", name},
                {"run_type", type},
                {"repetitions", times.size()},
                {"threads", 1},
                {"iterations", row.batch},
                {"real_time", seconds * 1e9},
                {"cpu_time", seconds * 1e9},
                {"time_unit", "ns"}};
  };
  json repetition = entry("", "iteration", 0);
  for (std::size_t i = 0; i < times.size(); ++i) {
    if (!std::isfinite(times[i])) continue;
    repetition["repetition_index"] = i;
    repetition["real_time"] = repetition["cpu_time"] = times[i] * 1e9;
    out.value(repetition);
  }
  for (const auto& [statistic, seconds] : std::map<std::string, double>{
           {"mean", row.time.mean}, {"median", row.time.median}, {"stddev", row.time.stddev}}) {
    if (!std::isfinite(seconds)) continue;
    json aggregate = entry("_" + statistic, "aggregate", seconds);
    aggregate["aggregate_name"] = statistic;
    aggregate["aggregate_unit"] = "time";
    for (const auto& counter : row.metrics) {
      if (statistic == "median") aggregate.emplace(counter_name(row, counter.name), counter.value);
    }
    out.value(aggregate);
  }
}

std::string to_gbench(const report& run) {
  const json context{{"date", run.context.started},
                     {"host_name", run.context.hostname},
                     {"executable", run.context.program}};
  std::map<std::string, std::size_t> uses;
  json_writer out;
  out.with_list({{"context", context}}, "benchmarks", [&] {
    for (const auto& row : run.results) {
      std::string name = full_name(row);
      for (const auto& axis : row.axes) name += "/" + axis.name + ":" + value_text(axis.value);
      if (row.device_index && run.context.devices.size() > 1) {
        name += "/device:" + std::to_string(*row.device_index);
      }
      // Rows of one name would be read as repetitions of one another.
      if (const std::size_t use = ++uses[name]; use > 1) name += "#" + std::to_string(use);
      if (row.status == result_status::ok) write_gbench_rows(out, row, name);
    }
  });
  return std::move(out).text();
}

}  // namespace

int export_main(command_line& line, const terminal& io) {
  const std::map<std::string, std::string (*)(const report&)> writers{{"nvbench", to_nvbench},
                                                                      {"gbench", to_gbench},
                                                                      {"csv", to_csv},
                                                                      {"md", to_markdown},
                                                                      {"trace", to_trace}};
  const strings names = mapped(writers, [](const auto& entry) { return entry.first; });
  const std::string& input = line.require({"RESULT", "A result file"});
  const std::string& format =
      line.require({.usage = "--format NAME", .help = join(names, ", "), .choices = names});
  const std::string& output = line.require(output_flag);
  if (!line.parse()) return exit_status::success;

  const output_claims held = claim_outputs({{output, "--output"}}, {input});
  write_output(output, writers.at(format)(load_report(input)), io);
  return exit_status::success;
}

}  // namespace gpubench::detail::tools
