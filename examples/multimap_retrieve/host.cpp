// Registers std::unordered_multimap, which needs no GPU.
#include <gpubench/gpubench.hpp>

#include "host_benchmark.hpp"
#include "reference.hpp"

namespace gb = gpubench;

void retrieve_host(gb::state& s, int num_inputs, int multiplicity, double match_rate) {
  multimap::measure_host(s, {s, num_inputs, multiplicity, match_rate}, multimap::retrieve_serially);
}
GPUBENCH_HOST(retrieve_host, gb::values("NumInputs", 100'000), gb::values("Multiplicity", 1, 8),
              gb::values("MatchRate", 0.5, 1))
    .options({.budget_seconds = 0.1});
