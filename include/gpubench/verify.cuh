// Checks outputs wherever they are: on the device, if either range is there.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <vector>

#include <gpubench/data/detail/compare.cuh>
#include <gpubench/verify.hpp>

namespace gpubench {
namespace detail {

/// Other ranges are looked up when they are compared. These need no CUDA call and no kernel.
template <class Range>
inline constexpr bool surely_on_host = !contiguous<Range>;
template <class T, class Allocator>
inline constexpr bool surely_on_host<std::vector<T, Allocator>> = true;
template <class T, std::size_t Size>
inline constexpr bool surely_on_host<std::array<T, Size>> = true;
template <class T>
inline constexpr bool surely_on_host<std::initializer_list<T>> = true;

}  // namespace detail

// Compilers leave constraints out of a symbol, so only this keeps the linker from taking
// verify.hpp's functions for these.
inline namespace detail_cuda {

/// Waits for the device if a range is in memory that CUDA allocated.
template <detail::checkable Got,
          detail::checkable Expected = std::initializer_list<detail::element_t<Got>>>
  requires(!detail::surely_on_host<Got> || !detail::surely_on_host<Expected>)
check_result all_equal(const Got& got, const Expected& expected) {
  return detail::compare_ranges<detail::any_arrays>(got, expected, detail::no_tolerance);
}

template <detail::checkable Got,
          detail::checkable Expected = std::initializer_list<detail::element_t<Got>>>
  requires(!detail::surely_on_host<Got> || !detail::surely_on_host<Expected>)
check_result all_close(const Got& got, const Expected& expected, const tolerance& allowed = {}) {
  detail::require_numbers<Got, Expected>();
  return detail::compare_ranges<detail::any_arrays>(got, expected, allowed);
}

}  // namespace detail_cuda
}  // namespace gpubench
