// The workloads under the loop that people write by hand: 10 runs, then 100 event pairs.
#include <cstdio>
#include <vector>

#include <gpubench/core/detail/clock.hpp>
#include <gpubench/cuda/event_timer.hpp>
#include <gpubench/stats/summary.hpp>

#include "workloads.hpp"

namespace gb = gpubench;

/// Prints "name median_seconds measuring_seconds" for each workload that is named.
int main(int argc, char** argv) {
  gb::event_timer timer;
  for (const std::string& name : std::vector<std::string>(argv + 1, argv + argc)) {
    const auto subject = make_workload(name);
    const double start = gb::detail::steady_seconds();
    for (int run = 0; run < 10; ++run) subject->run(nullptr, 0);
    std::vector<double> times(100);
    for (double& seconds : times) {
      timer.start();
      subject->run(nullptr, 0);
      timer.stop();
      seconds = timer.seconds();
    }
    std::printf("%s %g %g\n", name.c_str(), gb::summarize(times).median,
                gb::detail::steady_seconds() - start);
  }
}
