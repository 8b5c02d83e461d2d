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

/// Bodies to be measured together.
struct job {
  std::span<const contender> bodies{};
  const hooks* around = nullptr;
  std::size_t copies = 1;
  /// The body that ran last, kept up to date so that a failure can be laid at its door.
  std::size_t current = 0;
};

/// The kernels that measuring needs. The benchmark's own file compiles them, so that they are
/// built for its architectures and the rest of the library needs no nvcc.
struct device_code {
  const void* gate = nullptr;
  const void* evict = nullptr;
  bool debug_build = false;
};

class engine {
 public:
  engine() = default;
  engine(const engine&) = delete;
  engine& operator=(const engine&) = delete;
  virtual ~engine() = default;

  [[nodiscard]] virtual stream_t stream() = 0;
  virtual void use_stream(stream_t theirs) = 0;
  /// How many copies of `bytes` of data rotation needs.
  [[nodiscard]] virtual std::size_t copies(std::size_t bytes) const = 0;
  /// One measurement for each body. Throws if any of them fails.
  virtual std::vector<measurement> measure(job& work, const options& how) = 0;
};

}  // namespace gpubench::detail
