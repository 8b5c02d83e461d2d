// A host benchmark that takes as long as it is told to.
#include <chrono>
#include <cstdint>

#include <gpubench/gpubench.hpp>

void spin(gpubench::state& s, std::int64_t micros) {
  const std::chrono::microseconds length(micros * s.param<std::int64_t>("factor", 1));
  s.measure_host([&] {
    const auto end = std::chrono::steady_clock::now() + length;
    while (std::chrono::steady_clock::now() < end) {
    }
  });
}
GPUBENCH_HOST(spin, gpubench::values("Micros", 50, 100)).name("wait");
