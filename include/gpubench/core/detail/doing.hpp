// Says what was being done when the host's memory ran out.
#pragma once

#include <concepts>
#include <new>
#include <string>

#include <gpubench/core/error.hpp>

namespace gpubench::detail {

/// `doing` is such as "reading 'a.json'".
template <std::invocable F>
decltype(auto) while_doing(const std::string& doing, const F& action) {
  try {
    return action();
  } catch (const std::bad_alloc&) {
    throw error("out of host memory while " + doing);
  }
}

}  // namespace gpubench::detail
