// Evicts L2, and undoes what a case did to make lines persist in it.
#pragma once

#include <array>
#include <cstddef>

#include <cuda_runtime_api.h>

#include <gpubench/cuda/buffer.hpp>
#include <gpubench/cuda/check.hpp>
#include <gpubench/cuda/detail/handle.hpp>
#include <gpubench/measure/detail/device.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

class l2_cache {
 public:
  l2_cache()
      : size_bytes_(static_cast<std::size_t>(device_attribute(cudaDevAttrL2CacheSize))),
        blocks_(8 * static_cast<unsigned>(device_attribute(cudaDevAttrMultiProcessorCount))),
        can_persist_(device_attribute(cudaDevAttrMaxPersistingL2CacheSize) > 0),
        words_(words_in(full_eviction)) {
    check(cudaMemset(words_.data(), 0, words_.size_bytes()), "clearing the eviction buffer");
  }

  /// Reads `multiple` times the cache's size, if that is not 0.
  void evict(double multiple, const void* kernel, cudaStream_t stream) {
    if (multiple <= 0) return;
    uint4* words = words_.data();
    std::size_t count = words_in(multiple);
    std::array<void*, 2> arguments{static_cast<void*>(&words), &count};
    check(cudaLaunchKernel(kernel, dim3(blocks_), dim3(256), arguments.data(), 0, stream),
          "evicting L2");
  }

  void save_set_aside() { saved_set_aside_bytes_ = set_aside_bytes(); }

  /// Persisting lines survive any eviction, so they would be a later case's luck or loss.
  void reset_persistence(cudaStream_t stream) const {
    if (!can_persist_) return;
    const cudaStreamAttrValue no_window{};
    check(cudaStreamSetAttribute(stream, cudaStreamAttributeAccessPolicyWindow, &no_window));
    check(cudaCtxResetPersistingL2Cache());
    if (set_aside_bytes() != saved_set_aside_bytes_) {
      check(cudaDeviceSetLimit(cudaLimitPersistingL2CacheSize, saved_set_aside_bytes_));
    }
  }

 private:
  [[nodiscard]] std::size_t words_in(double multiple) const {
    return static_cast<std::size_t>(multiple * static_cast<double>(size_bytes_)) / sizeof(uint4);
  }

  [[nodiscard]] std::size_t set_aside_bytes() const {
    std::size_t bytes = 0;
    if (can_persist_) check(cudaDeviceGetLimit(&bytes, cudaLimitPersistingL2CacheSize));
    return bytes;
  }

  std::size_t size_bytes_;
  unsigned blocks_;
  bool can_persist_;
  buffer<uint4> words_;
  std::size_t saved_set_aside_bytes_ = 0;
};

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
