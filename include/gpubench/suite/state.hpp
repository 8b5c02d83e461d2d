// What a benchmark function is handed: its stream, seed and parameters, and the ways to measure.
#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <gpubench/core/engine.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/core/hooks.hpp>
#include <gpubench/core/numbers.hpp>
#include <gpubench/core/options.hpp>
#include <gpubench/core/result.hpp>
#include <gpubench/suite/row.hpp>

namespace gpubench {
namespace detail {

using parameters = std::vector<std::pair<std::string, std::string>>;

/// Thrown by `skip` and `fail`. Not a std::exception, so that a benchmark's handlers pass it on.
struct case_ended {
  result_status status;
  std::string reason;
};

/// What a case is given, and what it leaves.
struct case_record {
  options how{};
  std::uint64_t seed = 0;
  parameters params{};
  device_code code{};
  bool profile = false;

  std::vector<result> rows{};
  std::vector<std::string> params_read{};
  std::string failed_row{};  ///< The row that was being measured when an exception left.
};

}  // namespace detail

/// The types that `state::param` reads.
template <class T>
concept param_type = std::is_arithmetic_v<T> || std::same_as<T, std::string>;

class state {
 public:
  state(detail::engine& engine, detail::case_record& record) : engine_(engine), record_(record) {}
  state(const state&) = delete;
  state& operator=(const state&) = delete;
  ~state() = default;

  /// The stream that bodies get. It is the same throughout the case, so handles can bind to it.
  [[nodiscard]] stream_t stream() const { return engine_.stream(); }

  /// Measures on `theirs` for the rest of the case.
  void use_stream(stream_t theirs) { engine_.use_stream(theirs); }

  [[nodiscard]] std::uint64_t seed() const { return record_.seed; }

  /// The value of `--param key=value`, or `fallback`.
  template <param_type T>
  [[nodiscard]] T param(std::string_view key, T fallback) {
    record_.params_read.emplace_back(key);
    for (const auto& given : record_.params) {
      if (given.first != key) continue;
      return detail::in_context("--param " + given.first, [&] { return parse<T>(given.second); });
    }
    return fallback;
  }

  /// How many copies of its data the benchmark should make, if one takes `bytes`: enough to
  /// overflow the cache under `rotate`, else 1. A body gets the index of the copy to use.
  [[nodiscard]] std::size_t copies(std::size_t bytes) {
    constexpr std::size_t most_copies = 4096;
    if (record_.how.cache != cache_mode::rotate || engine_.cache_bytes() == 0) return 1;
    const std::size_t needed = 4 * engine_.cache_bytes() / std::max<std::size_t>(bytes, 1) + 2;
    rotation_fits_cache_ = needed > most_copies;
    copies_ = std::min(needed, most_copies);
    return copies_;
  }
  [[nodiscard]] std::size_t copies(byte_count bytes) { return copies(bytes.value); }

  /// Ends the case on purpose.
  [[noreturn]] void skip(std::string why) const { end(result_status::skipped, std::move(why)); }

  /// Ends the case as failed.
  [[noreturn]] void fail(std::string why) const { end(result_status::failed, std::move(why)); }

  /// Times the GPU work that `body` enqueues.
  template <gpu_body Body>
  row measure(std::string name, Body&& body, hooks around = {}) {
    return compare({{std::move(name), std::ref(body)}}, std::move(around))[0];
  }
  template <gpu_body Body>
  row measure(Body&& body, hooks around = {}) {
    return measure({}, body, std::move(around));
  }

  /// Times host code by the wall clock. What `body` returns is kept from the optimiser.
  template <host_body Body>
  row measure_host(std::string name, Body&& body, hooks around = {}) {
    const auto call = [&] { return body(); };  // Drops any signature that takes a stream.
    return compare({{std::move(name), call}}, std::move(around))[0];
  }
  template <host_body Body>
  row measure_host(Body&& body, hooks around = {}) {
    return measure_host({}, body, std::move(around));
  }

  /// Times the contenders interleaved, and each against the first. They are all GPU bodies or all
  /// host bodies, and `around` applies to each.
  rows compare(const std::vector<contender>& contenders, hooks around = {}) {
    record_.failed_row.clear();
    require_new_names(contenders);
    detail::job work{.bodies = contenders,
                     .around = std::move(around),
                     .code = record_.code,
                     .copies = copies_,
                     .rotation_fits_cache = rotation_fits_cache_,
                     .profile = record_.profile};
    std::vector<measurement> measured;
    try {
      measured = engine_.measure(work, record_.how);
    } catch (...) {
      record_.failed_row = contenders[work.current].name;
      throw;
    }
    const std::size_t first = record_.rows.size();
    for (std::size_t i = 0; i < contenders.size(); ++i) {
      result& added = record_.rows.emplace_back();
      static_cast<measurement&>(added) = std::move(measured[i]);
      added.name = contenders[i].name;
    }
    return {record_.rows, first, contenders.size()};
  }

 private:
  [[noreturn]] static void end(result_status status, std::string why) {
    throw detail::case_ended{status, std::move(why)};  // NOLINT(*-exception-baseclass)
  }

  template <param_type T>
  static T parse(const std::string& text) {
    if constexpr (std::same_as<T, bool>) {
      return detail::parse_bool(text);
    } else if constexpr (std::integral<T>) {
      return detail::parse_integer<T>(text);
    } else if constexpr (std::floating_point<T>) {
      return static_cast<T>(detail::parse_real(text));
    } else {
      return text;
    }
  }

  /// Rows are matched by name between runs, so a name can stand only once in a case.
  void require_new_names(const std::vector<contender>& contenders) const {
    if (contenders.empty()) throw error("compare was given no contenders");
    for (auto next = contenders.begin(); next != contenders.end(); ++next) {
      const auto same = [&](const auto& other) { return other.name == next->name; };
      if (std::any_of(contenders.begin(), next, same) ||
          std::any_of(record_.rows.begin(), record_.rows.end(), same)) {
        throw error("two rows of this case are named '" + next->name + "'; give each its own name");
      }
    }
  }

  detail::engine& engine_;
  detail::case_record& record_;
  std::size_t copies_ = 1;
  bool rotation_fits_cache_ = false;
};

}  // namespace gpubench
