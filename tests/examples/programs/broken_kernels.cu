// The histogram and multimap benchmarks, given subjects with a planted fault or an awkward input.
#include <cstddef>
#include <cstdint>
#include <vector>

#include <gpubench/gpubench.cuh>

#include "histogram/benchmark.cuh"
#include "histogram/contenders.cuh"
#include "histogram/host_benchmark.hpp"
#include "multimap_retrieve/benchmark.cuh"
#include "multimap_retrieve/host_benchmark.hpp"
#include "multimap_retrieve/map.cuh"

namespace gb = gpubench;

enum class fault { none, lost, changed, swapped };

const auto faults = gb::constants<fault::none, fault::lost, fault::changed, fault::swapped>(
    "Fault", {"none", "lost", "changed", "swapped"});

using small_problem = hist::problem<unsigned, unsigned>;

/// But for `lost`, the counts still add up to the number of elements.
template <fault Fault>
__host__ __device__ void count(const small_problem& p) {
  for (unsigned bin = 0; bin < p.bins; ++bin) p.counts[bin] = 0;
  for (std::size_t i = 0; i < p.size; ++i) {
    const bool last = i + 1 == p.size;
    unsigned bin = p.elements[i] % p.bins;
    if (Fault == fault::changed && last) bin = (bin + 1) % p.bins;
    if (Fault == fault::swapped) bin = p.bins - 1 - bin;
    if (Fault != fault::lost || !last) ++p.counts[bin];
  }
}

template <fault Fault>
__global__ void count_kernel(small_problem p) {
  count<Fault>(p);
}

template <fault Fault>
void histogram_on_gpu(gb::state& s, gb::constant<Fault>) {
  hist::measure<unsigned, unsigned>(s, 1000, 10, [](const small_problem& p) {
    return std::vector<gb::contender>{{"suspect", hist::launcher(count_kernel<Fault>, p, 1, 1, 0)}};
  });
}
GPUBENCH(histogram_on_gpu, faults);

template <fault Fault>
void histogram_on_host(gb::state& s, gb::constant<Fault>) {
  hist::measure_host(s, 1000, 10, count<Fault>);
}
GPUBENCH_HOST(histogram_on_host, faults);

template <int Bytes>
void histogram_unaligned(gb::state& s, gb::constant<Bytes>, std::size_t offset, std::size_t size,
                         unsigned bins) {
  using element = hist::word<Bytes>;
  gb::buffer<element> shifted(offset + size);
  hist::measure<element, unsigned>(s, size, bins, [&](hist::problem<element, unsigned> p) {
    gb::check(
        cudaMemcpy(shifted.data() + offset, p.elements, size * Bytes, cudaMemcpyDeviceToDevice));
    p.elements = shifted.data() + offset;
    return std::vector{hist::vectorized(p)};
  });
}
GPUBENCH(histogram_unaligned, gb::constants<4, 8>("ElementBytes"), gb::range("Offset", 1, 3),
         gb::values("Elements", 1, 2, 6, 1001), gb::values("Bins", 7, 100'000));

/// Spoils the end of the output, which a check that stops short would miss.
template <fault Fault>
__host__ __device__ void spoil(multimap::pair<int>* out, std::size_t size) {
  multimap::pair<int>& last = out[size - 1];
  multimap::pair<int>* other = out;
  while (other->value == last.value) ++other;
  const int value = last.value;
  if (Fault == fault::lost) last = *other;
  if (Fault == fault::changed || Fault == fault::swapped) last.value = other->value;
  if (Fault == fault::swapped) other->value = value;
}

template <fault Fault>
__global__ void spoil_kernel(multimap::pair<int>* out, std::size_t size) {
  spoil<Fault>(out, size);
}

template <fault Fault>
struct spoilt_map : multimap::map<int, 4, 1> {
  using map::map;

  // NOLINTNEXTLINE(*-shadowing-base-method): the benchmark is a template, and calls this one.
  void retrieve_outer(const gb::buffer<int>& keys, multimap::pair<int>* out, cudaStream_t stream) {
    map::retrieve_outer(keys, out, stream);
    spoil_kernel<Fault><<<1, 1, 0, stream>>>(out, retrieved());
  }
};

template <fault Fault>
void multimap_on_gpu(gb::state& s, gb::constant<Fault>) {
  multimap::measure<int, spoilt_map<Fault>>(s, {s, 1000, 4, 0.5}, 0.4);
}
GPUBENCH(multimap_on_gpu, faults);

template <fault Fault>
void multimap_on_host(gb::state& s, gb::constant<Fault>) {
  multimap::measure_host(s, {s, 1000, 4, 0.5}, [](const auto& map, const auto& keys, auto* out) {
    const std::size_t size = multimap::retrieve_serially(map, keys, out);
    spoil<Fault>(out, size);
    return size;
  });
}
GPUBENCH_HOST(multimap_on_host, faults);
