// What the driver's calls show while tracing is on, and the records do not.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include <gpubench/cuda/detail/shared_library.hpp>

namespace gpubench::detail {

/// A call of the driver, as it returns.
struct driver_call {
  std::string_view function;
  int status;
  void* context;
  void* const* arguments;  ///< Those that are read here are each as wide as a pointer.
  const char* symbol;      ///< Of a kernel that it launches.
};

/// What the calls did since a body began.
struct body_calls {
  std::string refused{};  ///< The last function that failed to enqueue,
  int status = 0;         ///< and its error.
  bool launched_graph = false;
  std::size_t peak_bytes = 0;
  std::size_t held_bytes = 0;
  std::map<void*, std::size_t> allocations{};
};

class driver_watch {
 public:
  /// Never destroyed: CUPTI may call back while the process ends.
  static driver_watch& instance() {
    static auto* const only = new driver_watch;
    return *only;
  }

  enum class call_kind { enqueues, allocates, frees, destroys, other };

  static call_kind kind_of(std::string_view function) {
    const auto is = [&](auto... prefixes) { return (function.starts_with(prefixes) || ...); };
    if (is("cuLaunch", "cuMemcpy", "cuMemset", "cuGraphLaunch")) return call_kind::enqueues;
    if (is("cuMemAlloc", "cuMemCreate") && !is("cuMemAllocHost")) return call_kind::allocates;
    if (is("cuMemFree", "cuMemRelease")) return call_kind::frees;
    const bool destroys = is("cuCtxDestroy", "cuGreenCtxDestroy", "cuDevicePrimaryCtxRe",
                             "cuModuleUnload", "cuLibraryUnload");
    return destroys ? call_kind::destroys : call_kind::other;
  }

  /// Those that it has seen may be gone, or another's by now.
  void forget_handles() {
    const std::scoped_lock lock(mutex_);
    contexts_.clear();
    launched_.clear();
    unasked_.clear();
  }

  /// From any thread. It must not call the driver.
  void note(const driver_call& call) {
    const call_kind kind = kind_of(call.function);
    if (kind == call_kind::destroys) forget_handles();
    const std::scoped_lock lock(mutex_);
    if (kind == call_kind::enqueues) {
      note_work(call);
    } else if (kind == call_kind::allocates && call.status == 0) {
      auto bytes = reinterpret_cast<std::uintptr_t>(call.arguments[1]);
      if (call.function.starts_with("cuMemAllocPitch")) {
        bytes = *static_cast<std::size_t*>(call.arguments[1]) *
                reinterpret_cast<std::uintptr_t>(call.arguments[3]);
      }
      body_.allocations[*static_cast<void**>(call.arguments[0])] = bytes;
      body_.peak_bytes = std::max(body_.peak_bytes, body_.held_bytes += bytes);
    } else if (kind == call_kind::frees) {
      if (const auto freed = body_.allocations.extract(call.arguments[0]))
        body_.held_bytes -= freed.mapped();
    }
  }

  body_calls take_body_calls() { return take(body_); }

  /// "cuLaunchKernel: CUDA_ERROR_INVALID_VALUE"
  static std::string refusal_in(const body_calls& calls) {
    const char* name = nullptr;
    call("cuGetErrorName", calls.status, &name);
    return calls.refused + ": " +
           (name != nullptr ? name : "error " + std::to_string(calls.status));
  }

  static void* current_context() {
    void* context = nullptr;
    call("cuCtxGetCurrent", &context);
    return context;
  }

  /// Waits for those that have had work since the last call, and says whether there were any.
  bool wait_for_other_contexts() {
    std::set<void*> others = take(contexts_);
    others.erase(current_context());
    for (void* context : others) {
      if (!call("cuCtxPushCurrent_v2", context)) continue;
      call("cuCtxSynchronize");
      call("cuCtxPopCurrent_v2", &context);
    }
    return !others.empty();
  }

  /// Records say 0 even of a kernel that spills, so the driver is asked.
  template <class Operations>
  void fill_in_local_bytes(Operations& operations) {
    constexpr int local_size_attribute = 3;
    for (const auto& [handle, symbol] : take(unasked_)) {
      int bytes = 0;
      int device = 0;
      // A launch takes either kind of handle.
      if (!(call("cuCtxGetDevice", &device) &&
            call("cuKernelGetAttribute", &bytes, local_size_attribute, handle, device))) {
        call("cuFuncGetAttribute", &bytes, local_size_attribute, handle);
      }
      if (bytes > 0) local_bytes_[symbol] = static_cast<std::size_t>(bytes);
    }
    for (auto& operation : operations) {
      if (operation.symbol == nullptr || local_bytes_.empty()) continue;
      const auto found = local_bytes_.find(operation.symbol);
      if (found != local_bytes_.end()) operation.facts.local_bytes = found->second;
    }
  }

 private:
  void note_work(const driver_call& call) {
    if (call.status != 0) {
      body_.refused = call.function;
      body_.status = call.status;
      return;
    }
    contexts_.insert(call.context);
    body_.launched_graph = body_.launched_graph || call.function.starts_with("cuGraph");
    if (!call.function.starts_with("cuLaunch") ||
        call.function.find("Kernel") == std::string_view::npos ||
        call.function.ends_with("MultiDevice") || call.symbol == nullptr) {
      return;
    }
    void* const handle = call.arguments[call.function.starts_with("cuLaunchKernelEx") ? 1 : 0];
    if (launched_.insert(handle).second) unasked_.emplace_back(handle, call.symbol);
  }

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
  body_calls body_;
  std::set<void*> contexts_;
  std::set<void*> launched_;
  std::vector<std::pair<void*, std::string>> unasked_;
  std::unordered_map<std::string, std::size_t> local_bytes_;  ///< By symbol, where there are any.
};

}  // namespace gpubench::detail
