// Binds a benchmark's function, and its predicates, to one combination of its compile-time axes.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include <gpubench/core/result.hpp>
#include <gpubench/suite/detail/combinations.hpp>
#include <gpubench/suite/state.hpp>

namespace gpubench::detail {

/// What one instance takes for one axis.
struct parameter_rule {
  bool compiled = false;
  std::size_t choice = 0;  ///< Of a compiled axis: the index of the value that was compiled in.
  /// Of a numeric axis: what the parameter's type can hold.
  long double least = -std::numeric_limits<long double>::infinity();
  long double most = std::numeric_limits<long double>::infinity();
};

struct instance {
  void (*call)(state&) = nullptr;
  std::vector<parameter_rule> rules{};  ///< One for each of the macro's axes.
};

/// Converts to `T` and nothing else, which reveals a parameter's type without running anything.
template <class T>
struct exactly {
  template <class U>
    requires std::same_as<std::remove_cv_t<U>, T>
  operator U() const;
};

template <class Stored>
Stored value_as([[maybe_unused]] const coordinate& place) {
  if constexpr (std::is_empty_v<Stored>) {
    return {};
  } else {
    return std::get<Stored>(place.value);
  }
}

struct anything {
  template <class U>
  operator U() const;
};

/// The arguments among `Rest` that are known at compile time, after `Kept`.
template <class... Kept>
auto tags_among(type_list<Kept...> kept, type_list<> /*rest*/) {
  return kept;
}
template <class... Kept, class Next, class... Rest>
auto tags_among(type_list<Kept...> /*kept*/, type_list<Next, Rest...> /*rest*/) {
  using kept =
      std::conditional_t<std::is_empty_v<Next>, type_list<Kept..., Next>, type_list<Kept...>>;
  return tags_among(kept{}, type_list<Rest...>{});
}

/// Makes the instance of a function that reads its run-time axes by name.
template <class F, class... Slots, class... Tags>
instance by_name(type_list<Tags...> /*tags*/) {
  // With a further parameter, which has a default, it would ignore an axis that was meant for it.
  constexpr bool fits =
      std::invocable<F, state&, Tags...> && !std::invocable<F, state&, Tags..., anything>;
  static_assert(fits,
                "a benchmark takes (gpubench::state&) and then one argument for each axis, or for "
                "each compile-time one, in order; a constant keeps its type, so an unsigned one "
                "needs constants<128u>");
  instance made{.rules = {{std::is_empty_v<typename Slots::argument>, Slots::choice}...}};
  if constexpr (fits) made.call = [](state& s) { F{}(s, Tags{}...); };
  return made;
}

template <class F, class Indices, class... Slots>
struct binding;

template <class F, std::size_t... Is, class... Slots>
struct binding<F, std::index_sequence<Is...>, Slots...> {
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
  static auto argument(const coordinate* point) {
    return static_cast<parameter<At, Stored>>(value_as<Stored>(point[At]));
  }

  template <std::size_t At, class Slot>
  static parameter_rule rule() {
    using taken = parameter<At, typename Slot::argument>;
    if constexpr (std::is_arithmetic_v<taken>) {
      return {.least = static_cast<long double>(std::numeric_limits<taken>::lowest()),
              .most = static_cast<long double>(std::numeric_limits<taken>::max())};
    } else {
      return {.compiled = std::is_empty_v<taken>, .choice = Slot::choice};
    }
  }

  static void call(state& s) {
    F{}(s, argument<Is, typename Slots::argument>(s.coordinates().data())...);
  }

  static instance make() { return {&call, {rule<Is, Slots>()...}}; }
};

template <class F>
struct add_instance {
  std::vector<instance>& all;

  template <class... Slots>
  void operator()(type_list<Slots...> /*slots*/) const {
    if constexpr (std::invocable<F, state&, typename Slots::argument...>) {
      all.push_back(binding<F, std::index_sequence_for<Slots...>, Slots...>::make());
    } else {
      all.push_back(by_name<F, Slots...>(
          tags_among(type_list<>{}, type_list<typename Slots::argument...>{})));
    }
  }
};

using case_filter = std::function<bool(const axis_values&)>;

template <class F>
using signature_of = decltype(std::function(std::declval<F>()));
template <class F>
concept has_signature = requires { typename signature_of<F>; };

/// Throws if a value would not reach a parameter whole. A generic predicate takes any.
template <class Result, class... Parameters>
void require_whole_arguments(std::type_identity<std::function<Result(Parameters...)>> /*signature*/,
                             const axis_values& at) {
  std::size_t place = 0;
  [[maybe_unused]] const auto read = [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_arithmetic_v<T>) (void)at.axis<T>(at.coordinates()[place].name);
    ++place;
  };
  (read(std::type_identity<std::remove_cvref_t<Parameters>>{}), ...);
}

/// Adds what asks `predicate` about the cases of one instance.
template <class Predicate>
struct add_filter {
  const Predicate& predicate;
  std::vector<case_filter>& all;

  template <class... Slots>
  void operator()(type_list<Slots...> /*slots*/) const {
    add<typename Slots::argument...>(std::index_sequence_for<Slots...>{});
  }

  template <class... Stored, std::size_t... Is>
  void add(std::index_sequence<Is...> /*places*/) const {
    if constexpr (std::predicate<const Predicate&, Stored...>) {
      all.emplace_back([keep = predicate]([[maybe_unused]] const axis_values& at) -> bool {
        if constexpr (has_signature<Predicate>) {
          require_whole_arguments(std::type_identity<signature_of<Predicate>>{}, at);
        }
        return std::invoke(keep, value_as<Stored>(at.coordinates()[Is])...);
      });
    } else {
      static_assert(
          std::predicate<const Predicate&, const axis_values&>,
          "a predicate takes one argument for each axis, or a const gpubench::axis_values&");
      all.emplace_back(predicate);
    }
  }
};

}  // namespace gpubench::detail
