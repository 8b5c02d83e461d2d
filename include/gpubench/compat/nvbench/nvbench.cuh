// NVBench's source interface, on gpubench. A host compiler can read it too.
#pragma once

// Benchmarks rely on NVBench's header to bring these.
#include <algorithm>
#include <cassert>
#include <climits>
#include <iostream>
#include <memory>
#include <numeric>
#include <unordered_map>
#if __has_include(<bits/chrono.h>)
#include <bits/chrono.h>  // C++17's clocks: the calendars of C++20 would double the time to compile.
#else
#include <chrono>
#endif

#include <cuda.h>
#include <cuda_runtime.h>

#include <gpubench/compat/nvbench/detail/registration.hpp>
#include <gpubench/compat/nvbench/main.cuh>
#include <gpubench/compat/nvbench/range.cuh>

#define NVBENCH_TYPE_AXES(...) ::nvbench::type_list<__VA_ARGS__>

#define NVBENCH_BENCH(function)            \
  GPUBENCH_DETAIL_NVBENCH(                 \
      #function, ::nvbench::type_list<>{}, \
      [](::nvbench::state& gpubench_state, auto) { function(gpubench_state); })

#define NVBENCH_BENCH_TYPES(function, ...)                                            \
  GPUBENCH_DETAIL_NVBENCH(#function, __VA_ARGS__{},                                   \
                          [](::nvbench::state& gpubench_state, auto gpubench_types) { \
                            function(gpubench_state, gpubench_types);                 \
                          })

#define GPUBENCH_DETAIL_NVBENCH(name, ...)                                                   \
  [[maybe_unused]] const ::nvbench::detail::registration GPUBENCH_DETAIL_NAME(__COUNTER__) = \
      ::nvbench::detail::new_benchmark(name, __VA_ARGS__)

#define NVBENCH_REGISTER_CRITERION(criterion) \
  static_assert(false,                        \
                "gpubench has no custom criteria; write " #criterion " as a gpubench::policy")

#define NVBENCH_CUDA_CALL(...) ::gpubench::check((__VA_ARGS__), #__VA_ARGS__)

/// As for any exception that leaves a `noexcept` function, an error ends the process.
#define NVBENCH_CUDA_CALL_NOEXCEPT(...) ::nvbench::detail::check_or_end((__VA_ARGS__), #__VA_ARGS__)
