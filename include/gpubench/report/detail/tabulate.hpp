// What a person is shown of results: a table for each benchmark and device.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <functional>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <fmt/format.h>

#include <gpubench/core/detail/bound.hpp>
#include <gpubench/core/detail/spelling.hpp>
#include <gpubench/core/report.hpp>
#include <gpubench/report/detail/table.hpp>
#include <gpubench/report/detail/text.hpp>
#include <gpubench/stats/summary.hpp>

namespace gpubench::detail {

using row_list = std::vector<const result*>;

inline std::string metric_header(const std::string& name) {
  static const std::map<std::string, std::string> built_in{{"items_per_second", "Items"},
                                                           {"bytes_per_second", "Input"},
                                                           {"bandwidth", "Bandwidth"},
                                                           {"peak_share", "Of peak"},
                                                           {"flops_per_second", "Compute"}};
  const auto found = built_in.find(name);
  return found == built_in.end() ? name : found->second;
}

inline std::string format_joules(double joules) {
  return scaled<4>(joules * 1e9, 1000, {"n", "µ", "m", ""}, "J");
}

inline std::string metric_text(const metric& entry) {
  const auto& [name, value, unit] = entry;
  if (!std::isfinite(value)) return exact_text(value);
  if (unit == "B") return format_bytes(value);
  if (unit == "s") return format_seconds(value);
  if (unit == "%") return significant(value, 3) + "%";
  if (unit == "x") return significant(value) + "×";
  if (unit.ends_with("/s")) return format_rate(value, name == "items_per_second" ? "/s" : unit);
  const bool whole = std::abs(value) < 1e15 && value == std::round(value);
  return (whole ? fmt::format("{:.0f}", value) : significant(value)) + (unit.empty() ? "" : " ") +
         unit;
}

/// "±0.25%": the farther end of the median's interval. Too few samples for one get "n=3".
inline std::string interval_text(const result& row) {
  const summary& time = row.time;
  if (time.count < min_interval_samples && row.process_medians.size() < 2) {
    return "n=" + std::to_string(time.count);
  }
  if (!(time.median > 0)) return {};
  const double percent = 100 * median_margin(time) / time.median;
  return fmt::format("±{:.{}f}%", percent, percent < 9.995 ? 2 : 0);
}

/// "scan" for "void cub::detail::scan<int, 4>(int*)".
inline std::string bare_kernel_name(std::string_view name) {
  std::string plain;
  int depth = 0;
  for (const char c : name) {
    if (c == '<' || c == '(') ++depth;
    if (depth == 0) plain += c;
    if ((c == '>' || c == ')') && depth > 0) --depth;
  }
  plain.erase(0, plain.find_last_of(": ") + 1);
  return plain.empty() ? std::string(name) : plain;
}

/// Where a row stands in its `compare`.
struct placing {
  std::size_t rank = 0;  ///< From 1; 0 for a row that is in no comparison.
  bool baseline = false;
};

/// Sorts each comparison's rows, fastest first, within the places that they hold. Those that are
/// the same as the baseline share its rank.
inline std::vector<placing> rank_contenders(row_list& rows) {
  std::vector<placing> standing(rows.size());
  std::map<std::size_t, std::vector<std::size_t>> places;  // By the baseline's place.
  std::map<std::string, std::size_t> latest;               // By name, in this case.
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i > 0 && rows[i]->case_index != rows[i - 1]->case_index) latest.clear();
    if (rows[i]->status != result_status::ok) continue;
    latest[rows[i]->name] = i;
    const auto base = rows[i]->versus ? latest.find(rows[i]->versus->baseline) : latest.end();
    if (base != latest.end() && base->second != i) places[base->second].push_back(i);
  }
  const row_list given = rows;
  for (auto& [base, members] : places) {
    members.insert(members.begin(), base);
    std::vector<std::pair<double, std::size_t>> order;
    for (const std::size_t i : members) {
      const auto& versus = given[i]->versus;
      const bool differs = i != base && versus && versus->verdict != verdict_kind::same;
      const double speedup = differs ? versus->speedup : 1;
      order.emplace_back(std::isnan(speedup) ? 0 : -speedup, i);
    }
    std::ranges::sort(order);
    for (std::size_t k = 0, rank = 1; k < members.size(); ++k) {
      if (order[k].first != order[rank - 1].first) rank = k + 1;
      rows[members[k]] = given[order[k].second];
      standing[members[k]] = {.rank = rank, .baseline = order[k].second == base};
    }
  }
  return standing;
}

/// Sets the title and the keys. What all rows share goes into the title.
inline void add_keys(table& out, const row_list& rows) {
  column_set axes(rows.size());
  column names{.header = "Name", .align = alignment::left};
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const auto& [name, value] : rows[i]->axes) {
      const bool text = std::holds_alternative<std::string>(value);
      axes.cell(name, i, text ? alignment::left : alignment::right) = value_label(value);
    }
    names.cells.push_back(rows[i]->name);
  }
  out.title = rows.front()->benchmark;
  if (is_constant(names) && !is_blank(names)) out.title += "/" + names.cells[0];
  axes.move_to(out.keys);
  for (const auto& axis : out.keys) {
    if (is_constant(axis)) out.title += " " + axis.header + "=" + axis.cells[0];
  }
  out.keys.push_back(std::move(names));
  std::erase_if(out.keys, is_constant);
}

