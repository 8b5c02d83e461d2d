// The compile-time axes. The tuner narrows each to one type by defining TUNE_<Axis>.
#pragma once

#include <cstdint>
#include <string_view>

#include <cuda/std/functional>
#ifdef REDUCE_BY_KEY_ALL_TYPES
#include <cuda/std/complex>
#endif

#include <gpubench/gpubench.hpp>

using plus = cuda::std::plus<>;

/// The same sum, but CUB cannot tell, so it falls back on a policy that nobody tuned.
struct custom_plus {
  template <class A, class B>
  __host__ __device__ auto operator()(const A& a, const B& b) const {
    return a + b;
  }
};

template <>
inline constexpr std::string_view gpubench::type_name<plus> = "plus";

#ifdef REDUCE_BY_KEY_ALL_TYPES
template <>
inline constexpr std::string_view gpubench::type_name<cuda::std::complex<float>> = "C32";
#define KEY_TYPES std::int8_t, std::int16_t, std::int32_t, std::int64_t, __int128_t
#define VALUE_TYPES KEY_TYPES, float, double, cuda::std::complex<float>
#else
#define KEY_TYPES std::int32_t
#define VALUE_TYPES std::int32_t
#endif

#ifndef TUNE_KeyT
#define TUNE_KeyT KEY_TYPES  // NOLINT(readability-identifier-naming)
#endif
#ifndef TUNE_ValueT
#define TUNE_ValueT VALUE_TYPES  // NOLINT(readability-identifier-naming)
#endif
#ifndef TUNE_OffsetT
#define TUNE_OffsetT std::int32_t  // NOLINT(readability-identifier-naming)
#endif
#ifndef TUNE_Op
#define TUNE_Op plus, custom_plus  // NOLINT(readability-identifier-naming)
#endif
