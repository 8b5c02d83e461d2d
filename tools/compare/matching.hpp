// Which row of one run answers to which of another, and on what clock.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include <gpubench/core/detail/spelling.hpp>
#include <gpubench/core/report.hpp>

#include "shared/lists.hpp"

namespace gpubench::detail::tools {

/// One side may be null.
struct row_pair {
  const result* before = nullptr;
  const result* after = nullptr;
};

inline bool is_timed(const result* row) {
  return row != nullptr && row->status == result_status::ok;
}

/// With its length, so that no two lists of parts run together into one id.
inline std::string id_part(const std::string& text) {
  return std::to_string(text.size()) + ':' + text;
}

/// The benchmark and axes, whatever the axes' order.
inline std::string case_id(const result& row) {
  strings parts = mapped(row.axes, [](const coordinate& axis) {
    return id_part(axis.name) + id_part(value_text(axis.value));
  });
  std::ranges::sort(parts);
  return id_part(row.benchmark) + join(parts, "") + '/';
}

inline std::string row_id(const result& row) { return case_id(row) + id_part(row.name); }
inline std::string model_id(const result& row) { return row_id(row) + id_part(row.device); }
inline std::string gpu_id(const result& row) {
  return model_id(row) + std::to_string(row.device_index.value_or(-1));
}

/// The new run's rows in order, then those that only the base has. A row is matched on the same
/// GPU if it can be, else on the same model, else on any. Equal rows match in order.
inline std::vector<row_pair> match_rows(const report& base, const report& next) {
  auto pairs = mapped(next.results, [](const result& row) { return row_pair{.after = &row}; });
  auto left = mapped(base.results, [](const result& row) { return &row; });

  for (const auto id_of : {gpu_id, model_id, row_id}) {
    std::unordered_map<std::string, std::vector<std::size_t>> waiting;
    for (std::size_t i = left.size(); i-- > 0;) waiting[id_of(*left[i])].push_back(i);
    for (auto& pair : pairs) {
      if (pair.before != nullptr) continue;
      const auto found = waiting.find(id_of(*pair.after));
      if (found == waiting.end() || found->second.empty()) continue;
      std::swap(pair.before, left[found->second.back()]);
      found->second.pop_back();
    }
    std::erase(left, nullptr);
  }

  // A case that is skipped or fails has one row that stands for all those it did not reach.
  std::unordered_map<std::string, const result*> endings;
  for (const auto& row : next.results) {
    const result*& ending = endings[case_id(row) + row.device];
    if (!is_timed(&row)) ending = &row;
  }
  std::unordered_set<const result*> stand_ins;
  for (const result* row : left) {
    const auto ending = endings.find(case_id(*row) + row->device);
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

}  // namespace gpubench::detail::tools
