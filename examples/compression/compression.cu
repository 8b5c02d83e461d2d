// Registers the GPU codecs. To add one, write its struct and name it in `codecs`.
#include <cstddef>
#include <string>

#include <gpubench/gpubench.cuh>
#include <gpubench/input.cuh>
#include <gpubench/round_trip.cuh>

#include "layout.hpp"
#include "run_length.cuh"

#ifdef COMPRESSION_HAS_NVCOMP
#include "nvcomp_codecs.hpp"
#endif

auto codecs() {
#ifdef COMPRESSION_HAS_NVCOMP
  return gb::types<run_length, lz4, snappy, zstd, gdeflate, deflate, cascaded, bitcomp, ans>(
      "Codec");
#else
  return gb::types<run_length>("Codec");
#endif
}

template <gb::gpu_codec Codec>
void compression(gb::state& s, const std::string& source, const std::string& type,
                 std::size_t chunk_bytes, gb::type<Codec>) {
  const layout data(type, chunk_bytes);
  Codec codec(s, data);
  const auto input = gb::load_input(s, source, s.param<std::size_t>("bytes", 64 << 20));
  data.skip_unless_whole(s, input.size());
  gb::round_trip(s, codec, input);
}
GPUBENCH(compression, gb::values("Input", "entropy:1", "entropy:0.544", "entropy:0.201"),
         gb::values("Type", "U8"), gb::values("ChunkBytes", 65536), codecs())
    .options({.budget_seconds = 0.1});
