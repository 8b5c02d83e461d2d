// The journal: each case's rows, on disk as soon as the case has ended.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpubench/core/detail/numbers.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/core/report.hpp>
#include <gpubench/report/detail/journal_file.hpp>
#include <gpubench/report/detail/one_sweep.hpp>
#include <gpubench/report/json.hpp>

namespace gpubench::detail {

inline constexpr int journal_format = 1;

/// Throws unless rows measured under `earlier` belong in a run under `now`.
inline void require_same_run(const run_context& earlier, const run_context& now) {
  const auto gpus = [](const run_context& context) {
    std::vector<std::string> names;
    names.reserve(context.devices.size());
    for (const device_info& gpu : context.devices) {
      names.push_back(gpu.name + " (" + std::to_string(gpu.index) + ")");
    }
    return names.empty() ? "none" : join(names, ", ");
  };
  const auto shard = [](const run_context& context) {
    return std::to_string(context.shard_index) + "/" + std::to_string(context.shard_count);
  };
  const auto refuse = [](const std::string& why) {
    throw usage_error("cannot resume: " + why + "; drop --resume to start again");
  };
  if (earlier.program_hash != now.program_hash) {
    refuse("it is from another program, or another build of '" + earlier.program + "'");
  }
  if (gpus(earlier) != gpus(now)) refuse("its GPU was " + gpus(earlier) + ", not " + gpus(now));
  if (shard(earlier) != shard(now))
    refuse("its shard was " + shard(earlier) + ", not " + shard(now));
  if (const auto why = why_not_one_sweep(earlier, now)) refuse(*why);
}

/// A first line with the context, then a line for each case. Nothing if not even the first line
/// was finished.
inline std::optional<report> parse_journal(std::string_view text) {
  std::optional<report> found;
  read_journal_lines(text, [&](const json& line) {
    if (!line.is_object() || !line.contains(found ? "results" : "context")) {
      throw usage_error("it is damaged, or this is not a gpubench journal");
    }
    if (found) {
      for (const json& row : line.at("results")) found->results.push_back(decode<result>(row));
    } else if (line.contains("journal") && line.at("journal") == journal_format) {
      found = report{.context = decode<run_context>(line.at("context"))};
    } else {
      throw usage_error("its format is not one that this gpubench reads");
    }
  });
  return found;
}

class journal : private journal_file {
 public:
  explicit journal(std::string file)
      : journal_file(std::move(file), "give each run its own output file") {}

  using journal_file::path;
  using journal_file::remove;
  using journal_file::set_aside;

  /// What an earlier run left here.
  [[nodiscard]] std::optional<report> earlier_run() const {
    return in_context(path(), [&] { return parse_journal(earlier()); });
  }

  /// Starts the file afresh with `kept`, whose rows are grouped by case.
  void begin_run(const run_context& context, std::span<const result> kept) {
    std::string text =
        dump_line({{"journal", journal_format}, {"context", encode(context)}}) + '\n';
    while (!kept.empty()) {
      const auto next = std::ranges::find_if(kept, [&](const result& row) {
        return row.case_index != kept[0].case_index || row.device_index != kept[0].device_index;
      });
      text += dump_line(line_for({kept.begin(), next})) + '\n';
      kept = {next, kept.end()};
    }
    begin(text);
  }

  void add_case(std::span<const result> rows) { append(line_for(rows)); }

 private:
  static json line_for(std::span<const result> rows) {
    json results = json::array();
    for (const result& row : rows) results.push_back(encode(row));
    return {{"results", std::move(results)}};
  }
};

}  // namespace gpubench::detail
