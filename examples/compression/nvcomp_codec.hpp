// Makes a codec of any of nvCOMP's managers.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include <nvcomp/nvcompManager.hpp>

#include <gpubench/codec.hpp>
#include <gpubench/cuda/check.hpp>

#include "layout.hpp"

inline nvcompType_t nvcomp_type(const element_type& element) {
  if (element.bytes == 1) return element.is_signed ? NVCOMP_TYPE_CHAR : NVCOMP_TYPE_UCHAR;
  if (element.bytes == 2) return element.is_signed ? NVCOMP_TYPE_SHORT : NVCOMP_TYPE_USHORT;
  if (element.bytes == 4) return element.is_signed ? NVCOMP_TYPE_INT : NVCOMP_TYPE_UINT;
  return element.is_signed ? NVCOMP_TYPE_LONGLONG : NVCOMP_TYPE_ULONGLONG;
}

/// `options` with the element's type in its `field`.
template <class Options>
Options typed(Options options, nvcompType_t Options::* field, const layout& data) {
  options.*field = nvcomp_type(data.element);
  return options;
}

/// Decompression has the default options, which are all zero.
template <class Manager, std::size_t MostElementBytes>
class nvcomp_codec {
 public:
  template <class Options>
  nvcomp_codec(const gb::state& s, const layout& data, const Options& options)
      : manager_(chunk_bytes_or_skip(s, data), options, {}, s.stream()) {
    // As nvCOMP allocates by itself, except that `check` makes a shortage skip the case.
    manager_.set_scratch_allocators(
        [stream = s.stream()](std::size_t bytes) {
          void* scratch = nullptr;
          gb::check(cudaMallocAsync(&scratch, bytes, stream),
                    gb::format_bytes(static_cast<double>(bytes)) + " of scratch");
          return scratch;
        },
        [stream = s.stream()](void* scratch, std::size_t) {
          if (scratch != nullptr) cudaFreeAsync(scratch, stream);
        });
  }

  std::size_t configure(std::size_t input_bytes) {
    compression_.emplace(manager_.configure_compression(input_bytes));
    return compression_->max_compressed_buffer_size;
  }

  // The manager is bound to the stream already.
  void compress(gb::byte_view in, gb::byte_span out, cudaStream_t /*stream*/) {
    manager_.compress(in.data(), out.data(), *compression_);
  }

  std::size_t compressed_bytes(gb::byte_view out) {
    return manager_.get_compressed_output_size(out.data());
  }

  std::size_t configure_decompression(gb::byte_view in) {
    return decompression_.emplace(manager_.configure_decompression(in.data())).decomp_data_size;
  }

  void decompress(gb::byte_view in, gb::byte_span out, cudaStream_t /*stream*/) {
    manager_.decompress(out.data(), in.data(), *decompression_);
  }

  void check_status() const {
    require_success(*compression_->get_status(), "compress");
    if (decompression_) require_success(*decompression_->get_status(), "decompress");
  }

 private:
  static std::size_t chunk_bytes_or_skip(const gb::state& s, const layout& data) {
    if (data.element.bytes <= MostElementBytes) return data.chunk_bytes;
    s.skip("the codec takes no elements wider than " + std::to_string(MostElementBytes) + " B");
  }

  static void require_success(nvcompStatus_t status, const std::string& verb) {
    if (status == nvcompSuccess) return;
    throw gb::error("nvCOMP could not " + verb + ": status " + std::to_string(status));
  }

  Manager manager_;  // First, because the configurations hold its pinned memory.
  std::optional<nvcomp::CompressionConfig> compression_;
  std::optional<nvcomp::DecompressionConfig> decompression_;
};
