// Owners of CUDA's handles.
#pragma once

#include <utility>

#include <cuda_runtime_api.h>

#include <gpubench/cuda/check.hpp>

namespace gpubench::detail {

template <class Handle, cudaError_t (*Destroy)(Handle)>
class owned {
 public:
  owned() = default;
  owned(owned&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  owned& operator=(owned&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~owned() {
    if (handle_ != nullptr) Destroy(handle_);
  }

  [[nodiscard]] Handle get() const { return handle_; }
  /// Where a CUDA call is to create the handle.
  [[nodiscard]] Handle* place() { return &handle_; }

 private:
  Handle handle_ = nullptr;
};

using owned_stream = owned<cudaStream_t, cudaStreamDestroy>;
using owned_event = owned<cudaEvent_t, cudaEventDestroy>;
using owned_graph = owned<cudaGraph_t, cudaGraphDestroy>;
using owned_graph_exec = owned<cudaGraphExec_t, cudaGraphExecDestroy>;
using owned_pinned_memory = owned<void*, cudaFreeHost>;

inline void synchronize() { check(cudaDeviceSynchronize()); }

/// Without one, other calls say only that its version is too old.
inline bool has_driver() {
  int version = 0;
  return cudaDriverGetVersion(&version) == cudaSuccess && version != 0;
}

inline int current_device() {
  int index = 0;
  check(cudaGetDevice(&index));
  return index;
}

inline int device_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, current_device()));
  return value;
}

}  // namespace gpubench::detail
