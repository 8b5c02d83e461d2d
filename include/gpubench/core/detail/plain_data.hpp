// The types whose own bytes are all that there is to them.
#pragma once

#include <type_traits>

namespace gpubench::detail {

/// A type that owns memory has both a destructor and an assignment of its own. Being trivially
/// copyable would ask too much: `__half2` and most pairs and tuples are not.
template <class T>
concept plain_data = std::is_trivially_destructible_v<T> || std::is_trivially_copy_assignable_v<T>;

}  // namespace gpubench::detail
