// The speed of each generator, beside a constant fill that stands for the card's write bandwidth.
#include <cstddef>
#include <cstdint>

#include <cuda_fp16.h>

#include <gpubench/generate.cuh>
#include <gpubench/gpubench.cuh>

namespace gb = gpubench;

constexpr unsigned block_threads = 256;
constexpr unsigned thread_stores = 4;

__global__ void write_constant(uint4* out, std::size_t count) {
  const std::size_t first = std::size_t{blockIdx.x} * block_threads * thread_stores + threadIdx.x;
  for (unsigned store = 0; store < thread_stores; ++store) {
    const std::size_t i = first + store * block_threads;
    if (i < count) out[i] = uint4{1, 2, 3, 4};
  }
}

/// The "generator" row's speed-up over "constant" is its share of the write bandwidth.
template <class T, class Spec>
void against_ceiling(gb::state& s, std::size_t bytes, const Spec& spec) {
  gb::buffer<T> out(bytes / sizeof(T));
  const auto blocks = static_cast<unsigned>(bytes / 16 / (block_threads * thread_stores) + 1);
  const auto constant = [&](cudaStream_t stream) {
    write_constant<<<blocks, block_threads, 0, stream>>>(reinterpret_cast<uint4*>(out.data()),
                                                         out.size_bytes() / 16);
  };
  const auto generator = [&](cudaStream_t stream) { gb::fill(out, spec, s.seed(), stream); };
  const gb::rows rows = s.compare({{"constant", constant}, {"generator", generator}}).writes(out);
  rows[1].metric("of ceiling", 100 * rows[0].median() / rows[1].median(), "%");
}

const auto one_gibibyte = gb::pow2("Bytes", {30});

template <class T>
void uniform(gb::state& s, gb::type<T>, std::size_t bytes) {
  against_ceiling<T>(s, bytes, gb::uniform{});
}
GPUBENCH(uniform,
         gb::types<bool, std::int8_t, std::int16_t, std::int32_t, std::int64_t, __int128_t, __half,
                   float, double>("T"),
         one_gibibyte);

template <class T>
void uniform_range(gb::state& s, gb::type<T>, std::size_t bytes) {
  against_ceiling<T>(s, bytes, gb::uniform{-10, 100});
}
GPUBENCH(uniform_range, gb::types<std::int8_t, std::int32_t, std::int64_t, float>("T"),
         one_gibibyte);

void segments(gb::state& s, std::int64_t max_length, std::size_t bytes) {
  against_ceiling<std::int32_t>(s, bytes, gb::segments{1, max_length});
}
GPUBENCH(segments, gb::values("MaxLength", 2, 16, 256, 1000), one_gibibyte);

// Shuffling a size that is no power of two is the harder case.
void multiplicity(gb::state& s, std::int64_t times, bool shuffled, std::size_t bytes) {
  against_ceiling<std::int32_t>(s, bytes, gb::multiplicity{times, shuffled});
}
GPUBENCH(multiplicity, gb::values("Times", 1, 64), gb::values("Shuffled", 0, 1),
         gb::values("Bytes", 1 << 30, 1'200'000'000));

void bit_entropy(gb::state& s, double per_bit, std::size_t bytes) {
  against_ceiling<std::int32_t>(s, bytes, gb::bit_entropy{per_bit});
}
GPUBENCH(bit_entropy, gb::values("Entropy", 0.811, 0.201), one_gibibyte);

void zipf(gb::state& s, std::size_t bytes) {
  against_ceiling<std::int32_t>(s, bytes, gb::zipf{1'000'000});
}
GPUBENCH(zipf, one_gibibyte);

void probe_keys(gb::state& s, std::size_t bytes) {
  against_ceiling<std::int32_t>(s, bytes, gb::probe_keys{1'000'000, 0.5});
}
GPUBENCH(probe_keys, one_gibibyte);
