// Registration: what GPUBENCH makes of a function and its axes.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include <gpubench/core/detail/build.hpp>
#include <gpubench/core/options.hpp>
#include <gpubench/suite/axes.hpp>
#include <gpubench/suite/detail/instances.hpp>

namespace gpubench::detail {

/// A benchmark as written. `registry()` takes it in.
struct written_benchmark {
  const char* function_name = nullptr;
  device_code code{};
  std::string name{};
  options how{};
  std::vector<written_axis*> axes{};
  std::vector<instance> instances{};
};

/// What `GPUBENCH(...)` yields, to be named and given options. Nothing here is copied or
/// destroyed, which keeps the code for that out of every benchmark file.
class benchmark_builder {
 public:
  template <class F, axis_argument... Groups>
  benchmark_builder(const char* function_name, device_code code, F /*function*/, Groups... groups)
      : written(new written_benchmark{function_name, code}) {
    (add(groups), ...);
    instantiator<F, type_list<>, Groups...>::add(written->instances);
  }

  benchmark_builder& name(std::string text) {
    written->name = std::move(text);
    return *this;
  }

  benchmark_builder& options(gpubench::options how) {
    written->how = std::move(how);
    return *this;
  }

  written_benchmark* written;

 private:
  template <axis_argument Group>
  void add(Group& group) {
    for (auto& member : group.axes) written->axes.push_back(new written_axis(std::move(member)));
  }
};

/// Those that `registry()` has yet to take in, the latest first.
struct registration {
  registration(const benchmark_builder& builder)
      : written(builder.written), earlier(std::exchange(latest, this)) {}

  static inline const registration* latest = nullptr;
  written_benchmark* written;
  const registration* earlier;
};

}  // namespace gpubench::detail

#define GPUBENCH_DETAIL_PASTE(a, b) a##b
#define GPUBENCH_DETAIL_NAME(counter) GPUBENCH_DETAIL_PASTE(gpubench_registration_, counter)

// A lambda carries `f` because a function template cannot be passed as it is. The parentheses
// keep argument-dependent lookup from finding the library's own `fill` or `generate`.
// NOLINTBEGIN(performance-unnecessary-value-param)
#define GPUBENCH_DETAIL_BUILDER(code, f, ...)                             \
  ::gpubench::detail::benchmark_builder(                                  \
      #f, code,                                                           \
      [](::gpubench::state& gpubench_state, auto... gpubench_arguments)   \
          -> decltype(void((f)(gpubench_state, gpubench_arguments...))) { \
        (f)(gpubench_state, gpubench_arguments...);                       \
      } __VA_OPT__(, ) __VA_ARGS__)
// NOLINTEND(performance-unnecessary-value-param)

#define GPUBENCH_DETAIL_REGISTER(code, ...)                                            \
  [[maybe_unused]] static const ::gpubench::detail::registration GPUBENCH_DETAIL_NAME( \
      __COUNTER__) = GPUBENCH_DETAIL_BUILDER(code, __VA_ARGS__)
