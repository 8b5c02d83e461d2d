// What a benchmark function is handed: its stream, seed and parameters, and the ways to measure.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <gpubench/core/detail/numbers.hpp>
#include <gpubench/core/hooks.hpp>
#include <gpubench/core/result.hpp>
#include <gpubench/suite/row.hpp>

namespace gpubench {
namespace detail {

/// Thrown by `skip` and `fail`. Not a std::exception, so that a benchmark's handlers pass it on.
struct case_ended {
  result_status status;
  std::string reason;
  failure_kind failure = failure_kind::error;
};

/// All that a state does. It is abstract so that benchmark files do not compile it.
class case_services {
 public:
  case_services() = default;
  case_services(const case_services&) = delete;
  case_services& operator=(const case_services&) = delete;
  virtual ~case_services() = default;

  virtual stream_t stream() = 0;
  virtual void use_stream(stream_t theirs) = 0;
  [[nodiscard]] virtual std::uint64_t seed() const = 0;
  /// Null if it was not given.
  virtual const std::string* param(std::string_view key) = 0;
  virtual std::size_t copies(std::size_t bytes) = 0;
  /// Adds a row for each body, and returns all of the case's rows.
  virtual std::vector<result>& measure(std::span<const contender> bodies, const hooks& around) = 0;
};

}  // namespace detail

/// The types that `state::param` reads.
template <class T>
concept param_type = std::is_arithmetic_v<T> || std::same_as<T, std::string>;

class state {
 public:
  explicit state(detail::case_services& services) : services_(services) {}
  state(const state&) = delete;
  state& operator=(const state&) = delete;
  ~state() = default;

  /// The stream that bodies get. It is the same throughout the case, so handles can bind to it.
  [[nodiscard]] stream_t stream() const { return services_.stream(); }

  /// Measures on `theirs` for the rest of the case.
  void use_stream(stream_t theirs) { services_.use_stream(theirs); }

  [[nodiscard]] std::uint64_t seed() const { return services_.seed(); }

  /// The value of `--param key=value`, or `fallback`.
  template <param_type T>
  [[nodiscard]] T param(std::string_view key, T fallback) {
    const std::string* const text = services_.param(key);
    if (text == nullptr) return fallback;
    return detail::in_context("--param " + std::string(key), [&] { return parse<T>(*text); });
  }

  template <std::size_t Size>
  [[nodiscard]] std::string param(std::string_view key, const char (&fallback)[Size]) {
    return param<std::string>(key, fallback);
  }

  /// How many copies of its data the benchmark should make, if one takes `bytes`: enough to
  /// overflow the cache under `rotate`, else 1. A body gets the index of the copy to use.
  [[nodiscard]] std::size_t copies(std::size_t bytes) { return services_.copies(bytes); }
  [[nodiscard]] std::size_t copies(byte_count bytes) { return copies(bytes.value); }

  /// Ends the case on purpose.
  [[noreturn]] void skip(std::string why) const { end(result_status::skipped, std::move(why)); }

  /// Ends the case as failed.
  [[noreturn]] void fail(std::string why) const { end(result_status::failed, std::move(why)); }

  /// Times the GPU work that `body` enqueues.
  template <gpu_body Body>
  row measure(std::string_view name, Body&& body, const hooks& around = {}) {
    return measure_one({std::string(name), std::ref(body)}, around);
  }
  template <gpu_body Body>
  row measure(Body&& body, const hooks& around = {}) {
    return measure({}, body, around);
  }

  // These two only say what is wrong, as nvcc names no failed constraint.
  template <class Body>
    requires(!gpu_body<Body>)
  row measure(std::string_view /*name*/, Body&& /*body*/, const hooks& /*around*/ = {}) {
    static_assert(
        gpu_body<Body>,
        "a body takes (cudaStream_t), (cudaStream_t, std::size_t copy) or (region&); "
        "untimed work goes in the reset hook or outside a region, and host code in measure_host");
    throw error("not a body");
  }
  template <class Body>
    requires(!gpu_body<Body> && !std::convertible_to<Body, std::string_view>)
  row measure(Body&& body, const hooks& around = {}) {
    return measure({}, body, around);
  }

  /// Times host code by the wall clock. What `body` returns is kept from the optimiser.
  template <host_body Body>
  row measure_host(std::string_view name, Body&& body, const hooks& around = {}) {
    return measure_one({std::string(name), detail::action::on_host(body)}, around);
  }
  template <host_body Body>
  row measure_host(Body&& body, const hooks& around = {}) {
    return measure_host({}, body, around);
  }

  /// Times the contenders interleaved, and each against the first. They are all GPU bodies or all
  /// host bodies, and `around` applies to each.
  rows compare(const std::vector<contender>& contenders, const hooks& around = {}) {
    std::vector<result>& all = services_.measure(contenders, around);
    return {all, all.size() - contenders.size(), contenders.size()};
  }

 private:
  row measure_one(const contender& body, const hooks& around) {
    std::vector<result>& all = services_.measure({&body, 1}, around);
    return {all, all.size() - 1};
  }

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

  detail::case_services& services_;
};

}  // namespace gpubench
