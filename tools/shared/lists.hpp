// Making one list from another.
#pragma once

#include <algorithm>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace gpubench::detail::tools {

using strings = std::vector<std::string>;

inline void append(strings& to, const strings& more) {
  to.insert(to.end(), more.begin(), more.end());
}

/// What `map`, a function or a pointer to a member, gives for each of the items.
template <std::ranges::sized_range Items, class Map>
auto mapped(const Items& items, const Map& map) {
  std::vector<std::remove_cvref_t<decltype(std::invoke(map, *items.begin()))>> all;
  all.reserve(items.size());
  for (const auto& item : items) all.push_back(std::invoke(map, item));
  return all;
}

/// Without their ends, which may be CR LF.
inline std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
    lines.push_back(line);
  }
  return lines;
}

}  // namespace gpubench::detail::tools
