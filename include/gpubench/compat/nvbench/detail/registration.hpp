// What NVBENCH_BENCH makes of a function and its axes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <string>
#include <vector>

#include <gpubench/compat/nvbench/detail/state.hpp>
#include <gpubench/compat/nvbench/type_strings.cuh>
#include <gpubench/gpubench.cuh>

namespace nvbench {

enum class int64_axis_flags { none, power_of_two };

class benchmark_base;

namespace detail {

using native_benchmark = gpubench::detail::benchmark_builder<>;
using native_maker = native_benchmark (*)(const benchmark_base*);
using benchmark_function = void (*)(state&);

struct axis {
  std::string name{};  ///< With its tags.
  bool pow2 = false;
  std::vector<std::string> labels{};  ///< Only an axis of types has these.
  std::vector<std::string> descriptions{};
  std::function<void(native_benchmark&, const axis&)> add_to{};
};

struct type_namer {
  std::string (*label)();
  std::string (*description)();
};

/// Ends the chain of calls that follows the macro, and hands the benchmark to gpubench.
struct registration {
  registration(benchmark_base& complete);
};

}  // namespace detail

class benchmark_base : public detail::settable<benchmark_base> {
  using text = const std::string&;

 public:
  benchmark_base& set_name(text name) { return set(name_, name); }
  text get_name() const { return name_; }
  benchmark_base& set_is_cpu_only(bool on) { return set(settings_.cpu_only, on); }
  benchmark_base& set_type_axes_names(const std::vector<std::string>& names);
  benchmark_base& add_int64_axis(text name, const std::vector<std::int64_t>& values,
                                 int64_axis_flags flags = int64_axis_flags::none);
  benchmark_base& add_int64_power_of_two_axis(text name, const std::vector<std::int64_t>& powers) {
    return add_int64_axis(name, powers, int64_axis_flags::power_of_two);
  }
  benchmark_base& add_float64_axis(text name, const std::vector<double>& values);
  benchmark_base& add_string_axis(text name, const std::vector<std::string>& values);

  // The rest is for the macros and the program.

  /// `functions` has one for each combination of types, the last axis varying fastest.
  benchmark_base(const char* name, detail::native_maker make_native,
                 std::initializer_list<detail::benchmark_function> functions);
  void add_type_axis(std::initializer_list<detail::type_namer> types, std::size_t of_axes,
                     void (*add_to)(detail::native_benchmark&, const detail::axis&));
  void run_case(gpubench::state& native) const;

  /// Types first, and then the others as they were added.
  const std::vector<detail::axis>& axes() const { return axes_; }

  /// Where an axis stands among gpubench's, of which the last varies fastest. Here that is the
  /// first after the types. The mapping is its own inverse.
  std::size_t native_place(std::size_t axis) const {
    return axis < type_axes_ ? axis : type_axes_ + axes_.size() - 1 - axis;
  }

  /// In the order of registration.
  static std::vector<const benchmark_base*>& all();

 private:
  friend struct detail::registration;

  std::string name_;
  detail::native_maker make_native_;
  std::vector<detail::benchmark_function> functions_;
  std::vector<detail::axis> axes_;
  std::size_t type_axes_ = 0;
};

namespace detail {

template <class T>
type_namer namer_of() {
  return {[]() -> std::string { return type_strings<T>::input_string(); },
          []() -> std::string { return type_strings<T>::description(); }};
}

template <class... Ts>
void add_type_axis(benchmark_base& to, type_list<Ts...>, std::size_t of_axes) {
  to.add_type_axis({namer_of<Ts>()...}, of_axes, [](native_benchmark& native, const axis& self) {
    const std::string* next = self.labels.data();
    native.axis(gpubench::types<Ts...>(self.name, {(void(type_list<Ts>{}), *next++)...}));
  });
}

template <class Function, class Types>
void call_with(state& with) {
  Function{}(with, Types{});
}

/// `Function` is a type of the benchmark's own file, whose kernels then do the measuring.
template <class Function, class... Combinations>
benchmark_base& with_instances(const char* name, type_list<Combinations...>) {
  const native_maker make_native = [](const benchmark_base* made) {
    return gpubench::add_benchmark(made->get_name(),
                                   [made](gpubench::state& native) { made->run_case(native); });
  };
  return *new benchmark_base(name, make_native, {&call_with<Function, Combinations>...});
}

template <class... Lists, class Function>
benchmark_base& new_benchmark(const char* name, type_list<Lists...>, Function) {
  benchmark_base& made =
      with_instances<Function>(name, tl::cartesian_product<type_list<Lists...>>{});
  (add_type_axis(made, Lists{}, sizeof...(Lists)), ...);
  return made;
}

}  // namespace detail
}  // namespace nvbench
