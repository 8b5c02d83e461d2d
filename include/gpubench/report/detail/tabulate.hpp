// What a person is shown of results: the tables of each benchmark and device.
#pragma once

#include <cstddef>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <gpubench/report/detail/cause_tables.hpp>
#include <gpubench/report/detail/time_table.hpp>

namespace gpubench::detail {

/// Rows with the same key share a table.
inline std::string table_key(const result& row) {
  return row.benchmark + '\0' + device_caption(row);
}

/// Takes out the rows that are skipped for a reason that many share, and returns a line for each.
inline std::vector<std::string> sum_up_skips(row_list& rows) {
  constexpr std::size_t most_listed = 5;
  std::map<std::string, row_list> by_reason;
  for (const result* row : rows) {
    if (row->status == result_status::skipped) by_reason[row->reason].push_back(row);
  }
  std::vector<std::string> lines;
  for (const auto& [reason, same] : by_reason) {
    if (same.size() <= most_listed) continue;
    lines.push_back(
        fmt::format("{} skipped, from {} on: {}", same.size(), row_label(*same[0]), reason));
  }
  std::erase_if(rows, [&](const result* row) {
    return row->status == result_status::skipped && by_reason[row->reason].size() > most_listed;
  });
  return lines;
}

inline std::vector<table> tabulate(std::span<const result> results) {
  std::vector<row_list> groups = group_by(results, table_key);
  std::vector<table> tables;
  for (auto& rows : groups) {
    const table bare{.title = rows.front()->benchmark, .caption = device_caption(*rows.front())};
    std::vector<std::string> skips = sum_up_skips(rows);
    const auto standing = rank_contenders(rows);
    tables.push_back(rows.empty() ? bare : time_table(rows, standing));
    tables.back().remarks = std::move(skips);
    for (table more : {kernel_table(rows), unit_table(rows), counter_table(rows)}) {
      if (more.rows() > 0) tables.push_back(std::move(more));
    }
  }
  return tables;
}

/// A line for each model of GPU, and one for the run.
inline std::vector<std::string> context_lines(const run_context& context) {
  name_index models;
  for (const auto& device : context.devices) {
    std::string line = device.name;
    if (device.peak_bytes_per_second > 0) {
      line += ", peak " + format_rate(device.peak_bytes_per_second, "B/s");
    }
    models(device.driver.empty() ? line : line + ", driver " + device.driver);
  }
  if (context.devices.empty()) models(context.cpu.empty() ? "Host only" : "Host: " + context.cpu);
  std::vector<std::string> run;
  if (!context.gpubench_version.empty()) run.push_back("gpubench " + context.gpubench_version);
  if (!context.toolkit.empty()) run.push_back("CUDA toolkit " + context.toolkit);
  run.push_back(fmt::format("seed {}", context.seed));
  if (context.shard_count > 1) {
    run.push_back(fmt::format("shard {}/{}", context.shard_index, context.shard_count));
  }
  auto lines = models.names();
  lines.push_back(join(run, ", "));
  return lines;
}

}  // namespace gpubench::detail
