// The axes that a benchmark is swept over.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <gpubench/core/error.hpp>
#include <gpubench/core/plan.hpp>
#include <gpubench/suite/ranges.hpp>
#include <gpubench/suite/type_name.hpp>

namespace gpubench {

/// What a run-time axis can hold.
template <class T>
concept axis_literal = std::is_arithmetic_v<T> || std::convertible_to<const T&, std::string_view>;

namespace detail {

/// An axis as registered. Registration runs before main, where nothing could catch an exception,
/// so a `problem` waits to be reported with the other usage errors.
struct declared_axis {
  axis described{};
  bool compiled = false;  ///< Only the values that were compiled in can run.
  std::string problem{};
};

/// An axis whose values are held as `Stored`: int64, double or string.
template <class Stored>
struct runtime_kind {};

/// An axis whose values are the types `Tags`.
template <class... Tags>
struct compiled_kind {};

/// Axes that move together; mostly just one.
template <class... Kinds>
struct axis_group {
  std::vector<declared_axis> axes;
};

template <class T>
inline constexpr bool is_axis_group = false;
template <class... Kinds>
inline constexpr bool is_axis_group<axis_group<Kinds...>> = true;

template <class T>
concept axis_argument = is_axis_group<T>;

template <class T>
using stored_as =
    std::conditional_t<std::is_integral_v<T>, std::int64_t,
                       std::conditional_t<std::is_arithmetic_v<T>, double, std::string>>;

template <axis_literal T>
stored_as<T> store(const T& value) {
  if constexpr (std::is_unsigned_v<T> && sizeof(T) >= sizeof(std::int64_t)) {
    if (value > static_cast<T>(std::numeric_limits<std::int64_t>::max())) {
      throw usage_error(std::to_string(value) + " is too large for an axis");
    }
  }
  return static_cast<stored_as<T>>(value);
}

/// Removes the first `tag` from `name`, and says whether there was one.
inline bool take_tag(std::string& name, std::string_view tag) {
  const std::size_t place = name.find(tag);
  if (place != std::string::npos) name.erase(place, tag.size());
  return place != std::string::npos;
}

/// An axis without values, from a name that may carry "{ct}" or "{io}".
inline axis named_axis(std::string_view tagged_name) {
  axis named{.name = std::string(tagged_name)};
  named.compile_time = take_tag(named.name, "{ct}");
  named.weighted = take_tag(named.name, "{io}");
  return named;
}

template <class Kind, std::invocable Make>
axis_group<Kind> declare(std::string_view name, bool compiled, const Make& make_values) {
  declared_axis declared{.described = named_axis(name), .compiled = compiled};
  try {
    declared.described.values = make_values();
  } catch (const usage_error& problem) {
    declared.problem = problem.what();
  }
  return {{std::move(declared)}};
}

template <class Range>
value_list list_of(const Range& items) {
  value_list list;
  for (const typename Range::value_type& item : items) list.listed.emplace_back(store(item));
  return list;
}

template <class... Left, class... Right>
axis_group<Left..., Right...> operator+(axis_group<Left...> left, axis_group<Right...> right) {
  for (auto& member : right.axes) {
    member.described.zipped = true;
    left.axes.push_back(std::move(member));
  }
  return {std::move(left.axes)};
}

}  // namespace detail

/// `values("Bins", sizes)`
template <axis_literal T>
auto values(std::string_view name, const std::vector<T>& items) {
  return detail::declare<detail::runtime_kind<detail::stored_as<T>>>(
      name, false, [&] { return detail::list_of(items); });
}

/// `values("Bins", {16, 256})`
template <axis_literal T>
auto values(std::string_view name, std::initializer_list<T> items) {
  return values(name, std::vector<T>(items));
}

/// `values("Bins", 16, 256)`
template <axis_literal First, axis_literal... Rest>
auto values(std::string_view name, First first, Rest... rest) {
  using stored = std::common_type_t<detail::stored_as<First>, detail::stored_as<Rest>...>;
  return detail::declare<detail::runtime_kind<stored>>(name, false, [&] {
    return detail::value_list{.listed = {static_cast<stored>(detail::store(first)),
                                         static_cast<stored>(detail::store(rest))...}};
  });
}

/// `first`, `first + step`, ... up to and including `last`. Real if any of the three is.
template <class First, class Last, class Step = int>
  requires std::is_arithmetic_v<std::common_type_t<First, Last, Step>>
auto range(std::string_view name, First first, Last last, Step step = 1) {
  using stored = detail::stored_as<std::common_type_t<First, Last, Step>>;
  return detail::declare<detail::runtime_kind<stored>>(name, false, [&] {
    return detail::make_range(static_cast<stored>(detail::store(first)),
                              static_cast<stored>(detail::store(last)),
                              static_cast<stored>(detail::store(step)));
  });
}

/// 2^`first`, 2^(`first + step`), ... up to and including 2^`last`.
inline auto pow2(std::string_view name, std::int64_t first, std::int64_t last,
                 std::int64_t step = 1) {
  return detail::declare<detail::runtime_kind<std::int64_t>>(
      name, false, [&] { return detail::powers_of_two(detail::make_range(first, last, step)); });
}

/// `pow2("Length", {1, 4, 8})` is 2, 16 and 256.
inline auto pow2(std::string_view name, std::initializer_list<int> exponents) {
  return detail::declare<detail::runtime_kind<std::int64_t>>(
      name, false, [&] { return detail::powers_of_two(detail::list_of(exponents)); });
}

/// Passes `type<T>` for each `T`.
template <class... Ts>
  requires(sizeof...(Ts) > 0)
auto types(std::string_view name) {
  return detail::declare<detail::compiled_kind<type<Ts>...>>(
      name, true, [] { return detail::value_list{.listed = {std::string(type_name<Ts>)...}}; });
}

/// Passes `constant<V>` for each number `V`.
template <auto... Values>
  requires(sizeof...(Values) > 0 && (std::is_arithmetic_v<decltype(Values)> && ...))
auto constants(std::string_view name) {
  return detail::declare<detail::compiled_kind<constant<Values>...>>(
      name, true, [] { return detail::value_list{.listed = {detail::store(Values)...}}; });
}

/// The same with a label for each, which enumerators need:
/// `constants<load::direct, load::staged>("Load", {"direct", "staged"})`
template <auto... Values>
  requires(sizeof...(Values) > 0)
auto constants(std::string_view name, std::initializer_list<std::string_view> labels) {
  return detail::declare<detail::compiled_kind<constant<Values>...>>(name, true, [&] {
    if (labels.size() != sizeof...(Values)) {
      throw usage_error(std::to_string(sizeof...(Values)) + " constants have " +
                        std::to_string(labels.size()) + " labels");
    }
    return detail::list_of(labels);
  });
}

/// Axes of one length that move together instead of multiplying. Each is still an argument.
template <detail::axis_argument... Axes>
  requires(sizeof...(Axes) > 1)
auto zip(Axes... axes) {
  return (... + std::move(axes));
}

}  // namespace gpubench