/// A cell for each measured row. Where they agree, `phrase` words it for the caption instead.
inline void add_fact(table& out, const row_list& rows, const char* header,
                     const std::function<std::string(const result&)>& cell,
                     const std::function<std::string(const std::string&)>& phrase) {
  column facts{.header = header, .align = alignment::left};
  std::set<std::string> distinct;
  for (const result* row : rows) {
    const bool measured = row->status == result_status::ok;
    facts.cells.push_back(measured ? *distinct.insert(cell(*row)).first : "");
  }
  if (distinct.size() == 1) out.caption += phrase(*distinct.begin());
  if (distinct.size() > 1) out.values.push_back(std::move(facts));
}

inline void add_facts(table& out, const row_list& rows) {
  using text = const std::string&;
  add_fact(
      out, rows, "Clock", [](const result& row) { return std::string(name_of(row.timer)); },
      [](text timer) { return ", " + timer + " clock"; });
  add_fact(
      out, rows, "Cache", [](const result& row) { return std::string(name_of(row.cache)); },
      [](text cache) { return ", " + (cache == "rotate" ? "rotating" : cache) + " cache"; });
  add_fact(
      out, rows, "Batch", [](const result& row) { return std::to_string(row.batch); },
      [](text batch) { return batch == "1" ? "" : ", batches of " + batch; });
  add_fact(
      out, rows, "Processes",
      [](const result& row) {
        return std::to_string(std::max<std::size_t>(row.process_medians.size(), 1));
      },
      [](text count) { return count == "1" ? "" : ", " + count + " processes"; });
  add_fact(
      out, rows, "Verified", [](const result& row) { return row.verified ? "yes" : "no"; },
      [](text verified) { return verified == "yes" ? ", verified" : ", not verified"; });
}

/// Where it is in the time, or would hold back a loop of such calls by more than a launch or two.
inline bool host_time_matters(const result& row) {
  const double host_seconds = row.enqueue_seconds.value_or(0);
  return host_seconds > 0 && (row.has_warning("host-paced") ||
                              (host_seconds > 20e-6 && host_seconds > row.time.median / 2));
}

inline std::string device_caption(const result& row) {
  if (row.device == host_device_name) return "On the host (CPU)";
  return "On " + row.device + (row.device_index ? fmt::format(" (GPU {})", *row.device_index) : "");
}

inline table time_table(const row_list& rows, const std::vector<placing>& standing) {
  table out{.caption = device_caption(*rows.front())};
  add_keys(out, rows);
  column_set times(rows.size());
  column_set versus(rows.size());
  column_set metrics(rows.size());
  column_set bounds(rows.size());
  note_list notes;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const result& row = *rows[i];
    const bool measured = row.status == result_status::ok;
    const std::string status(name_of(row.status));
    std::string marks;
    if (!measured && !row.reason.empty()) {
      marks = notes.add(status + ": " + row.reason, status + ": " + row.reason);
    }
    for (const auto& [code, message] : row.warnings)
      marks += notes.add(code, code + ": " + message);
    times.cell("Time", i) = measured ? format_seconds(row.time.median) : status;
    times.cell("95%", i) = measured ? interval_text(row) : "";
    times.cell("Host", i) =
        measured && host_time_matters(row) ? format_seconds(*row.enqueue_seconds) : "";
    times.cell("Notes", i, alignment::left) = marks;
    if (!measured) continue;
    for (const auto& entry : row.metrics) {
      metrics.cell(metric_header(entry.name), i) = metric_text(entry);
    }
    if (!row.explanation.empty()) {
      // Sentences that differ only in their figures share a note, unless those were asked for.
      std::string topic = row.explanation;
      if (row.counters.empty())
        std::erase_if(topic, [](char c) { return (c >= '0' && c <= '9') || c == '.'; });
      bounds.cell("Bound", i, alignment::left) =
          (row.bound ? std::string(name_of(*row.bound)) + " " : "") +
          notes.add(topic, row.explanation);
    }
    if (row.joules) metrics.cell("Energy", i) = format_joules(*row.joules);
    if (standing[i].rank == 0 && !row.versus) continue;
    const bool judged = row.versus && !standing[i].baseline;
    const comparison found = row.versus.value_or(comparison{});
    versus.cell("Rank", i) = standing[i].rank == 0 ? "" : std::to_string(standing[i].rank);
    versus.cell("Speed-up", i, alignment::left) =
        judged ? fmt::format("{}× [{}, {}]", significant(found.speedup), significant(found.low),
                             significant(found.high))
               : "";
    versus.cell("Verdict", i, alignment::left) = judged ? name_of(found.verdict) : "baseline";
  }
  times.move_to(out.values);
  versus.move_to(out.values);
  metrics.move_to(out.values);
  bounds.move_to(out.values);
  add_facts(out, rows);
  // A power-hungry kernel slows after a tenth of a second or so, and a ranking can change with it.
  if (std::ranges::any_of(rows, [](const result* row) {
        return row->versus && row->device != host_device_name && row->load_seconds < 1;
      })) {
    out.caption += "; verdicts are for bursts (see --sustain)";
  }
  std::erase_if(out.values, is_blank);
  out.notes = notes.texts();
  return out;
}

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
