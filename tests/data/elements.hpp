// Element types and helpers that the generators' tests share.
#pragma once

#include <algorithm>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <tuple>
#include <vector>

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <gpubench/generate.hpp>

namespace gb = gpubench;

/// Three bytes: no number of them fills a 16-byte store.
struct pixel {
  std::uint8_t red, green, blue;
};

template <>
struct gpubench::component_of<pixel> {
  using type = std::uint8_t;
};

template <>
struct gpubench::component_of<std::complex<float>> {
  using type = float;
};

using element_types =
    std::tuple<bool, std::int8_t, std::uint16_t, std::int32_t, std::uint64_t, __int128_t, __half,
               __nv_bfloat16, __nv_fp8_e4m3, float, double, std::complex<float>, __half2, pixel>;

template <class T>
bool same_bytes(const T& a, const T& b) {
  return std::memcmp(&a, &b, sizeof(T)) == 0;  // NOLINT(bugprone-suspicious-memory-comparison)
}

template <class T>
bool same_bytes(const std::vector<T>& a, const std::vector<T>& b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](const T& x, const T& y) { return same_bytes(x, y); });
}

/// Calls `check(size, spec)` with specs that, between them, take every path of every generator.
template <class T, class Check>
void for_every_spec(const Check& check) {
  constexpr std::int64_t keys = std::is_same_v<T, bool>            ? 1
                                : std::is_same_v<T, __nv_fp8_e4m3> ? 7
                                                                   : 61;
  constexpr std::int64_t size = 61 * 7 * 13;
  check(size, gb::uniform{});
  if constexpr (!std::is_same_v<T, bool>) check(size, gb::uniform{3, 100});
  check(size, gb::bit_entropy{0.544});
  check(size, gb::normal{1, 20});
  check(size, gb::zipf{keys, 1.2});
  check(size, gb::zipf{keys, 1.2, true});
  check(size, gb::zipf{keys, 1, true});
  check(size, gb::segments{1, 2});
  check(size, gb::segments{3, 1000});
  check(size, gb::segments{1, std::int64_t{1} << 40U});
  check(size, gb::multiplicity{size / keys});
  check(size, gb::multiplicity{.times = size / keys, .shuffled = true});
  check(size, gb::probe_keys{.distinct = keys, .match_rate = keys > 1 ? 0.3 : 1, .shuffled = true});
  check(size, gb::probe_keys{.distinct = keys, .match_rate = keys > 1 ? 0.3 : 1});
}
