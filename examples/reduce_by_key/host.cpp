// Registers the serial reference, which needs no GPU.
#include <cstdint>

#include <gpubench/gpubench.hpp>

#include "host_benchmark.hpp"
#include "reference.hpp"

namespace gb = gpubench;

void reduce_by_key_host(gb::state& s, int n, std::int64_t max_length) {
  rbk::measure_host(s, n, max_length, rbk::reduce_serially);
}
GPUBENCH_HOST(reduce_by_key_host, gb::pow2("Elements", {16, 20}), gb::pow2("MaxSegSize", {1, 4, 8}))
    .options({.budget_seconds = 0.1});
