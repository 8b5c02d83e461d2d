// Checks outputs in host memory. verify.cuh gives the same functions for device memory too.
#pragma once

#include <initializer_list>
#include <type_traits>

#include <gpubench/data/check_result.hpp>
#include <gpubench/data/detail/compare.hpp>

namespace gpubench {
namespace detail {

/// Not so a buffer, which cannot be iterated, nor Thrust's vectors, whose pointers are classes.
template <class Range>
concept host_readable =
    iterable<Range> &&
    (!contiguous<Range> || std::is_pointer_v<decltype(std::data(std::declval<const Range&>()))>);

template <class Got, class Expected>
check_result compare_on_host(const Got& got, const Expected& expected, const tolerance& allowed) {
  static_assert(
      host_readable<Got> && host_readable<Expected>,
      "to check device memory, include <gpubench/verify.cuh>, or pass a buffer's to_host()");
  return compare_ranges<host_arrays>(got, expected, allowed);
}

}  // namespace detail

/// Whether two ranges have the same length and equal elements. NaN equals nothing.
template <detail::checkable Got,
          detail::checkable Expected = std::initializer_list<detail::element_t<Got>>>
check_result all_equal(const Got& got, const Expected& expected) {
  return detail::compare_on_host(got, expected, detail::no_tolerance);
}

/// The same within a tolerance. Throws `error` if that is negative or not finite.
template <detail::checkable Got,
          detail::checkable Expected = std::initializer_list<detail::element_t<Got>>>
check_result all_close(const Got& got, const Expected& expected, const tolerance& allowed = {}) {
  detail::require_numbers<Got, Expected>();
  return detail::compare_on_host(got, expected, allowed);
}

}  // namespace gpubench
