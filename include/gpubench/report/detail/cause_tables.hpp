// The tables that show where the time goes: kernels, units and counters.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <gpubench/core/detail/bound.hpp>
#include <gpubench/report/detail/cells.hpp>

namespace gpubench::detail {

/// For the rows that ran several kernels: a column for each of those that weigh most.
inline table kernel_table(row_list rows) {
  constexpr std::size_t most_kernels = 6;
  std::erase_if(rows, [](const result* row) {
    return row->status != result_status::ok || row->kernels.size() < 2;
  });
  if (rows.empty()) return {};
  name_index names;
  std::vector<std::map<std::size_t, kernel_time>> sums(rows.size());
  std::vector<std::pair<double, std::size_t>> weights;  // Negated largest share, and whose.
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const auto& kernel : rows[i]->kernels) {
      const std::size_t k = names(bare_kernel_name(kernel.name) +
                                  (kernel.direction.empty() ? "" : " " + kernel.direction));
      if (k == weights.size()) weights.emplace_back(0, k);
      sums[i][k].calls += kernel.calls;
      sums[i][k].seconds += kernel.seconds;
      weights[k].first = std::fmin(weights[k].first, -sums[i][k].seconds / rows[i]->time.median);
    }
  }
  std::ranges::sort(weights);
  std::set<std::size_t> shown;
  for (std::size_t k = 0; k < std::min(most_kernels, weights.size()); ++k) {
    shown.insert(weights[k].second);
  }

  table out{.caption = "Time in each kernel, summed over its launches"};
  add_keys(out, rows);
  column_set kernels(rows.size());
  column others{.header = "Others"};
  const auto text = [](const kernel_time& sum) {
    return (sum.calls == 1 ? "" : fmt::format("({:g}×) ", sum.calls)) + format_seconds(sum.seconds);
  };
  for (std::size_t i = 0; i < rows.size(); ++i) {
    kernel_time rest;
    for (const auto& [k, sum] : sums[i]) {
      if (shown.contains(k)) {
        kernels.cell(names.names()[k], i) = text(sum);
      } else {
        rest.calls += sum.calls;
        rest.seconds += sum.seconds;
      }
    }
    others.cells.push_back(rest.calls > 0 ? text(rest) : "");
  }
  kernels.move_to(out.values);
  if (!is_blank(others)) out.values.push_back(std::move(others));
  return out;
}

/// As people call them, and as counters' names start.
inline constexpr std::array<std::pair<const char*, const char*>, 4> counted_units{
    {{"DRAM", "dram"}, {"L2", "lts"}, {"L1", "l1tex"}, {"SM", "sm"}}};

/// How busy each unit is, for the rows that were counted.
inline table unit_table(row_list rows) {
  std::erase_if(rows, [](const result* row) {
    return row->status != result_status::ok || row->counters.empty();
  });
  if (rows.empty()) return {};
  table out{.caption = "How busy each unit is"};
  add_keys(out, rows);
  column_set cells(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const result& row = *rows[i];
    for (const auto& [header, unit] : counted_units) {
      if (const metric* part = busiest(row.counters, unit))
        cells.cell(header, i) = whole_text(part->value) + "%";
    }
    const auto longest = std::ranges::max_element(row.kernels, {}, &kernel_time::seconds);
    if (longest != row.kernels.end() && longest->occupancy) {
      cells.cell("Registers", i) = std::to_string(longest->registers.value_or(0));
      cells.cell("Occupancy", i, alignment::left) =
          whole_text(100 * *longest->occupancy) + "%" +
          (longest->occupancy_limit.empty() ? "" : " (" + longest->occupancy_limit + ")");
    }
  }
  cells.move_to(out.values);
  return out;
}

/// A line for each counter that the table of units does not sum up.
inline table counter_table(const row_list& rows) {
  std::vector<std::string> summed = counter_set("default");
  for (const std::string& name : other_limiters()) summed.push_back(name);
  row_list lines;
  column names{.header = "Counter", .align = alignment::left};
  column values{.header = "Value"};
  for (const result* row : rows) {
    for (const metric& entry : row->counters) {
      if (row->counters.size() > summed.size() / 2 && std::ranges::count(summed, entry.name) > 0)
        continue;
      lines.push_back(row);
      names.cells.push_back(entry.name);
      values.cells.push_back(metric_text(entry));
    }
  }
  if (lines.empty()) return {};
  table out{.caption = "Counters, over the kernels of one run"};
  add_keys(out, lines);
  out.keys.push_back(std::move(names));
  out.values.push_back(std::move(values));
  return out;
}

}  // namespace gpubench::detail
