// What a benchmark's state needs from whatever does the measuring.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <gpubench/core/hooks.hpp>
#include <gpubench/core/measurement.hpp>
#include <gpubench/core/options.hpp>

namespace gpubench::detail {

#ifdef __OPTIMIZE__
constexpr bool unoptimised_host_code = false;
#else
constexpr bool unoptimised_host_code = true;
#endif

/// The kernels that measuring needs. The benchmark's own file compiles them, so that they are
/// built for its architectures and the rest of the library needs no nvcc.
struct device_code {
  const void* gate = nullptr;
  const void* evict = nullptr;
  bool debug_build = false;
  bool unoptimised_host = false;
};

/// For a file without kernels, as its flags compile it.
template <bool Unoptimised = unoptimised_host_code>
device_code host_code() {
  return {.unoptimised_host = Unoptimised};
}

/// Bodies to be measured together.
struct job {
  std::span<const contender> bodies{};
  hooks around{};
  device_code code{};
  std::size_t copies = 1;
  bool rotation_fits_cache = false;
  bool profile = false;  ///< Run each body once for a profiler, and take no times.
  /// The body that ran last, kept up to date so that a failure can be laid at its door.
  std::size_t current = 0;
};

class engine {
 public:
  engine() = default;
  engine(const engine&) = delete;
  engine& operator=(const engine&) = delete;
  virtual ~engine() = default;

  /// One measurement for each body. Throws if any of them fails.
  virtual std::vector<measurement> measure(job& work, const options& how) = 0;

  // An engine without a GPU needs none of the rest.
  [[nodiscard]] virtual stream_t stream() { return nullptr; }
  virtual void use_stream(stream_t /*theirs*/) {}
  [[nodiscard]] virtual std::size_t cache_bytes() const { return 0; }
  [[nodiscard]] virtual std::size_t free_bytes() const { return 0; }
  virtual void begin_case(const std::string& /*label*/) {}
  /// Waits for the case's work, undoes what it changed, and throws any error that it left.
  virtual void end_case() {}
  /// False after a fault that only a new process recovers from.
  [[nodiscard]] virtual bool usable() const { return true; }
};

}  // namespace gpubench::detail
