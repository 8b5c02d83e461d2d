// Results as tables for a terminal.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <fmt/format.h>

#include <gpubench/core/report.hpp>
#include <gpubench/report/detail/table.hpp>
#include <gpubench/report/detail/tabulate.hpp>
#include <gpubench/report/detail/text.hpp>

namespace gpubench {
namespace detail {

/// Fits a table to a width. When it is too wide, first its slowest-varying keys become
/// sub-headings, and then its values are dealt into panels, one below the other.
class console_layout {
 public:
  console_layout(const table& source, std::size_t columns)
      : source_(source), columns_(std::max(columns, narrowest)) {
    for (const auto& entry : source.keys) keys_.push_back(fit(entry));
    for (const auto& entry : source.values) values_.push_back(fit(entry));
    while (folded_ + 1 < keys_.size() && span_of(kept_keys()) + span_of(values_) > columns_ + gap) {
      // The last two keys stay if they are narrow: a heading above each row would read worse.
      if (folded_ + 2 == keys_.size() && span_of(kept_keys()) <= columns_ / 3) break;
      ++folded_;
    }
  }

  [[nodiscard]] std::string text() const {
    std::string out =
        wrap(printable(source_.title), columns_) + wrap(printable(source_.caption), columns_);
    const std::size_t room = columns_ + gap - span_of(kept_keys());
    for (std::span<const fitted> rest = values_; !rest.empty();) {
      std::size_t count = 1;
      for (std::size_t used = rest[0].width + gap; count < rest.size(); ++count) {
        used += rest[count].width + gap;
        if (used > room) break;
      }
      out += "\n" + panel(rest.first(count));
      rest = rest.subspan(count);
    }
    if (!source_.notes.empty()) out += '\n';
    for (std::size_t i = 0; i < source_.notes.size(); ++i) {
      out += wrap(printable(source_.notes[i]), columns_, fmt::format("[{}] ", i + 1));
    }
    if (!source_.remarks.empty()) out += '\n';
    for (const std::string& remark : source_.remarks) out += wrap(printable(remark), columns_);
    return out;
  }

 private:
  static constexpr std::size_t narrowest = 40;
  static constexpr std::size_t gap = 2;

  struct fitted : column {
    std::size_t width = 0;
  };

  [[nodiscard]] fitted fit(const column& entry) const {
    fitted out{entry};
    const auto clean = [&](std::string& text) {
      text = cut(printable(text), (columns_ - gap) / 2);
      out.width = std::max(out.width, width_of(text));
    };
    clean(out.header);
    std::ranges::for_each(out.cells, clean);
    return out;
  }

  static std::size_t span_of(std::span<const fitted> entries) {
    std::size_t width = 0;
    for (const auto& entry : entries) width += entry.width + gap;
    return width;
  }

  [[nodiscard]] std::span<const fitted> kept_keys() const {
    return std::span(keys_).subspan(folded_);
  }

  template <class Cell>
  [[nodiscard]] std::string line(std::span<const fitted> values, Cell cell_of) const {
    std::string out;
    for (const auto part : {kept_keys(), values}) {
      for (const auto& entry : part) {
        const std::string& cell = cell_of(entry);
        const std::size_t padding = entry.width - width_of(cell);
        const std::size_t before = entry.align == alignment::right ? padding : 0;
        out.append(before, ' ').append(cell).append(padding - before + gap, ' ');
      }
    }
    out.erase(out.find_last_not_of(' ') + 1);
    return out + '\n';
  }

  [[nodiscard]] std::string panel(std::span<const fitted> values) const {
    std::string out = line(values, [](const fitted& entry) { return entry.header; });
    out += line(values, [](const fitted& entry) { return std::string(entry.width, '-'); });
    std::string last_heading;
    for (std::size_t row = 0; row < source_.rows(); ++row) {
      const auto blank = [&](const fitted& entry) { return entry.cells[row].empty(); };
      if (std::ranges::all_of(values, blank)) continue;
      std::string heading;
      for (const auto& key : std::span(keys_).first(folded_)) {
        if (!blank(key))
          heading += (heading.empty() ? "" : " ") + key.header + "=" + key.cells[row];
      }
      if (heading != last_heading) out += wrap(heading + ":", columns_);
      last_heading = heading;
      out += line(values, [&](const fitted& entry) { return entry.cells[row]; });
    }
    return out;
  }

  const table& source_;
  std::size_t columns_;
  std::vector<fitted> keys_;
  std::vector<fitted> values_;
  std::size_t folded_ = 0;
};

inline std::string console_tables(const std::vector<table>& tables, std::size_t columns) {
  std::string out;
  for (const auto& entry : tables) {
    out += (out.empty() ? "" : "\n") + console_layout(entry, columns).text();
  }
  return out;
}

/// The lines that head a run's output, each ended.
inline std::string describe(const run_context& context) {
  std::string out;
  for (const auto& line : context_lines(context)) out += printable(line) + '\n';
  return out;
}

}  // namespace detail

/// A titled table for each benchmark and device, no wider than `columns` (at least 40).
inline std::string to_console(std::span<const result> results, std::size_t columns = 100) {
  return detail::console_tables(detail::tabulate(results), columns);
}

}  // namespace gpubench
