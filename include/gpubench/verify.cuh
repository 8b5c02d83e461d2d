// Checks outputs wherever they are: on the device, if either range is there.
#pragma once

#include <array>
#include <cstddef>
#include <initializer_list>
#include <vector>

#include <gpubench/data/detail/compare.cuh>
#include <gpubench/verify.hpp>

namespace gpubench::detail {

/// Other ranges are looked up when they are compared. These need no CUDA call and no kernel.
template <class Range>
inline constexpr bool surely_on_host = !contiguous<Range>;
template <class T, class Allocator>
inline constexpr bool surely_on_host<std::vector<T, Allocator>> = true;
template <class T, std::size_t Size>
inline constexpr bool surely_on_host<std::array<T, Size>> = true;
template <class T>
inline constexpr bool surely_on_host<std::initializer_list<T>> = true;

/// These wait for the device if a range is in memory that CUDA allocated.
template <class Got, class Expected>
  requires(!surely_on_host<Got> || !surely_on_host<Expected>)
struct arrays_for<Got, Expected> {
  using type = any_arrays;
};

}  // namespace gpubench::detail
