// Instantiates a benchmark function for each combination of its compile-time axes.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <gpubench/core/result.hpp>
#include <gpubench/suite/axes.hpp>
#include <gpubench/suite/state.hpp>

namespace gpubench::detail {

/// What one instance takes for one axis.
struct parameter_rule {
  std::size_t choice = 0;  ///< Of a compiled axis: the index of the value that was compiled in.
  long double least = 0;   ///< Of a numeric axis: what the parameter's type can hold.
  long double most = 0;
};

struct instance {
  void (*call)(state&, const coordinate*) = nullptr;
  std::vector<parameter_rule> rules{};  ///< One for each axis.
};

template <class... Ts>
struct type_list {};

/// A place in the argument list: `Argument` is passed, for choice `Choice` of a compiled axis.
template <class Argument, std::size_t Choice = 0>
struct slot {
  using argument = Argument;
  static constexpr std::size_t choice = Choice;
};

/// Converts to `T` and nothing else, which reveals a parameter's type without running anything.
template <class T>
struct exactly {
  template <class U>
    requires std::same_as<std::remove_cv_t<U>, T>
  operator U() const;
};

template <class F, class Indices, class... Slots>
struct binding;

template <class F, std::size_t... Is, class... Slots>
struct binding<F, std::index_sequence<Is...>, Slots...> {
  static_assert(std::invocable<F, state&, typename Slots::argument...>,
                "a benchmark takes (gpubench::state&) and then one argument for each axis, in "
                "order; a constant keeps its type, so an unsigned one needs constants<128u>");

  template <std::size_t At, class T>
  static constexpr bool takes =
      std::invocable<F, state&,
                     std::conditional_t<Is == At, exactly<T>, typename Slots::argument>...>;

  template <std::size_t At, class Fallback, class First = void, class... Rest>
  static auto first_taken() {
    if constexpr (std::is_void_v<First>) {
      return std::type_identity<Fallback>{};
    } else if constexpr (takes<At, First>) {
      return std::type_identity<First>{};
    } else {
      return first_taken<At, Fallback, Rest...>();
    }
  }

  /// The type of the function's parameter at `At`, where that is a number.
  template <std::size_t At, class Stored>
  static auto parameter_type() {
    if constexpr (std::same_as<Stored, std::int64_t>) {
      return first_taken<At, Stored, long, int, unsigned long, unsigned, long long,
                         unsigned long long, short, unsigned short, signed char, unsigned char,
                         char, bool, double, float>();
    } else if constexpr (std::same_as<Stored, double>) {
      static_assert(takes<At, double> || takes<At, float> || takes<At, long double>,
                    "an axis of real numbers needs a floating-point parameter");
      return first_taken<At, Stored, double, float>();
    } else {
      return std::type_identity<Stored>{};
    }
  }

  template <std::size_t At, class Stored>
  using parameter = typename decltype(parameter_type<At, Stored>())::type;

  template <std::size_t At, class Stored>
  static auto argument([[maybe_unused]] const coordinate* point) {
    if constexpr (std::is_empty_v<Stored>) {
      return Stored{};
    } else {
      return static_cast<parameter<At, Stored>>(std::get<Stored>(point[At].value));
    }
  }

  template <std::size_t At, class Slot>
  static parameter_rule rule() {
    using taken = parameter<At, typename Slot::argument>;
    if constexpr (std::is_arithmetic_v<taken>) {
      return {.least = static_cast<long double>(std::numeric_limits<taken>::lowest()),
              .most = static_cast<long double>(std::numeric_limits<taken>::max())};
    } else {
      return {.choice = Slot::choice};
    }
  }

  static void call(state& s, [[maybe_unused]] const coordinate* point) {
    F{}(s, argument<Is, typename Slots::argument>(point)...);
  }

  static instance make() { return {&call, {rule<Is, Slots>()...}}; }
};

template <class Kind>
struct kind_traits;

template <class Stored>
struct kind_traits<runtime_kind<Stored>> {
  static constexpr std::size_t choices = 0;
  template <std::size_t>
  using slot_at = slot<Stored>;
};

template <class... Tags>
struct kind_traits<compiled_kind<Tags...>> {
  static constexpr std::size_t choices = sizeof...(Tags);
  template <std::size_t I>
  using slot_at = slot<std::tuple_element_t<I, std::tuple<Tags...>>, I>;
};

/// Walks the groups left to right, with the slots chosen so far in `Chosen`.
template <class F, class Chosen, class... Groups>
struct instantiator;

template <class F, class... Chosen>
struct instantiator<F, type_list<Chosen...>> {
  static void add(std::vector<instance>& all) {
    all.push_back(binding<F, std::index_sequence_for<Chosen...>, Chosen...>::make());
  }
};

template <class F, class... Chosen, class... Kinds, class... Rest>
struct instantiator<F, type_list<Chosen...>, axis_group<Kinds...>, Rest...> {
  // Compiled axes of a group are equally long, and the others count 0.
  static constexpr std::size_t choices = (kind_traits<Kinds>::choices | ...);
  static_assert(((kind_traits<Kinds>::choices == 0 || kind_traits<Kinds>::choices == choices) &&
                 ...),
                "zipped axes must have the same length");

  template <std::size_t I = 0>
  static void add(std::vector<instance>& all) {
    using longer = type_list<Chosen..., typename kind_traits<Kinds>::template slot_at<I>...>;
    instantiator<F, longer, Rest...>::add(all);
    if constexpr (I + 1 < choices) add<I + 1>(all);
  }
};

}  // namespace gpubench::detail
