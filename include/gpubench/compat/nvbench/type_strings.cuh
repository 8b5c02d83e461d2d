// How the types on an axis are named and described.
#pragma once

#include <cstdlib>
#include <string>
#include <type_traits>
#include <typeinfo>

#include <cxxabi.h>

#include <gpubench/compat/nvbench/types.cuh>

namespace nvbench {

inline std::string demangle(const std::string& symbol) {
  char* const plain = abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr);
  std::string name = plain != nullptr ? plain : symbol;
  std::free(plain);
  // The tuner puts each variant in a namespace, which is no part of a type's name.
  for (std::size_t at = 0; (at = name.find("gpubench_variant_")) != std::string::npos;) {
    name.erase(at, name.find("::", at) + 2 - at);
  }
  return name;
}

template <class T>
std::string demangle() {
  return demangle(typeid(T).name());
}

template <class T>
struct type_strings {
  static std::string input_string() { return demangle<T>(); }
  static std::string description() { return {}; }
};

namespace detail {

template <class Constant>
struct constant_strings {
  static std::string input_string() {
    if constexpr (std::is_enum_v<typename Constant::value_type>) {
      return std::to_string(static_cast<std::int64_t>(Constant::value));
    } else {
      return std::to_string(Constant::value);
    }
  }
  static std::string description() { return demangle<Constant>(); }
};

}  // namespace detail

template <class T, T Value>
struct type_strings<std::integral_constant<T, Value>>
    : detail::constant_strings<std::integral_constant<T, Value>> {};

template <auto Value, class T>
struct type_strings<enum_type<Value, T>> : detail::constant_strings<enum_type<Value, T>> {};

}  // namespace nvbench

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NVBENCH_DECLARE_TYPE_STRINGS(Type, name, meaning) \
  namespace nvbench {                                     \
  template <>                                             \
  struct type_strings<Type> {                             \
    static std::string input_string() { return name; }    \
    static std::string description() { return meaning; }  \
  };                                                      \
  }

/// `name_of` and `meaning_of` are called with an enumerator.
#define NVBENCH_DECLARE_ENUM_TYPE_STRINGS(Enum, name_of, meaning_of) \
  namespace nvbench {                                                \
  template <Enum Value>                                              \
  struct type_strings<enum_type<Value, Enum>> {                      \
    static std::string input_string() { return name_of(Value); }     \
    static std::string description() { return meaning_of(Value); }   \
  };                                                                 \
  }
// NOLINTEND(bugprone-macro-parentheses)

NVBENCH_DECLARE_TYPE_STRINGS(int8_t, "I8", "int8_t")
NVBENCH_DECLARE_TYPE_STRINGS(int16_t, "I16", "int16_t")
NVBENCH_DECLARE_TYPE_STRINGS(int32_t, "I32", "int32_t")
NVBENCH_DECLARE_TYPE_STRINGS(int64_t, "I64", "int64_t")
NVBENCH_DECLARE_TYPE_STRINGS(uint8_t, "U8", "uint8_t")
NVBENCH_DECLARE_TYPE_STRINGS(uint16_t, "U16", "uint16_t")
NVBENCH_DECLARE_TYPE_STRINGS(uint32_t, "U32", "uint32_t")
NVBENCH_DECLARE_TYPE_STRINGS(uint64_t, "U64", "uint64_t")
NVBENCH_DECLARE_TYPE_STRINGS(float, "F32", "float")
NVBENCH_DECLARE_TYPE_STRINGS(double, "F64", "double")
