// Everything for writing GPU benchmarks. A host compiler can read it too.
#pragma once

#include <concepts>
#include <string_view>
#include <utility>

#include <gpubench/cuda/check.hpp>
#include <gpubench/cuda/detail/own_code.hpp>
#include <gpubench/gpubench.hpp>

/// `GPUBENCH(function, axes...)` registers a benchmark that runs on a GPU.
/// `.name("x")`, `.options({...})`, `.axis(...)` and `.where(predicate)` may follow.
#define GPUBENCH(...) GPUBENCH_DETAIL_REGISTER(::gpubench::detail::compiled_code(), __VA_ARGS__)

namespace gpubench::inline GPUBENCH_DETAIL_BUILD {

/// Being more constrained, this takes the place of gpubench.hpp's: in a file that is written for
/// the GPU, the benchmark runs there unless `.on_host()` follows.
template <std::invocable<state&> Closure>
  requires std::copy_constructible<Closure>
auto add_benchmark(std::string_view name, Closure closure) {
  return detail::add_closure(name, detail::compiled_code(), std::move(closure));
}

}  // namespace gpubench::inline GPUBENCH_DETAIL_BUILD
