// A pair of CUDA events.
#pragma once

#include <cuda_runtime_api.h>

#include <gpubench/cuda/check.hpp>
#include <gpubench/cuda/detail/handle.hpp>

namespace gpubench {

/// Times what a stream does between `start` and `stop`. It can be used again and again.
class event_timer {
 public:
  event_timer() {
    check(cudaEventCreate(start_.place()), "creating an event");
    check(cudaEventCreate(stop_.place()), "creating an event");
  }

  void start(cudaStream_t stream = nullptr) { check(cudaEventRecord(start_.get(), stream)); }
  void stop(cudaStream_t stream = nullptr) { check(cudaEventRecord(stop_.get(), stream)); }

  /// Waits for the stream to reach `stop`.
  [[nodiscard]] double seconds() const {
    check(cudaEventSynchronize(stop_.get()));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()));
    return static_cast<double>(milliseconds) / 1e3;
  }

 private:
  detail::owned_event start_;
  detail::owned_event stop_;
};

}  // namespace gpubench
