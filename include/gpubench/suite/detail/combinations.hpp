// The combinations of a benchmark's compile-time axes.
#pragma once

#include <cstddef>
#include <tuple>

#include <gpubench/suite/axes.hpp>

namespace gpubench::detail {

template <class... Ts>
struct type_list {};

/// A place in the argument list: `Argument` is passed, for choice `Choice` of a compiled axis.
template <class Argument, std::size_t Choice = 0>
struct slot {
  using argument = Argument;
  static constexpr std::size_t choice = Choice;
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

/// Calls `visit` with each combination's slots. It walks the groups left to right, with the slots
/// chosen so far in `Chosen`.
template <class Chosen, class... Groups>
struct combinations {
  static void each(const auto& visit) { visit(Chosen{}); }
};

template <class... Chosen, class... Kinds, class... Rest>
struct combinations<type_list<Chosen...>, axis_group<Kinds...>, Rest...> {
  // Compiled axes of a group are equally long, and the others count 0.
  static constexpr std::size_t choices = (kind_traits<Kinds>::choices | ...);
  static_assert(((kind_traits<Kinds>::choices == 0 || kind_traits<Kinds>::choices == choices) &&
                 ...),
                "zipped axes must have the same length");

  template <std::size_t I = 0>
  static void each(const auto& visit) {
    using longer = type_list<Chosen..., typename kind_traits<Kinds>::template slot_at<I>...>;
    combinations<longer, Rest...>::each(visit);
    if constexpr (I + 1 < choices) each<I + 1>(visit);
  }
};

}  // namespace gpubench::detail
