// The run-length codec on the GPU.
#pragma once

#include <cstddef>
#include <cstdint>

#include <gpubench/codec.hpp>
#include <gpubench/gpubench.cuh>

#include "run_length_kernels.cuh"

class run_length {
 public:
  run_length(const gb::state& /*s*/, const layout& data) : data_(data) {}

  std::size_t configure(std::size_t input_bytes) {
    format_ = {data_, input_bytes};
    return format_.total_bytes(format_.elements);
  }

  void compress(gb::byte_view in, gb::byte_span out, cudaStream_t stream) const {
    auto* const header = reinterpret_cast<std::uint64_t*>(out.data());
    std::uint8_t* const runs = out.data() + format_.header_bytes;
    with_word_for(data_.element, [&]<class T>(T) {
      const auto* const elements = reinterpret_cast<const T*>(in.data());
      count_runs<<<blocks(), tile_elements, 0, stream>>>(format_, elements, header + 1);
      finish_header<T><<<1, tile_elements, 0, stream>>>(format_, header);
      write_runs<<<blocks(), tile_elements, 0, stream>>>(format_, elements, header + 1, runs);
    });
  }

  [[nodiscard]] std::size_t compressed_bytes(gb::byte_view out) const {
    return format_.total_bytes(header_word(out, 1 + format_.chunks));
  }

  [[nodiscard]] std::size_t configure_decompression(gb::byte_view in) const {
    return header_word(in, 0);
  }

  void decompress(gb::byte_view in, gb::byte_span out, cudaStream_t stream) const {
    const auto* const header = reinterpret_cast<const std::uint64_t*>(in.data());
    const std::uint8_t* const runs = in.data() + format_.header_bytes;
    with_word_for(data_.element, [&]<class T>(T) {
      auto* const elements = reinterpret_cast<T*>(out.data());
      expand_runs<<<blocks(), tile_elements, 0, stream>>>(format_, header + 1, runs, elements);
    });
  }

 private:
  static std::uint64_t header_word(gb::byte_view compressed, std::size_t index) {
    std::uint64_t word = 0;
    gb::check(
        cudaMemcpy(&word, &compressed[index * sizeof(word)], sizeof(word), cudaMemcpyDeviceToHost));
    return word;
  }

  [[nodiscard]] unsigned blocks() const { return static_cast<unsigned>(format_.chunks); }

  layout data_;
  run_length_format format_;
};
