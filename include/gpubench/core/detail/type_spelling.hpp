// Types and constants as the compiler spells them.
#pragma once

#include <cstddef>
#include <string_view>

namespace gpubench::detail {

template <class T>
constexpr auto spelling() {
  constexpr std::string_view signature = __PRETTY_FUNCTION__;
  constexpr std::size_t first = signature.find("T = ") + 4;
  return signature.substr(first, signature.rfind(']') - first);
}

template <auto Value>
constexpr auto spelling() {
  constexpr std::string_view signature = __PRETTY_FUNCTION__;
  constexpr std::size_t first = signature.find("Value = ") + 8;
  return signature.substr(first, signature.rfind(']') - first);
}

}  // namespace gpubench::detail
