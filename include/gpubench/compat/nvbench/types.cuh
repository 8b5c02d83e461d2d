// NVBench's names for scalar types, and its lists of types.
#pragma once

#include <cstddef>
#include <cstdint>
#include <tuple>
#include <type_traits>

namespace nvbench {

using std::int16_t;
using std::int32_t;
using std::int64_t;
using std::int8_t;
using std::uint16_t;
using std::uint32_t;
using std::uint64_t;
using std::uint8_t;
using float32_t = float;
using float64_t = double;

template <class... Ts>
struct type_list {};

template <auto Value, class T = decltype(Value)>
struct enum_type : std::integral_constant<T, Value> {};

template <auto... Values>
using enum_type_list = type_list<enum_type<Values>...>;

template <class T>
struct wrapped_type {
  using type = T;
};

namespace detail {

template <class... Ts>
auto as_tuple(type_list<Ts...>) -> std::tuple<Ts...>;

template <class... Left, class... Right>
auto operator+(wrapped_type<type_list<Left...>>, wrapped_type<type_list<Right...>>)
    -> wrapped_type<type_list<Left..., Right...>>;

/// Every list that begins with `Chosen` and goes on with a type from each of `Lists`.
template <class Chosen, class Lists>
struct product {
  using type = type_list<Chosen>;
};
template <class... Chosen, class... Ts, class... Later>
struct product<type_list<Chosen...>, type_list<type_list<Ts...>, Later...>>
    : decltype((
          wrapped_type<type_list<>>{} + ... +
          wrapped_type<typename product<type_list<Chosen..., Ts>, type_list<Later...>>::type>{})) {
};

}  // namespace detail

namespace tl {

template <class List>
using size = typename std::tuple_size<decltype(detail::as_tuple(List{}))>::type;

template <std::size_t Index, class List>
using get = std::tuple_element_t<Index, decltype(detail::as_tuple(List{}))>;

template <class Left, class Right>
using concat =
    typename decltype(detail::operator+(wrapped_type<Left>{}, wrapped_type<Right>{}))::type;

/// The last list varies fastest.
template <class Lists>
using cartesian_product = typename detail::product<type_list<>, Lists>::type;

}  // namespace tl
}  // namespace nvbench
