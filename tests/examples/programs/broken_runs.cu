// The reduce-by-key and run-length benchmarks, given subjects with a planted fault.
#include <cstddef>
#include <cstdint>

#include <gpubench/gpubench.cuh>

#include "reduce_by_key/benchmark.cuh"
#include "reduce_by_key/host_benchmark.hpp"
#include "run_length_encode/benchmark.cuh"
#include "run_length_encode/host_benchmark.hpp"

namespace gb = gpubench;

enum class fault { none, key, total, count, unwritten };

constexpr int key_count = 3000;
constexpr int longest_run = 10;

/// Most faults are in the last run, which a check that stops one short would miss.
template <fault Fault, class Total>
__host__ __device__ void spoil(int* keys, Total* totals, int* count, Total total_before) {
  const int last = *count - 1;
  if (Fault == fault::key) ++keys[last];
  if (Fault == fault::total) ++totals[last];
  if (Fault == fault::count) --*count;
  if (Fault == fault::unwritten) totals[0] = total_before;
}

template <fault Fault>
__host__ __device__ void subject(const rbk::problem<int, int, int>& p) {
  const int before = p.run_sums[0];
  rbk::reduce_serially(p);
  spoil<Fault>(p.run_keys, p.run_sums, p.run_count, before);
}

template <fault Fault>
__host__ __device__ void subject(const rle::problem<int>& p) {
  const std::uint32_t before = p.run_lengths[0];
  rle::encode_serially(p);
  spoil<Fault>(p.run_keys, p.run_lengths, p.run_count, before);
}

template <fault Fault, class Problem>
__global__ void subject_kernel(Problem p) {
  subject<Fault>(p);
}

template <fault Fault, class Problem>
cudaError_t launch(void* scratch, std::size_t& scratch_bytes, const Problem& p,
                   cudaStream_t stream) {
  scratch_bytes = 1;
  if (scratch != nullptr) subject_kernel<Fault><<<1, 1, 0, stream>>>(p);
  return cudaGetLastError();
}

const auto faults =
    gb::constants<fault::none, fault::key, fault::total, fault::count, fault::unwritten>(
        "Fault", {"none", "key", "total", "count", "unwritten"});

template <fault Fault>
void reduce_on_gpu(gb::state& s, gb::constant<Fault>) {
  rbk::measure<int, int>(s, key_count, longest_run, launch<Fault, rbk::problem<int, int, int>>);
}
GPUBENCH(reduce_on_gpu, faults);

template <fault Fault>
void reduce_on_host(gb::state& s, gb::constant<Fault>) {
  rbk::measure_host(s, key_count, longest_run, subject<Fault>);
}
GPUBENCH_HOST(reduce_on_host, faults);

// The sound encoder runs first, and leaves right outputs behind for the broken one.
template <fault Fault>
void encode_on_gpu(gb::state& s, gb::constant<Fault>) {
  rle::measure<int>(s, key_count * sizeof(int), longest_run,
                    {{"sound", launch<fault::none, rle::problem<int>>},
                     {"suspect", launch<Fault, rle::problem<int>>}});
}
GPUBENCH(encode_on_gpu, faults);

template <fault Fault>
void encode_on_host(gb::state& s, gb::constant<Fault>) {
  rle::measure_host(s, key_count * sizeof(int), longest_run, subject<Fault>);
}
GPUBENCH_HOST(encode_on_host, faults);
