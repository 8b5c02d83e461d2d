// What the driver's calls show while tracing is on: work that it refused, and other contexts.
#pragma once

#include <algorithm>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpubench/cuda/detail/shared_library.hpp>

namespace gpubench::detail {

class driver_watch {
 public:
  /// Never destroyed: CUPTI may call back while the process ends.
  static driver_watch& instance() {
    static auto* const only = new driver_watch;
    return *only;
  }

  /// From any thread, as a call returns.
  void note(std::string_view function, int status, void* context) {
    const auto is = [&](std::string_view prefix) { return function.starts_with(prefix); };
    const bool enqueues = is("cuLaunch") || is("cuMemcpy") || is("cuMemset") || is("cuGraphLaunch");
    if (!enqueues && !is("cuCtxDestroy") && !is("cuGreenCtxDestroy") &&
        !is("cuDevicePrimaryCtxRe")) {
      return;
    }
    const std::scoped_lock lock(mutex_);
    if (!enqueues) {
      contexts_.clear();
    } else if (status != 0) {
      refused_ = {std::string(function), status};
    } else if (std::ranges::find(contexts_, context) == contexts_.end()) {
      contexts_.push_back(context);
    }
  }

  /// "cuLaunchKernel: CUDA_ERROR_INVALID_VALUE", if such a call has failed since this was last
  /// asked.
  std::string take_refusal() {
    const auto [function, status] = take(refused_);
    if (status == 0) return {};
    const char* name = nullptr;
    call("cuGetErrorName", status, &name);
    return function + ": " + (name != nullptr ? name : "error " + std::to_string(status));
  }

  /// Waits for those that have had work since the last call, and says whether there were any.
  bool wait_for_other_contexts() {
    std::vector<void*> others = take(contexts_);
    void* own = nullptr;
    call("cuCtxGetCurrent", &own);
    std::erase(others, own);
    for (void* context : others) {
      if (!call("cuCtxPushCurrent_v2", context)) continue;
      call("cuCtxSynchronize");
      call("cuCtxPopCurrent_v2", &context);
    }
    return !others.empty();
  }

 private:
  template <class T>
  T take(T& field) {
    const std::scoped_lock lock(mutex_);
    return std::exchange(field, {});
  }

  template <class... Args>
  static bool call(const char* name, Args... args) {
    static const shared_library driver{"libcuda.so.1"};
    auto* const function = driver.find<int(Args...)>(name);
    return function != nullptr && function(args...) == 0;
  }

  std::mutex mutex_;
  std::pair<std::string, int> refused_;
  std::vector<void*> contexts_;
};

}  // namespace gpubench::detail
