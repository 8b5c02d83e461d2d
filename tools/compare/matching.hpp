// Which row of one run answers to which of another, and on what clock.
#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <gpubench/core/report.hpp>

namespace gpubench::detail::tools {

/// One side may be null.
struct row_pair {
  const result* before = nullptr;
  const result* after = nullptr;
};

inline bool is_timed(const result* row) {
  return row != nullptr && row->status == result_status::ok;
}

/// With its length, so that no two lists of parts run together into one key.
inline std::string key_part(const std::string& text) {
  return std::to_string(text.size()) + ':' + text;
}

/// The benchmark and axes, whatever the axes' order.
inline std::string case_key(const result& row) {
  std::vector<std::string> parts;
  parts.reserve(row.axes.size());
  for (const auto& [name, value] : row.axes) {
    parts.push_back(key_part(name) + key_part(value_text(value)));
  }
  std::ranges::sort(parts);
  std::string key = key_part(row.benchmark);
  for (const auto& part : parts) key += part;
  return key + '/';
}

inline std::string row_key(const result& row) { return case_key(row) + key_part(row.name); }
inline std::string model_key(const result& row) { return row_key(row) + key_part(row.device); }
inline std::string gpu_key(const result& row) {
  return model_key(row) + std::to_string(row.device_index.value_or(-1));
}

/// The new run's rows in order, then those that only the base has. A row is matched on the same
/// GPU if it can be, else on the same model, else on any. Equal rows match in order.
inline std::vector<row_pair> match_rows(const report& base, const report& next) {
  std::vector<row_pair> pairs;
  pairs.reserve(next.results.size());
  for (const auto& row : next.results) pairs.push_back({.after = &row});
  std::vector<const result*> left;
  left.reserve(base.results.size());
  for (const auto& row : base.results) left.push_back(&row);

  for (const auto key_of : {gpu_key, model_key, row_key}) {
    std::unordered_map<std::string, std::vector<std::size_t>> waiting;
    for (std::size_t i = left.size(); i-- > 0;) waiting[key_of(*left[i])].push_back(i);
    for (auto& pair : pairs) {
      if (pair.before != nullptr) continue;
      const auto found = waiting.find(key_of(*pair.after));
      if (found == waiting.end() || found->second.empty()) continue;
      std::swap(pair.before, left[found->second.back()]);
      found->second.pop_back();
    }
    std::erase(left, nullptr);
  }

  // A case that is skipped or fails has one row that stands for all those it did not reach.
  std::unordered_map<std::string, const result*> endings;
  for (const auto& row : next.results) {
    const result*& ending = endings[case_key(row) + row.device];
    if (!is_timed(&row)) ending = &row;
  }
  std::unordered_set<const result*> stand_ins;
  for (const result* row : left) {
    const auto ending = endings.find(case_key(*row) + row->device);
    const bool ran = ending != endings.end();
    if (ran && !is_timed(row)) continue;
    pairs.push_back({row, ran ? ending->second : nullptr});
    stand_ins.insert(pairs.back().after);
  }
  std::erase_if(pairs, [&](const row_pair& pair) {
    return pair.before == nullptr && pair.after->name.empty() && stand_ins.contains(pair.after);
  });
  return pairs;
}

/// The row's times on `timer`, or null if it has none that can be trusted. A clock only ever adds
/// time, so one that read well below the headline has missed some of the work.
inline const summary* reading_on(const result& row, timer_kind timer) {
  if (row.timer == timer) return &row.time;
  const auto found = std::ranges::find(row.clocks, timer, &clock_reading::timer);
  const bool sound = found != row.clocks.end() && found->time.median >= 0.95 * row.time.median;
  return sound ? &found->time : nullptr;
}

/// Of the clocks that every row holds, the one that most of them headline.
inline std::optional<timer_kind> common_clock(std::span<const row_pair> pairs) {
  std::optional<timer_kind> best;
  int most_headlines = -1;
  for (const auto timer :
       {timer_kind::trace, timer_kind::event, timer_kind::graph, timer_kind::host}) {
    bool held = true;
    int headlines = 0;
    for (const auto& pair : pairs) {
      for (const result* row : {pair.before, pair.after}) {
        held = held && reading_on(*row, timer) != nullptr;
        headlines += row->timer == timer ? 1 : 0;
      }
    }
    if (held && headlines > most_headlines) {
      best = timer;
      most_headlines = headlines;
    }
  }
  return best;
}

}  // namespace gpubench::detail::tools
