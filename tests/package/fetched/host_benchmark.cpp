#include <numeric>
#include <vector>

#include <gpubench/gpubench.hpp>

void sum(gpubench::state& s) {
  const std::vector<int> values(1000, 1);
  s.measure_host([&] { return std::accumulate(values.begin(), values.end(), 0); });
}
GPUBENCH_HOST(sum);
