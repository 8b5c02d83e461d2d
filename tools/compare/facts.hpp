// Which facts changed in a row that got slower. A fact that either file lacks is passed over.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <gpubench/report/detail/cause_tables.hpp>
#include <gpubench/report/detail/serialize.hpp>
#include <gpubench/stats/detail/clocks.hpp>

#include "compare/changes.hpp"
#include "shared/lists.hpp"

namespace gpubench::detail::tools {

struct fact_change {
  std::string kernel{};  ///< Empty for a fact of the whole row.
  std::string key{};     ///< As in a result file.
  json before{};
  json after{};
  std::string text{};  ///< "registers 32 → 96"
};

/// "[memcpy] host to device"
inline std::string operation_title(const kernel_time& kernel) {
  return kernel.name + (kernel.direction.empty() ? "" : " " + kernel.direction);
}

/// "256", "16×16"
inline std::string extent_text(std::vector<unsigned> sizes) {
  while (sizes.size() > 1 && sizes.back() == 1) sizes.pop_back();
  return join(mapped(sizes, [](unsigned size) { return std::to_string(size); }), "×");
}

/// Those with a partner in the new row's order, then the base's others. A kernel whose template
/// arguments changed, or a copy whose host memory did, is still itself.
inline auto match_kernels(std::vector<const kernel_time*> base,
                          const std::vector<const kernel_time*>& next) {
  using kernel_pair = std::pair<const kernel_time*, const kernel_time*>;
  auto pairs = mapped(next, [](auto* kernel) { return kernel_pair(nullptr, kernel); });
  for (const bool exactly : {true, false}) {
    const auto id_of = [&](const kernel_time* kernel) {
      return (exactly ? kernel->name + kernel->host_memory : bare_kernel_name(kernel->name)) +
             '\0' + kernel->direction;
    };
    std::map<std::string, std::vector<std::size_t>> waiting;
    for (std::size_t i = base.size(); i-- > 0;) waiting[id_of(base[i])].push_back(i);
    for (auto& [before, after] : pairs) {
      std::vector<std::size_t>& places = waiting[id_of(after)];
      if (before != nullptr || places.empty()) continue;
      std::swap(before, base[places.back()]);
      places.pop_back();
    }
    std::erase(base, nullptr);
  }
  for (const kernel_time* gone : base) pairs.emplace_back(gone, nullptr);
  return pairs;
}

class fact_finder {
 public:
  fact_finder(const result& before, const result& after) : before_(before), after_(after) {
    compare_kernels();
    subject_.clear();
    compare("bound", "bound", before.bound, after.bound,
            [](bound_kind bound) { return std::string(name_of(bound)); });
    compare("peak_device_bytes", "peak device memory", before.peak_device_bytes,
            after.peak_device_bytes, size_text);
    for (const metric& was : before.counters) {
      const metric* const is = if_different(was, after);
      if (is == nullptr) continue;
      const metric shown = in_plain_words(was);
      found_.push_back({"", was.name, was.value, is->value,
                        fmt::format("{} {} → {}", shown.name, metric_text(shown),
                                    metric_text(in_plain_words(*is)))});
    }
  }

  [[nodiscard]] std::vector<fact_change> found() && { return std::move(found_); }

 private:
  static std::string size_text(std::size_t bytes) {
    return format_bytes(static_cast<double>(bytes));
  }

  template <class T>
  static std::optional<T> unless_empty(const T& value) {
    return value.empty() ? std::nullopt : std::optional(value);
  }

  /// A change too small to show is none.
  template <class T, class Text>
  void compare(const char* key, const char* title, const std::optional<T>& was,
               const std::optional<T>& is, const Text& text) {
    if (!was || !is || text(*was) == text(*is)) return;
    found_.push_back({subject_, key, encode(was), encode(is),
                      fmt::format("{} {} → {}", title, text(*was), text(*is))});
  }

  void compare_kernels() {
    const auto whole = [](const result& row) {
      return !row.kernels.empty() && !method_of(row).records_miss_work;
    };
    const auto listed = [](const result& row) {
      return mapped(row.kernels, [](const kernel_time& kernel) { return &kernel; });
    };
    for (const auto& [was, is] : match_kernels(listed(before_), listed(after_))) {
      subject_ = operation_title(is != nullptr ? *is : *was);
      if (was != nullptr && is != nullptr) {
        compare_kernel(*was, *is, whole(before_) && whole(after_));
      } else if (is != nullptr && whole(before_)) {
        found_.push_back({subject_, "calls", 0, is->calls, "added"});
      } else if (was != nullptr && whole(after_)) {
        found_.push_back({subject_, "calls", was->calls, 0, "gone"});
      }
    }
  }

  void compare_kernel(const kernel_time& was, const kernel_time& is, bool all_calls_seen) {
    using std::optional;
    if (was.name != is.name)
      found_.push_back({subject_, "name", was.name, is.name, "was " + was.name});
    if (all_calls_seen) {
      compare("calls", "launches", optional(was.calls), optional(is.calls), whole_text);
    }
    compare("grid", "grid", unless_empty(was.grid), unless_empty(is.grid), extent_text);
    compare("block", "block", unless_empty(was.block), unless_empty(is.block), extent_text);
    compare("registers", "registers", was.registers, is.registers,
            [](std::size_t count) { return std::to_string(count); });
    compare("shared_bytes", "shared memory", was.shared_bytes, is.shared_bytes, size_text);
    // A kernel that only graphs launch may show none.
    if ((before_.timer == timer_kind::graph) == (after_.timer == timer_kind::graph)) {
      compare("local_bytes", "local memory", was.local_bytes, is.local_bytes, size_text);
    }
    compare("occupancy", "occupancy", was.occupancy, is.occupancy,
            [](double share) { return whole_text(100 * share) + "%"; });
    compare("bytes", "size", was.bytes, is.bytes, format_bytes);
    compare("host_memory", "host memory", unless_empty(was.host_memory),
            unless_empty(is.host_memory), [](const std::string& kind) { return kind; });
  }

  const result& before_;
  const result& after_;
  std::string subject_;
  std::vector<fact_change> found_;
};

inline std::vector<fact_change> changed_facts(const row_change& change) {
  if (change.kind != outcome::slower && !change.with_facts) return {};
  return fact_finder(*change.before, *change.after).found();
}

/// The row's own facts, then a line for each of the first kernels: "scan: registers 32 → 96, ...".
inline strings fact_lines(const row_change& change) {
  constexpr std::size_t most_lines = 8;
  std::vector<fact_change> facts = changed_facts(change);
  std::ranges::stable_partition(facts, [](const fact_change& fact) { return fact.kernel.empty(); });
  strings lines = mapped(group_by(facts, [](auto& fact) { return fact.kernel; }), [](auto& group) {
    const std::string& kernel = group[0]->kernel;
    return (kernel.empty() ? "" : kernel + ": ") + join(mapped(group, &fact_change::text), ", ");
  });
  if (lines.size() > most_lines + 1) {
    const std::size_t rest = lines.size() - most_lines;
    lines.resize(most_lines);
    lines.push_back("and " + counted(rest, "more kernel"));
  }
  return lines;
}

}  // namespace gpubench::detail::tools
