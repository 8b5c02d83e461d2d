// The run-length format, which the GPU and the host codec write alike:
//
//   u64   the input's size in bytes
//   u64   for each chunk, the runs before it; then the number of runs
//   runs  one byte for the length less one, then the element
//
// A run ends at every multiple of 256 elements, so its length fits and chunks are independent.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

#include "layout.hpp"

inline constexpr int tile_elements = 256;

struct run_length_format {
  run_length_format() = default;
  run_length_format(const layout& data, std::size_t input_bytes)
      : elements(input_bytes / data.element.bytes),
        chunk_elements(data.chunk_bytes / data.element.bytes),
        chunks((input_bytes + data.chunk_bytes - 1) / data.chunk_bytes),
        header_bytes((chunks + 2) * sizeof(std::uint64_t)),
        run_bytes(1 + data.element.bytes) {}

  [[nodiscard]] std::size_t total_bytes(std::size_t runs) const {
    return header_bytes + runs * run_bytes;
  }

  std::size_t elements = 0;
  std::size_t chunk_elements = 0;
  std::size_t chunks = 0;
  std::size_t header_bytes = 0;
  std::size_t run_bytes = 0;
};

/// Calls `f` with an unsigned integer of the element's size, which is all that runs depend on.
template <std::invocable<std::uint8_t> F>
auto with_word_for(const element_type& element, const F& f) {
  if (element.bytes == 1) return f(std::uint8_t{});
  if (element.bytes == 2) return f(std::uint16_t{});
  if (element.bytes == 4) return f(std::uint32_t{});
  return f(std::uint64_t{});
}
