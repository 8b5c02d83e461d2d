// `gpubench export`: a result file in other tools' formats.
#include <algorithm>
#include <bit>
#include <map>
#include <set>
#include <tuple>

#include <gpubench/report/csv.hpp>
#include <gpubench/report/detail/serialize.hpp>
#include <gpubench/report/markdown.hpp>

#include "commands.hpp"

namespace gpubench::detail::tools {
namespace {

/// Numbers the devices from 0, the host last, so that the ordinal of the GPU that a run happened
/// to get does not keep two files from matching.
class device_ids {
 public:
  explicit device_ids(const report& run) {
    for (const auto& row : run.results) ids_[key(row)];
    std::size_t next = 0;
    for (auto& [device, id] : ids_) id = next++;
  }

  std::size_t operator()(const result& row) const { return ids_.at(key(row)); }

  [[nodiscard]] json list() const {
    json all = json::array();
    for (const auto& [device, id] : ids_)
      all.push_back({{"id", id}, {"name", std::get<2>(device)}});
    return all;
  }

 private:
  using device_key = std::tuple<bool, int, std::string>;
  static device_key key(const result& row) {
    return {row.device == host_device_name, row.device_index.value_or(0), row.device};
  }
  std::map<device_key, std::size_t> ids_;
};

/// Adds `"key": [` to the end of a dumped object. Long lists are then appended as text.
std::string with_open_list(const json& object, const std::string& key) {
  std::string text = dump_line(object);
  text.back() = ',';
  return text + '"' + key + "\":[";
}

void append_element(std::string& text, const std::string& element) {
  text.append(text.back() == '[' ? "\n" : ",\n").append(element);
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

std::string nvbench_benchmark(const row_list& rows, const device_ids& id_of) {
  name_index names;
  std::map<std::string, nvbench_axis> axes;
  std::set<std::size_t> devices;
  for (const result* row : rows) {
    devices.insert(id_of(*row));
    for (const auto& [name, value] : row->axes) {
      names(name);
      axes[name].take(value);
    }
  }
  json declared = json::array();
  for (const auto& name : names.names()) {
    declared.push_back({{"name", name},
                        {"type", axes[name].type()},
                        {"flags", axes[name].powers_of_two ? "pow2" : ""}});
  }
  std::string text = with_open_list(
      {{"name", full_name(*rows.front())}, {"devices", devices}, {"axes", declared}}, "states");
  for (const result* row : rows) {
    json values = json::array();
    for (const auto& [name, value] : row->axes) {
      values.push_back({{"name", name}, {"type", axes[name].type()}, {"value", value_text(value)}});
    }
    const bool failed = row->status == result_status::failed;
    append_element(
        text, dump_line({{"name", case_label("Device=" + std::to_string(id_of(*row)), row->axes)},
                         {"device", id_of(*row)},
                         {"axis_values", std::move(values)},
                         {"summaries", nvbench_summaries(*row)},
                         {"is_skipped", row->status != result_status::ok},
                         {"skip_reason", (failed ? "failed: " : "") + row->reason}}));
  }
  return text + "]}";
}

std::string to_nvbench(const report& run) {
  const device_ids id_of(run);
  const std::vector<row_list> groups = group_by(run.results, full_name);
  const json format{{"major", 1}, {"minor", 0}, {"patch", 0}, {"string", "1.0.0"}};
  const json meta{{"argv", run.context.command_line}, {"version", {{"json", format}}}};
  std::string text = with_open_list({{"meta", meta}, {"devices", id_of.list()}}, "benchmarks");
  for (const auto& rows : groups) append_element(text, nvbench_benchmark(rows, id_of));
  return text + "\n]}\n";
}

/// A repetition for each sample, then the aggregates.
void append_gbench_rows(std::string& text, const result& row, const std::string& name) {
  const auto entry = [&](const std::string& suffix, const char* type, double seconds) {
    return json{{"name", name + suffix},
                {"run_name", name},
                {"run_type", type},
                {"repetitions", row.samples.size()},
                {"threads", 1},
                {"iterations", row.batch},
                {"real_time", seconds * 1e9},
                {"cpu_time", seconds * 1e9},
                {"time_unit", "ns"}};
  };
  json repetition = entry("", "iteration", 0);
  for (std::size_t i = 0; i < row.samples.size(); ++i) {
    if (!std::isfinite(row.samples[i])) continue;
    repetition["repetition_index"] = i;
    repetition["real_time"] = repetition["cpu_time"] = row.samples[i] * 1e9;
    append_element(text, dump_line(repetition));
  }
  for (const auto& [statistic, seconds] :
       {std::pair<std::string, double>{"mean", row.time.mean},
        std::pair<std::string, double>{"median", row.time.median},
        std::pair<std::string, double>{"stddev", row.time.stddev}}) {
    if (!std::isfinite(seconds)) continue;
    json aggregate = entry("_" + statistic, "aggregate", seconds);
    aggregate["aggregate_name"] = statistic;
    aggregate["aggregate_unit"] = "time";
    for (const auto& counter : row.metrics) {
      if (statistic == "median") aggregate.emplace(counter.name, counter.value);
    }
    append_element(text, dump_line(aggregate));
  }
}

std::string to_gbench(const report& run) {
  const json context{{"date", run.context.started},
                     {"host_name", run.context.hostname},
                     {"executable", run.context.program}};
  std::string text = with_open_list({{"context", context}}, "benchmarks");
  std::map<std::string, std::size_t> uses;
  for (const auto& row : run.results) {
    std::string name = full_name(row);
    for (const auto& axis : row.axes) name += "/" + axis.name + ":" + value_text(axis.value);
    if (row.device_index && run.context.devices.size() > 1) {
      name += "/device:" + std::to_string(*row.device_index);
    }
    // Rows of one name would be read as repetitions of one another.
    if (const std::size_t use = ++uses[name]; use > 1) name += "#" + std::to_string(use);
    if (row.status == result_status::ok) append_gbench_rows(text, row, name);
  }
  return text + "\n]}\n";
}

}  // namespace

int run_export(const export_options& given, const terminal& io) {
  const std::map<std::string, std::string (*)(const report&)> writers{
      {"nvbench", to_nvbench}, {"gbench", to_gbench}, {"csv", to_csv}, {"md", to_markdown}};
  if (!writers.contains(given.format)) {
    throw usage_error(unknown_name("format", given.format, {"nvbench", "gbench", "csv", "md"}));
  }
  check_outputs({given.output_path}, {given.path});
  write_output(given.output_path, writers.at(given.format)(load_report(given.path)), io);
  return exit_status::success;
}

}  // namespace gpubench::detail::tools
