// The host as a device, and the engine of host benchmarks.
#pragma once

#include <cstddef>
#include <cstring>
#include <ctime>
#include <string>
#include <vector>

#include <gpubench/core/detail/engine.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/measure/detail/procedure.hpp>
#include <gpubench/measure/detail/device.hpp>
#include <gpubench/measure/detail/thermostat.hpp>

namespace gpubench::detail {

// POSIX's clock, because <chrono> costs nvcc two seconds.
inline double steady_seconds() {
  const auto read = [] {
    timespec now{};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now;
  };
  static const std::time_t origin = read().tv_sec;  // Keeps nanoseconds exact in a double.
  const timespec now = read();
  return static_cast<double>(now.tv_sec - origin) + static_cast<double>(now.tv_nsec) / 1e9;
}

inline void sleep_seconds(double seconds) {
  const auto whole = static_cast<std::time_t>(seconds);
  const timespec span{whole, static_cast<long>((seconds - static_cast<double>(whole)) * 1e9)};
  nanosleep(&span, nullptr);
}

class host_device : public device {
 public:
  round_facts run(job& work, const round_plan& plan) override {
    round_facts facts;
    for (const turn& next : plan.turns) {
      work.current = next.body;
      if (work.around.reset) work.around.reset(stream(), next.copy);
      settle();
      if (work.around.host_reset) work.around.host_reset();
      const action& body = work.bodies[next.body].body;
      const double start = steady_seconds();
      for (std::size_t run = 0; run < plan.batch; ++run) body(nullptr, 0);
      facts.samples.push_back({.host_seconds = steady_seconds() - start});
      settle();
    }
    return facts;
  }

  void poison(const output& memory, unsigned char pattern) override {
    if (memory.size_bytes() > 0) std::memset(memory.data(), pattern, memory.size_bytes());
  }

  std::string why_not_traceable() override { return "this is the host"; }
  device_status status() override { return {}; }
  double now() override { return steady_seconds(); }
  void rest(double seconds) override { sleep_seconds(seconds); }

 private:
  // For host code inside a GPU benchmark, whose hooks may use the GPU.
  virtual stream_t stream() { return nullptr; }
  virtual void settle() {}
};

class host_engine : public engine {
 public:
  std::vector<measurement> measure(job& work, const options& how) override {
    if (work.bodies.front().body.takes_stream()) {
      throw error("a host benchmark has no stream; use measure_host, or register with GPUBENCH");
    }
    host_device host;
    thermostat unused;
    return procedure(host, work, how, unused).run();
  }
};

}  // namespace gpubench::detail
