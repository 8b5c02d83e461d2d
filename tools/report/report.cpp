// `gpubench report`: one HTML file that holds its data, style and scripts.
#include <algorithm>
#include <cmath>
#include <filesystem>

#include <gpubench/core/detail/numbers.hpp>

#include "commands.hpp"
#include "compare/output.hpp"
#include "tune/store/format.hpp"
#include "tune/store/summary.hpp"

namespace gpubench::detail::tools {
namespace {

constexpr std::string_view page_html =
#include "page.html.inc"
    ;
constexpr std::string_view page_css =
#include "page.css.inc"
    ;
constexpr std::string_view draw_js =
#include "draw.js.inc"
    ;
constexpr std::string_view charts_js =
#include "charts.js.inc"
    ;
constexpr std::string_view page_js =
#include "page.js.inc"
    ;

/// JSON that is safe inside a script element, where only "<" can start trouble.
void append_json(std::string& page, const json& value) {
  const std::string text = dump_line(value);
  std::size_t from = 0;
  for (std::size_t at = 0; (at = text.find('<', from)) != std::string::npos; from = at + 1) {
    page.append(text, from, at - from).append("\\u003c");
  }
  page.append(text, from);
}

/// To a hundredth of a nanosecond, which keeps the page small and is finer than any clock.
double nanoseconds(double seconds) { return std::round(seconds * 1e11) / 100; }

json packed_samples(const std::vector<double>& samples) {
  constexpr std::size_t most = 400;
  const std::size_t kept = std::min(samples.size(), most);
  json out = json::array();
  for (std::size_t i = 0; i < kept; ++i)
    out.push_back(nanoseconds(samples[i * samples.size() / kept]));
  return out;
}

template <class Entry, class Pack>
json packed_list(const std::vector<Entry>& entries, Pack pack) {
  json out = json::array();
  for (const auto& entry : entries) out.push_back(pack(entry));
  return out;
}

template <class... Values>
json tuple_of(Values&&... values) {
  json out = json::array();
  (out.push_back(std::forward<Values>(values)), ...);
  return out;
}

/// Lists without keys, which `unpack` in page.js names again. Texts that rows repeat are sent once.
json packed_row(const result& row, std::size_t file, name_index& texts) {
  const auto axes = packed_list(row.axes, [&](const coordinate& axis) {
    const bool number = !std::holds_alternative<std::string>(axis.value);
    return tuple_of(texts(axis.name), value_label(axis.value),
                    number ? encode(axis.value) : json());
  });
  const auto warnings = packed_list(row.warnings, [&](const warning& entry) {
    return tuple_of(texts(entry.code), texts(entry.message));
  });
  json out = tuple_of(file, texts(row.benchmark), texts(row.name), axes, texts(row.device),
                      encode(row.device_index), encode(row.status), texts(row.reason), warnings);
  if (!is_timed(&row)) return out;

  const summary& time = row.time;
  out.push_back(tuple_of(nanoseconds(time.median), nanoseconds(time.low), nanoseconds(time.high),
                         nanoseconds(time.min), nanoseconds(time.q1), nanoseconds(time.q3),
                         nanoseconds(time.max), time.count));
  out.push_back(packed_samples(row.samples));
  out.push_back(packed_list(row.metrics, [&](const metric& entry) {
    return tuple_of(texts(metric_header(entry.name)), entry.value, texts(entry.unit));
  }));
  out.push_back(packed_list(row.kernels, [&](const kernel_time& kernel) {
    return tuple_of(texts(bare_kernel_name(kernel.name)), texts(kernel.name), kernel.calls,
                    nanoseconds(kernel.seconds));
  }));
  out.push_back(packed_list(row.clocks, [](const clock_reading& clock) {
    return tuple_of(encode(clock.timer), nanoseconds(clock.time.median));
  }));
  out.push_back(encode(row.versus));
  out.push_back(tuple_of(encode(row.timer), encode(row.cache), row.verified, encode(row.pacing),
                         row.batch, texts(row.stopped_by), nanoseconds(row.load_seconds),
                         encode(row.gpu.sm_clock_hz), encode(row.gpu.temperature_celsius),
                         encode(row.gpu.power_watts), texts(join(row.gpu.throttle_reasons, ", "))));
  return out;
}

/// The changes from the first run to the second, which name rows by their place in both together.
json packed_changes(const report& base, const report& next) {
  const auto place = [](const result* row, const report& run, std::size_t first) {
    return row == nullptr ? json()
                          : json(first + static_cast<std::size_t>(row - run.results.data()));
  };
  try {
    const change_list changes = compare_runs(base, next, {});
    if (std::ranges::none_of(changes.rows, [](auto& row) { return row.before && row.after; })) {
      return {};  // Two shards, or two programs.
    }
    json rows = packed_list(by_urgency(changes), [&](const row_change* change) {
      json out =
          tuple_of(place(change->before, base, 0), place(change->after, next, base.results.size()),
                   std::string(name_of(change->kind)));
      if (const auto& time = change->time) {
        out.push_back(tuple_of(time->change, time->low, time->high, nanoseconds(time->base_seconds),
                               nanoseconds(time->new_seconds)));
      }
      return out;
    });
    json out{{"tally", tally(changes)},
             {"notes", footnotes(changes)},
             {"threshold", changes.threshold_percent / 100}};
    out["rows"] = std::move(rows);
    return out;
  } catch (const usage_error& refusal) {
    return {{"tally", "not compared"},
            {"notes", tuple_of(std::string("gpubench compare refuses: ") + refusal.what())},
            {"rows", json::array()}};
  }
}

json packed_file(const std::string& path, const run_context& context) {
  return {{"path", path},
          {"program", std::filesystem::path(context.program).filename().native()},
          {"lines", context_lines(context)},
          {"command", join(context.command_line, " ")},
          {"started", context.started},
          {"hostname", context.hostname},
          {"complete", context.complete},
          {"devices", encode(context.devices)}};
}

}  // namespace

int run_report(const report_options& given, const terminal& io) {
  check_outputs({given.output_path}, given.paths);
  std::vector<report> runs;
  json files = json::array();
  std::vector<tuning::tuning_results> tunings;
  for (const auto& path : given.paths) {
    const std::string text = read_file(path);
    in_context(path, [&] {
      if (auto tuned = tuning::parse_results(text)) {
        tunings.push_back(std::move(*tuned));
      } else {
        files.push_back(packed_file(path, runs.emplace_back(parse_report(text)).context));
      }
    });
  }
  if (!tunings.empty()) {
    if (!runs.empty()) throw usage_error("tuning results need a report of their own");
    write_output(given.output_path, tuning::search_page(tunings), io);
    return exit_status::success;
  }

  const std::size_t slot = page_html.find("</body>");
  std::string page(page_html.substr(0, slot));
  page.append("<style>\n").append(page_css).append("</style>\n");
  page += R"(<script type="application/json" id="data">{"rows":[)";
  name_index texts;
  for (std::size_t file = 0; file < runs.size(); ++file) {
    for (const auto& row : runs[file].results) {
      page += page.back() == '[' ? "\n" : ",\n";
      append_json(page, packed_row(row, file, texts));
    }
  }
  page += "],\n\"texts\":";
  append_json(page, texts.names());
  page += ",\n\"files\":";
  append_json(page, files);
  page += ",\n\"changes\":";
  append_json(page, runs.size() == 2 ? packed_changes(runs[0], runs[1]) : json());
  page += "}</script>\n";
  for (const auto script : {draw_js, charts_js, page_js}) {
    page.append("<script>\n").append(script).append("</script>\n");
  }
  page += page_html.substr(slot);
  write_output(given.output_path, page, io);
  return exit_status::success;
}

}  // namespace gpubench::detail::tools
