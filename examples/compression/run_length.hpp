// The run-length codec on the host.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <gpubench/codec.hpp>

#include "run_length_format.hpp"

class host_run_length {
 public:
  explicit host_run_length(const layout& data) : data_(data) {}

  std::size_t configure(std::size_t input_bytes) {
    format_ = {data_, input_bytes};
    return format_.total_bytes(format_.elements);
  }

  [[nodiscard]] std::size_t compress(gb::byte_view in, gb::byte_span out) const {
    return with_word_for(data_.element, [&]<class T>(T) { return encode<T>(in, out); });
  }

  [[nodiscard]] std::size_t decompress(gb::byte_view in, gb::byte_span out) const {
    return with_word_for(data_.element, [&]<class T>(T) { return decode<T>(in, out); });
  }

 private:
  // Through memcpy, because the bytes may be unaligned and are of no other type.
  template <class T>
  static T load(const std::uint8_t* array, std::size_t index) {
    T value;
    std::memcpy(&value, array + index * sizeof(T), sizeof(T));
    return value;
  }

  template <class T>
  static void store(std::uint8_t* array, std::size_t index, T value) {
    std::memcpy(array + index * sizeof(T), &value, sizeof(T));
  }

  template <class T>
  [[nodiscard]] std::size_t encode(gb::byte_view in, gb::byte_span out) const {
    const run_length_format format = format_;  // A copy, which stores to `out` cannot alias.
    std::uint64_t runs = 0;
    store<std::uint64_t>(out.data(), 0, in.size());
    for (std::size_t chunk = 0, i = 0; chunk < format.chunks; ++chunk) {
      store(out.data(), 1 + chunk, runs);
      const std::size_t end = std::min(i + format.chunk_elements, format.elements);
      while (i < end) {
        const std::size_t start = i++;
        const T value = load<T>(in.data(), start);
        while (i < end && i % tile_elements != 0 && load<T>(in.data(), i) == value) ++i;
        std::uint8_t* const run = &out[format.total_bytes(runs++)];
        run[0] = static_cast<std::uint8_t>(i - start - 1);
        store(run + 1, 0, value);
      }
    }
    store(out.data(), 1 + format.chunks, runs);
    return format.total_bytes(runs);
  }

  template <class T>
  [[nodiscard]] std::size_t decode(gb::byte_view in, gb::byte_span out) const {
    constexpr std::size_t run_bytes = 1 + sizeof(T);
    std::size_t i = 0;
    for (std::size_t at = format_.header_bytes; at + run_bytes <= in.size(); at += run_bytes) {
      const std::size_t end = i + in[at] + 1;
      if (end * sizeof(T) > out.size()) throw gb::error("the runs are longer than the output");
      const T value = load<T>(&in[at + 1], 0);
      while (i < end) store(out.data(), i++, value);
    }
    return i * sizeof(T);
  }

  layout data_;
  run_length_format format_;
};
