// Registers CUB's run-length encoder.
#include <cstddef>
#include <cstdint>
#include <vector>

#include <cuda_fp16.h>

#include <gpubench/gpubench.cuh>

#include "benchmark.cuh"
#include "kernels.cuh"

namespace gb = gpubench;

#ifdef RUN_LENGTH_ENCODE_ALL_TYPES
#define KEY_TYPES \
  std::int8_t, std::int16_t, std::int32_t, std::int64_t, __int128_t, __half, float, double
#else
#define KEY_TYPES std::int32_t, __half
#endif

template <class Key>
void run_length_encode(gb::state& s, gb::type<Key>, std::size_t bytes, std::int64_t max_length) {
  std::vector<rle::encoder<Key>> encoders{{"default_config", rle::encode_default<Key>}};
#ifdef RUN_LENGTH_ENCODE_GRID
  rle::add_grid(encoders);
#endif
  rle::measure(s, bytes, max_length, encoders);
}
GPUBENCH(run_length_encode, gb::types<KEY_TYPES>("KeyT"), gb::pow2("Bytes", {27}),
         gb::values("MaxLength", 10, 1000));
