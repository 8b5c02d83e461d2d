// Registration: the list of a program's benchmarks.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include <gpubench/core/engine.hpp>
#include <gpubench/core/options.hpp>
#include <gpubench/suite/axes.hpp>
#include <gpubench/suite/instances.hpp>

namespace gpubench::detail {

struct benchmark {
  std::string name{};
  options how{};
  device_code code{};  ///< Empty for a host benchmark.
  std::vector<declared_axis> axes{};
  std::vector<instance> instances{};

  [[nodiscard]] bool host() const { return code.gate == nullptr; }
};

inline std::vector<benchmark>& registry() {
  static std::vector<benchmark> all;
  return all;
}

/// What `GPUBENCH(...)` yields, to be named and given options.
class benchmark_builder {
 public:
  template <class F, axis_argument... Groups>
  benchmark_builder(const char* function_name, device_code code, F /*function*/,
                    const Groups&... groups)
      : built{.name = function_name, .code = code} {
    (built.axes.insert(built.axes.end(), groups.axes.begin(), groups.axes.end()), ...);
    instantiator<F, type_list<>, Groups...>::add(built.instances);
  }

  benchmark_builder& name(std::string text) {
    built.name = std::move(text);
    return *this;
  }

  benchmark_builder& options(gpubench::options how) {
    built.how = std::move(how);
    return *this;
  }

  benchmark built;
};

struct registration {
  registration(const benchmark_builder& builder) { registry().push_back(builder.built); }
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
