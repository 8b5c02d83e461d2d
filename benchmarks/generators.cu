// The speed of each generator, beside a constant fill that stands for the card's write bandwidth,
// and of the checks, beside a kernel that only reads.
#include <cstddef>
#include <cstdint>
#include <span>

#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include <gpubench/generate.cuh>
#include <gpubench/gpubench.cuh>
#include <gpubench/verify.cuh>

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

__global__ void read_all(const uint4* in, std::size_t count, unsigned* sink) {
  const std::size_t first = std::size_t{blockIdx.x} * block_threads * thread_stores + threadIdx.x;
  unsigned seen = 0;
  for (unsigned load = 0; load < thread_stores; ++load) {
    const std::size_t i = first + load * block_threads;
    const uint4 word = i < count ? in[i] : uint4{};
    seen |= word.x | word.y | word.z | word.w;
  }
  if (seen == 1) *sink = seen;  // Hardly ever, but the compiler must keep the loads.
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

template <class T>
void normal(gb::state& s, gb::type<T>, std::size_t bytes) {
  against_ceiling<T>(s, bytes, gb::normal{});
}
GPUBENCH(normal, gb::types<__nv_fp8_e4m3, __half, float, double>("T"), one_gibibyte);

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

void zipf(gb::state& s, bool fast, double exponent, std::size_t bytes) {
  against_ceiling<std::int32_t>(s, bytes, gb::zipf{1'000'000, exponent, fast});
}
GPUBENCH(zipf, gb::zip(gb::values("Fast", 0, 1, 1), gb::values("Exponent", 1.0, 1.0, 0.8)),
         one_gibibyte);

void probe_keys(gb::state& s, bool shuffled, std::size_t bytes) {
  against_ceiling<std::int32_t>(s, bytes, gb::probe_keys{1'000'000, 0.5, shuffled});
}
GPUBENCH(probe_keys, gb::values("Shuffled", 0, 1), one_gibibyte);

/// The whole call by the wall clock, against the GPU's time alone for reading as many bytes.
template <class T>
void all_close(gb::state& s, gb::type<T>, std::size_t bytes) {
  const std::size_t size = bytes / sizeof(T);
  gb::buffer<T> both(2 * size);
  const std::span got(both.data(), size);
  const std::span expected(both.data() + size, size);
  gb::fill(got, gb::normal{0, 1}, s.seed(), s.stream());
  const double nearly_one = sizeof(T) == 8 ? 1 + 1e-12 : 1 + 1e-6;  // Close, but not equal.
  gb::fill(expected, gb::normal{0, nearly_one}, s.seed(), s.stream());

  gb::buffer<unsigned> sink(1);
  const std::size_t words = both.size_bytes() / 16;
  const auto blocks = static_cast<unsigned>(words / (block_threads * thread_stores) + 1);
  const auto read = [&](cudaStream_t stream) {
    read_all<<<blocks, block_threads, 0, stream>>>(reinterpret_cast<uint4*>(both.data()), words,
                                                   sink.data());
  };
  const auto compare = [&] {
    if (const auto result = gb::all_close(got, expected); !result) s.fail(result.reason);
  };
  const double ceiling = s.measure("read", read).reads(both).median();
  const gb::row timed = s.measure_host("all_close", compare).reads(both);
  timed.metric("of ceiling", 100 * ceiling / timed.median(), "%");
}
GPUBENCH(all_close, gb::types<__half, float, double>("T"), one_gibibyte);
