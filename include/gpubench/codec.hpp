// What `round_trip` needs of a codec.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>

#include <gpubench/core/hooks.hpp>

namespace gpubench {

using byte_view = std::span<const std::uint8_t>;
using byte_span = std::span<std::uint8_t>;

namespace detail {

/// `configure` is called first, untimed, with the size of the input. It returns the most bytes
/// that `compress` can write. Errors are exceptions.
template <class C>
concept codec = requires(C& c, std::size_t input_bytes) {
  { c.configure(input_bytes) } -> std::same_as<std::size_t>;
};

}  // namespace detail

/// `compress` and `decompress` are timed, and return the bytes that they wrote.
template <class C>
concept host_codec = detail::codec<C> && requires(C& c, byte_view in, byte_span out) {
  { c.compress(in, out) } -> std::same_as<std::size_t>;
  { c.decompress(in, out) } -> std::same_as<std::size_t>;
};

/// All spans are device memory. `compress` and `decompress` enqueue the work that is timed, and
/// may return a status. The rest is untimed, and is called while the device is idle:
///   - `compressed_bytes(out)` says how much of `out` the last `compress` wrote;
///   - `configure_decompression(in)` comes before `decompress`, and says how much that will write;
///   - `check_status()`, if there is one, throws any error that the finished work recorded.
template <class C>
concept gpu_codec =
    detail::codec<C> && requires(C& c, byte_view in, byte_span out, stream_t stream) {
      c.compress(in, out, stream);
      { c.compressed_bytes(in) } -> std::same_as<std::size_t>;
      { c.configure_decompression(in) } -> std::same_as<std::size_t>;
      c.decompress(in, out, stream);
    };

}  // namespace gpubench
