// Registers the host codec, which runs where there is no GPU too.
#include <cstddef>
#include <string>

#include <gpubench/gpubench.hpp>
#include <gpubench/input.hpp>
#include <gpubench/round_trip.hpp>

#include "layout.hpp"
#include "run_length.hpp"

void compression_host(gb::state& s, const std::string& source, const std::string& type,
                      std::size_t chunk_bytes) {
  const layout data(type, chunk_bytes);
  const auto input = gb::load_input_host(s, source, s.param<std::size_t>("bytes", 1 << 20));
  data.skip_unless_whole(s, input.size());
  gb::round_trip(s, host_run_length(data), input);
}
GPUBENCH_HOST(compression_host, gb::values("Input", "entropy:1", "entropy:0.544", "entropy:0.201"),
              gb::values("Type", "U8"), gb::values("ChunkBytes", 65536))
    .options({.budget_seconds = 0.1});
