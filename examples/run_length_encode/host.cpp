// Registers the serial reference, which needs no GPU.
#include <cstddef>
#include <cstdint>

#include <gpubench/gpubench.hpp>

#include "host_benchmark.hpp"
#include "reference.hpp"

namespace gb = gpubench;

void run_length_encode_host(gb::state& s, std::size_t bytes, std::int64_t max_length) {
  rle::measure_host(s, bytes, max_length, rle::encode_serially);
}
GPUBENCH_HOST(run_length_encode_host, gb::pow2("Bytes", {22}), gb::values("MaxLength", 10, 1000))
    .options({.budget_seconds = 0.1});
