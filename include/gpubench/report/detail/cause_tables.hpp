// The tables that show where the time goes: kernels, lines, units and counters.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include <gpubench/core/detail/bound.hpp>
#include <gpubench/report/detail/cells.hpp>

namespace gpubench::detail {

/// Kernels of one name as one, the heaviest first, and all but a few of them as "Others".
inline std::vector<kernel_time> heaviest_kernels(const result& row) {
  constexpr std::size_t most_kernels = 6;
  const auto add = [](kernel_time& sum, const kernel_time& more) {
    sum.calls += more.calls;
    sum.seconds += more.seconds;
  };
  name_index names;
  std::vector<kernel_time> sums;
  for (const kernel_time& kernel : row.kernels) {
    const std::string name =
        bare_kernel_name(kernel.name) + (kernel.direction.empty() ? "" : " " + kernel.direction);
    const std::size_t place = names(name);
    if (place == sums.size()) sums.push_back({.name = name});
    add(sums[place], kernel);
  }
  std::ranges::stable_sort(sums, std::greater{}, &kernel_time::seconds);
  for (; sums.size() > most_kernels + 1; sums.pop_back()) {
    add(sums[most_kernels], sums.back());
    sums[most_kernels].name = "Others";
  }
  return sums;
}

/// For the rows that ran several kernels: a line for each.
inline table kernel_table(const row_list& rows) {
  row_list lines;
  column names{.header = "Kernel", .align = alignment::left};
  column launches{.header = "Launches"};
  column times{.header = "Time"};
  for (const result* row : rows) {
    if (row->status != result_status::ok || row->kernels.size() < 2) continue;
    for (const kernel_time& sum : heaviest_kernels(*row)) {
      lines.push_back(row);
      names.cells.push_back(sum.name);
      launches.cells.push_back(fmt::format("{:g}", sum.calls));
      times.cells.push_back(format_seconds(sum.seconds));
    }
  }
  if (lines.empty()) return {};
  table out{.caption = "Time in each kernel, summed over its launches"};
  add_keys(out, lines);
  out.keys.push_back(std::move(names));
  out.values = {std::move(launches), std::move(times)};
  return out;
}

/// The few lines of each row that hold most of its time.
inline table line_table(const row_list& rows) {
  constexpr std::size_t most_lines = 5;
  constexpr double most_of_the_time = 0.8;
  row_list lines;
  column places{.header = "Line", .align = alignment::left};
  column shares{.header = "Share"};
  column stalls{.header = "Waits for", .align = alignment::left};
  column texts{.header = "Source", .align = alignment::left};
  for (const result* row : rows) {
    double shown = 0;
    for (const hot_line& hot :
         std::span(row->hot_lines).first(std::min(most_lines, row->hot_lines.size()))) {
      if (shown >= most_of_the_time) break;
      shown += hot.share;
      lines.push_back(row);
      places.cells.push_back(
          fmt::format("{}:{}", std::filesystem::path(hot.file).filename().native(), hot.line));
      shares.cells.push_back(whole_text(100 * hot.share) + "%");
      stalls.cells.push_back(hot.stall);
      texts.cells.push_back(hot.text);
    }
  }
  if (lines.empty()) return {};
  table out{.caption = "Where the warps spend their time"};
  add_keys(out, lines);
  out.keys.push_back(std::move(places));
  out.values = {std::move(shares), std::move(stalls), std::move(texts)};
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
      cells.cell("Max occupancy", i, alignment::left) =
          whole_text(100 * *longest->occupancy) + "%" +
          (longest->occupancy_limit.empty() ? "" : " (" + longest->occupancy_limit + ")");
    }
  }
  cells.move_to(out.values);
  return out;
}

/// The other row's reading of a counter, if it differs by more than counts do from run to run.
inline const metric* if_different(const metric& counter, const result& other) {
  constexpr double least_points = 5;
  constexpr double least_share = 0.1;
  const auto found = std::ranges::find(other.counters, counter.name, &metric::name);
  if (found == other.counters.end()) return nullptr;
  const double least =
      counter.unit == "%" ? least_points : least_share * std::max(counter.value, found->value);
  return std::abs(found->value - counter.value) > least ? &*found : nullptr;
}

/// A counter of the default set goes by its meaning, which also says what it counts.
inline metric in_plain_words(metric counter) {
  const auto known = std::ranges::find(default_counters(), counter.name, &known_counter::name);
  if (known != default_counters().end()) {
    counter.name = known->meaning;
    if (counter.unit != "%" && counter.unit != "B") counter.unit.clear();
  } else if (counter.name.ends_with(share_of_peak)) {
    counter.name.resize(counter.name.size() - share_of_peak.size());
  }
  return counter;
}

/// A column for each baseline and its first few contenders, and a line for each counter in which
/// one of them differs from it.
inline table difference_table(const row_list& rows) {
  constexpr std::size_t most_contenders = 4;
  struct line {
    const metric* counter;
    row_list sides;
  };
  std::map<std::pair<std::size_t, std::string>, row_list> contenders;
  for (const result* row : rows) {
    if (!row->versus || row->counters.empty()) continue;
    row_list& shown = contenders[{row->case_index, row->versus->baseline}];
    if (shown.size() < most_contenders) shown.push_back(row);
  }
  std::vector<line> lines;
  row_list baselines;
  for (const result* base : rows) {
    row_list sides = contenders[{base->case_index, base->name}];
    sides.insert(sides.begin(), base);
    for (const metric& counter : base->counters) {
      const auto differs = [&](const result* side) {
        return if_different(counter, *side) != nullptr;
      };
      if (std::ranges::none_of(sides, differs)) continue;
      lines.push_back({&counter, sides});
      baselines.push_back(base);
    }
  }
  if (lines.empty()) return {};
  table out{.caption = "Counters in which a contender differs from its baseline"};
  add_keys(out, baselines);
  column names{.header = "Counter", .align = alignment::left};
  column_set cells(lines.size());
  for (std::size_t i = 0; i < lines.size(); ++i) {
    const std::string& name = lines[i].counter->name;
    names.cells.push_back(in_plain_words(*lines[i].counter).name);
    for (const result* side : lines[i].sides) {
      const auto found = std::ranges::find(side->counters, name, &metric::name);
      if (found != side->counters.end())
        cells.cell(side->name, i) = metric_text(in_plain_words(*found));
    }
  }
  out.keys.push_back(std::move(names));
  cells.move_to(out.values);
  return out;
}

/// A line for each counter that the table of units does not sum up.
inline table counter_table(const row_list& rows) {
  const std::vector<std::string> summed = counter_set("default");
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
