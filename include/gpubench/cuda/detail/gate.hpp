// The gate: holds a stream while a round is enqueued, so that the GPU never waits for the host.
#pragma once

#include <array>
#include <cstdint>

#include <cuda_runtime_api.h>

#include <gpubench/core/detail/build.hpp>
#include <gpubench/cuda/check.hpp>
#include <gpubench/cuda/detail/gate_signals.hpp>
#include <gpubench/cuda/detail/handle.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

class gate {
 public:
  gate() {
    check(cudaHostAlloc(memory_.place(), sizeof(gate_signals), cudaHostAllocMapped),
          "allocating the gate");
    check(cudaHostGetDevicePointer(&on_device_, memory_.get(), 0), "mapping the gate");
  }

  /// The stream must have passed every earlier hold.
  void begin_round() {
    signals()->opened = 0;
    signals()->timed_out = 0;
  }

  /// Keeps the gate closed while it lives, so that an exception opens it too.
  class hold {
   public:
    hold(gate& held, const void* kernel, cudaStream_t stream, double timeout_seconds)
        : signals_(held.signals()), number_(signals_->opened + 1) {
      auto timeout_ns = static_cast<std::uint64_t>(timeout_seconds * 1e9);
      std::array<void*, 3> arguments{static_cast<void*>(&held.on_device_), &number_, &timeout_ns};
      check(cudaLaunchKernel(kernel, dim3(1), dim3(1), arguments.data(), 0, stream),
            "launching the gate");
    }
    hold(const hold&) = delete;
    hold& operator=(const hold&) = delete;
    ~hold() { signals_->opened = number_; }

   private:
    volatile gate_signals* signals_;
    std::uint32_t number_;
  };

  [[nodiscard]] bool timed_out() const { return signals()->timed_out != 0; }

  /// As the last hold measured it, once the stream has passed that.
  [[nodiscard]] double sm_clock_hz() const {
    const auto nanoseconds = static_cast<double>(signals()->nanoseconds);
    return nanoseconds > 0 ? static_cast<double>(signals()->cycles) / nanoseconds * 1e9 : 0;
  }

  [[nodiscard]] double tick_seconds() const {
    return static_cast<double>(signals()->tick_ns) / 1e9;
  }

 private:
  [[nodiscard]] volatile gate_signals* signals() const {
    return static_cast<volatile gate_signals*>(memory_.get());
  }

  owned_pinned_memory memory_;
  void* on_device_ = nullptr;
};

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
