// Binds a spec to an element type, a size and a seed.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <type_traits>

#include <gpubench/core/detail/element_count.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/data/arithmetic.hpp>
#include <gpubench/data/element.hpp>
#include <gpubench/data/multiplicity.hpp>
#include <gpubench/data/normal.hpp>
#include <gpubench/data/segments.hpp>
#include <gpubench/data/uniform.hpp>
#include <gpubench/data/zipf.hpp>

namespace gpubench {
namespace detail {

/// CUDA's pairs of halves spell out their copy constructors, which only copy.
template <class T>
concept made_of_bytes = std::is_trivially_copyable_v<T> || one_of<T, __half2, __nv_bfloat162>;

template <class Spec, class T>
concept built_in_spec =
    made_of_bytes<T> && sizeof(T) % sizeof(component_t<T>) == 0 &&
    requires(const Spec& spec) { detail::bind_spec<component_t<T>>(spec, 0, 0); };

template <class Spec, class T>
concept callable_spec = requires(const Spec& spec, std::uint64_t seed, std::uint64_t index) {
  static_cast<T>(spec(seed, index));
};

/// A generator that also makes 16 bytes at a time, faster than it makes their elements one by one.
template <class Generator>
concept chunked = requires(const Generator& generator) { generator.chunk_at(0); };

template <class T, class Spec>
struct callable_generator {
  Spec spec;
  std::uint64_t seed;

  GPUBENCH_HOST_DEVICE T operator()(std::uint64_t index) const {
    return static_cast<T>(spec(seed, index));
  }
};

/// Builds a user's type from its components: independent ones for values, equal ones for keys.
template <class T, class Generator, bool Independent>
struct composite_generator {
  static constexpr std::size_t components = sizeof(T) / sizeof(component_t<T>);
  struct parts {
    component_t<T> items[components];
  };

  Generator component;

  GPUBENCH_HOST_DEVICE T operator()(std::uint64_t index) const {
    parts out{};
    for (std::size_t i = 0; i < components; ++i) {
      out.items[i] = component(Independent ? index * components + i : index);
    }
    if constexpr (std::is_trivially_copyable_v<T>) {
      return __builtin_bit_cast(T, out);
    } else {
      return T(out.items[0], out.items[1]);
    }
  }

  [[nodiscard]] GPUBENCH_HOST_DEVICE auto chunk_at(std::uint64_t index) const
    requires(Independent && 16 % sizeof(T) == 0 && chunked<Generator>)
  {
    return component.chunk_at(index);
  }
};

/// Far beyond any memory, and low enough that no generator's arithmetic overflows.
inline std::uint64_t checked_size(element_count size) {
  if (size.value > (std::uint64_t{1} << 56U)) {
    throw error("cannot generate " + std::to_string(size.value) + " elements: the limit is 2^56");
  }
  return size.value;
}

}  // namespace detail

/// One of gpubench's specs, or a function object that maps `(seed, index)` to a `T`.
template <class Spec, class T>
concept spec_for = detail::built_in_spec<Spec, T> || detail::callable_spec<Spec, T>;

/// A function object, for the host and the device, that maps an index below `size` to the element
/// that `generate<T>(size, spec, seed)` has there. It owns no memory.
template <class T, spec_for<T> Spec>
[[nodiscard]] auto make_generator(detail::element_count size, const Spec& spec,
                                  std::uint64_t seed) {
  if constexpr (detail::built_in_spec<Spec, T>) {
    auto scalars =
        detail::bind_spec<detail::component_t<T>>(spec, detail::checked_size(size), seed);
    if constexpr (std::is_same_v<T, detail::component_t<T>>) {
      return scalars;
    } else {
      constexpr bool values = detail::one_of<Spec, uniform, bit_entropy, normal>;
      return detail::composite_generator<T, decltype(scalars), values>{scalars};
    }
  } else {
    return detail::callable_generator<T, Spec>{spec, seed};
  }
}

}  // namespace gpubench
