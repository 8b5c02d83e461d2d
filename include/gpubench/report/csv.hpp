// Results as one CSV table, with columns named after the result file's keys.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include <gpubench/core/detail/spelling.hpp>
#include <gpubench/core/report.hpp>
#include <gpubench/report/detail/json_text.hpp>
#include <gpubench/report/detail/table.hpp>

namespace gpubench {
namespace detail {

/// Quoted as RFC 4180 asks. What a spreadsheet would run as a formula gets an apostrophe first.
inline std::string csv_text(std::string_view text) {
  const std::size_t start = text.find_first_not_of(' ');
  const bool formula = start != std::string_view::npos && text.find_first_of("=+-@\t\r") == start;
  if (!formula && text.find_first_of(",;\"\t\r\n") == std::string_view::npos) {
    return std::string(text);
  }
  std::string out = formula ? "\"'" : "\"";
  for (const char c : text) out.append(c == '"' ? 2 : 1, c);
  return out + '"';
}

inline std::string csv_number(std::optional<double> value) {
  return value && std::isfinite(*value) ? exact_text(*value) : "";
}

inline std::string csv_metric_header(const metric& entry) {
  return "metrics." + entry.name + (entry.unit.empty() ? "" : " [" + entry.unit + "]");
}

/// Calls `cell(header, text)` for the columns that every file has.
template <class Cell>
void each_fixed_cell(const result& row, Cell cell) {
  const bool measured = row.status == result_status::ok;
  const auto figure = [&](const char* header, const std::string& text) {
    cell(header, measured ? text : "");
  };
  std::vector<std::string> codes;
  codes.reserve(row.warnings.size());
  for (const auto& entry : row.warnings) codes.push_back(entry.code);
  cell("benchmark", csv_text(row.benchmark));
  cell("name", csv_text(row.name));
  cell("device", csv_text(row.device));
  cell("device_index", csv_number(row.device_index));
  cell("status", std::string(name_of(row.status)));
  cell("reason", csv_text(row.reason));
  cell("warnings", csv_text(join(codes, " ")));
  figure("verified", row.verified ? "true" : "false");
  figure("timer", std::string(name_of(row.timer)));
  figure("cache", std::string(name_of(row.cache)));
  figure("time.median", csv_number(row.time.median));
  figure("time.low", csv_number(row.time.low));
  figure("time.high", csv_number(row.time.high));
  figure("time.mean", csv_number(row.time.mean));
  figure("time.stddev", csv_number(row.time.stddev));
  figure("time.min", csv_number(row.time.min));
  figure("time.max", csv_number(row.time.max));
  figure("time.count", std::to_string(row.time.count));
  const auto& versus = row.versus;
  figure("versus.baseline", versus ? csv_text(versus->baseline) : "");
  figure("versus.speedup", versus ? csv_number(versus->speedup) : "");
  figure("versus.low", versus ? csv_number(versus->low) : "");
  figure("versus.high", versus ? csv_number(versus->high) : "");
  figure("versus.verdict", std::string(versus ? name_of(versus->verdict) : ""));
}

}  // namespace detail

/// A header and a line for each result. Times are in seconds, and numbers keep every digit.
inline std::string to_csv(const report& run) {
  detail::name_index extra;  // Axes, metrics, and then what only some runs have.
  for (const auto& row : run.results) {
    for (const auto& axis : row.axes) extra("axes." + axis.name);
  }
  for (const auto& row : run.results) {
    for (const auto& entry : row.metrics) extra(detail::csv_metric_header(entry));
  }
  for (const auto& row : run.results) {
    if (!row.process_medians.empty()) extra("process_medians");
  }

  std::string out;
  detail::each_fixed_cell(result{}, [&](const char* header, const std::string& /*text*/) {
    out.append(header) += ',';
  });
  for (const auto& header : extra.names()) out += detail::csv_text(header) + ',';
  out.back() = '\n';
  for (const auto& row : run.results) {
    detail::each_fixed_cell(
        row, [&](const char* /*header*/, const std::string& text) { out.append(text) += ','; });
    std::vector<std::string> cells(extra.names().size());
    for (const auto& [name, value] : row.axes) {
      const auto* text = std::get_if<std::string>(&value);
      cells[extra("axes." + name)] =
          text != nullptr ? detail::csv_text(*text) : detail::value_text(value);
    }
    for (const auto& entry : row.metrics) {
      if (row.status != result_status::ok) break;
      cells[extra(detail::csv_metric_header(entry))] = detail::csv_number(entry.value);
    }
    for (const double median : row.process_medians) {
      std::string& list = cells[extra("process_medians")];
      list += (list.empty() ? "" : " ") + detail::csv_number(median);
    }
    for (const auto& cell : cells) out.append(cell) += ',';
    out.back() = '\n';
  }
  return detail::as_utf8(out);
}

}  // namespace gpubench
