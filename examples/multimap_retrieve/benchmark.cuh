// Measures and verifies a multimap's outer retrieve on the GPU.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>

#include <gpubench/generate.cuh>
#include <gpubench/gpubench.cuh>

#include "reference.hpp"

namespace multimap {

/// What every GPU sweep is registered with.
inline const auto num_inputs_axis = gb::values("NumInputs", 10'000'000);
inline const auto occupancy_axis = gb::values("Occupancy", 0.4);
inline const auto multiplicity_axis = gb::values("Multiplicity", 1, 8);
inline const auto match_rate_axis = gb::values("MatchRate", 0.5);
inline const gb::options until_quiet{.stop = gb::noise{.percent = 3}, .budget_seconds = 100};

template <class T, class Add>
__global__ void digest_kernel(const T* items, std::size_t size, Add add, digest* total) {
  digest own;
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < size;
       i += gridDim.x * blockDim.x) {
    add(own, items[i]);
  }
  atomicAdd(&total->pairs, own.pairs);
  atomicAdd(&total->hashes, own.hashes);
}

template <class T, class Add>
digest digest_of(const gb::buffer<T>& items, Add add, cudaStream_t stream) {
  gb::buffer<digest> total(1);
  total.zero(stream);
  digest_kernel<<<512, 512, 0, stream>>>(items.data(), items.size(), add, total.data());
  gb::check(cudaGetLastError(), "verifying");
  return total.to_host()[0];
}

template <class T>
digest expected_digest(const gb::buffer<T>& probes, const workload& work, cudaStream_t stream) {
  const auto add = [work] __device__(digest & sum, T key) { sum.add_answer(key, work); };
  return digest_of(probes, add, stream);
}

template <class T>
digest output_digest(const gb::buffer<pair<T>>& out, cudaStream_t stream) {
  const auto add = [] __device__(digest & sum, pair<T> item) { sum.add(item); };
  return digest_of(out, add, stream);
}

/// `Map` has the members of `multimap::map`.
template <class T, class Map>
void measure(gb::state& s, const workload& work, double occupancy) {
  if (occupancy < 0.01 || occupancy > 0.99) s.fail("Occupancy must be from 0.01 to 0.99");
  const auto keys = gb::generate<T>(work.size, work.inserted, s.seed());
  const auto probes = gb::generate<T>(work.size, work.probes, s.seed());
  const digest expected = expected_digest(probes, work, s.stream());
  gb::buffer<pair<T>> out(expected.pairs);  // First, so that a case too large is skipped at once.

  Map map(static_cast<std::size_t>(std::ceil(static_cast<double>(work.size) / occupancy)),
          s.stream());
  map.insert(keys, keys, s.stream());
  if (map.count_outer(probes, s.stream()) != out.size()) s.fail("the map's count is wrong");

  const auto retrieve = [&](cudaStream_t stream) {
    map.retrieve_outer(probes, out.data(), stream);
  };
  const auto verify = [&] {
    return map.retrieved() == out.size() && output_digest(out, s.stream()) == expected;
  };
  s.measure(retrieve, {.outputs = {out}, .verify = verify})
      .items(probes.size())
      .reads(probes)
      .writes(out);
}

}  // namespace multimap
