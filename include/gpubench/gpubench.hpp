// Everything for writing host benchmarks. It needs only a C++20 compiler.
#pragma once

#include <gpubench/core/version.hpp>
#include <gpubench/measure/policies.hpp>
#include <gpubench/suite/axes.hpp>
#include <gpubench/suite/detail/registration.hpp>
#include <gpubench/suite/state.hpp>

/// `GPUBENCH_HOST(function, axes...)` registers a benchmark that needs no GPU.
/// `.name("x")` and `.options({...})` may follow.
#define GPUBENCH_HOST(...) GPUBENCH_DETAIL_REGISTER(::gpubench::detail::host_code(), __VA_ARGS__)
