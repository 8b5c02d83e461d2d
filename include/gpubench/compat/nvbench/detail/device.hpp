// Streams and GPUs, as a benchmark sees them.
#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include <cuda_runtime_api.h>

#include <gpubench/cuda/check.hpp>

namespace nvbench {

class device_info {
 public:
  explicit device_info(int id) : id_(id) {
    gpubench::check(cudaGetDeviceProperties(&facts_, id));
    gpubench::check(cudaDeviceGetAttribute(&sm_khz_, cudaDevAttrClockRate, id));
    gpubench::check(cudaDeviceGetAttribute(&memory_khz_, cudaDevAttrMemoryClockRate, id));
  }

  int get_id() const { return id_; }
  std::string_view get_name() const { return facts_.name; }
  int get_sm_version() const { return 100 * facts_.major + 10 * facts_.minor; }
  std::size_t get_sm_default_clock_rate() const { return hertz(sm_khz_); }
  int get_number_of_sms() const { return facts_.multiProcessorCount; }
  int get_max_blocks_per_sm() const { return facts_.maxBlocksPerMultiProcessor; }
  int get_max_threads_per_sm() const { return facts_.maxThreadsPerMultiProcessor; }
  int get_max_threads_per_block() const { return facts_.maxThreadsPerBlock; }
  int get_registers_per_sm() const { return facts_.regsPerMultiprocessor; }
  int get_registers_per_block() const { return facts_.regsPerBlock; }
  std::size_t get_global_memory_size() const { return facts_.totalGlobalMem; }
  std::size_t get_global_memory_bus_peak_clock_rate() const { return hertz(memory_khz_); }
  int get_global_memory_bus_width() const { return facts_.memoryBusWidth; }
  std::size_t get_global_memory_bus_bandwidth() const {
    return 2 * hertz(memory_khz_) * static_cast<std::size_t>(facts_.memoryBusWidth) / 8;
  }
  std::size_t get_l2_cache_size() const { return static_cast<std::size_t>(facts_.l2CacheSize); }
  std::size_t get_shared_memory_per_sm() const { return facts_.sharedMemPerMultiprocessor; }
  std::size_t get_shared_memory_per_block() const { return facts_.sharedMemPerBlock; }
  bool get_ecc_state() const { return facts_.ECCEnabled != 0; }
  const cudaDeviceProp& get_cuda_device_prop() const { return facts_; }

 private:
  static std::size_t hertz(int khz) { return 1000 * static_cast<std::size_t>(khz); }

  int id_;
  cudaDeviceProp facts_{};
  int sm_khz_ = 0;
  int memory_khz_ = 0;
};

class cuda_stream {
 public:
  /// A new stream on the current GPU.
  cuda_stream() : cuda_stream(created(), true) {}
  cuda_stream(cudaStream_t stream, bool owning) : stream_(stream, {owning}) {}

  cudaStream_t get_stream() const { return stream_.get(); }
  operator cudaStream_t() const { return stream_.get(); }

 private:
  struct release {
    bool owning;
    void operator()(cudaStream_t stream) const {
      if (owning) cudaStreamDestroy(stream);
    }
  };

  static cudaStream_t created() {
    cudaStream_t stream = nullptr;
    gpubench::check(cudaStreamCreate(&stream), "creating a stream");
    return stream;
  }

  std::unique_ptr<CUstream_st, release> stream_;
};

inline cuda_stream make_cuda_stream_view(cudaStream_t stream) { return {stream, false}; }

class launch {
 public:
  explicit launch(const cuda_stream& stream) : stream_(&stream) {}

  const cuda_stream& get_stream() const { return *stream_; }

 private:
  const cuda_stream* stream_;
};

namespace detail {

inline void check_or_end(cudaError_t status, const char* call) noexcept {
  gpubench::check(status, call);
}

}  // namespace detail
}  // namespace nvbench
