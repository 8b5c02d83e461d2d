// Measures and verifies a reduction by key on the GPU.
#pragma once

#include <cstddef>
#include <cstdint>

#include <gpubench/generate.cuh>
#include <gpubench/gpubench.cuh>

#include "problem.hpp"
#include "reference.hpp"

namespace rbk {

namespace gb = gpubench;

template <class Key, class Value, class Offset>
__global__ void check_runs(problem<Key, Value, Offset> p, const Offset* starts, Offset runs,
                           bool* wrong) {
  const std::int64_t run = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (run < runs && !run_is_right(p, starts, static_cast<Offset>(run))) *wrong = true;
}

/// `reduce` is called as CUB's algorithms are: `(scratch, scratch_bytes, problem, stream)`.
template <class Key, class Value, class Offset, class Reduce>
void measure(gb::state& s, Offset n, std::int64_t max_length, Reduce reduce) {
  const gb::segments lengths{.min = 1, .max = max_length};
  const auto keys = gb::generate<Key>(n, lengths, s.seed());
  const auto values = gb::generate<Value>(n, small_odd_numbers<Value>{}, s.seed());
  const auto starts = gb::generate_offsets<Offset>(n, lengths, s.seed());
  const auto runs = static_cast<Offset>(starts.size() - 1);

  gb::buffer<Key> run_keys(n);
  gb::buffer<Value> run_sums(n);
  gb::buffer<Offset> run_count(1);
  const problem<Key, Value, Offset> p{keys.data(),     values.data(),   n,
                                      run_keys.data(), run_sums.data(), run_count.data()};

  std::size_t scratch_bytes = 0;
  gb::check(reduce(nullptr, scratch_bytes, p, s.stream()));
  gb::buffer<std::byte> scratch(scratch_bytes);

  // On the device, because copying 2^28 elements back would take longer than measuring them.
  gb::buffer<bool> wrong(1);
  const auto verify = [&] {
    const auto blocks = static_cast<unsigned>(runs / 256 + 1);
    wrong.zero(s.stream());
    check_runs<<<blocks, 256, 0, s.stream()>>>(p, starts.data(), runs, wrong.data());
    gb::check(cudaGetLastError(), "verifying");
    return run_count.to_host()[0] == runs && !wrong.to_host()[0];
  };

  s.measure([&](cudaStream_t stream) { return reduce(scratch.data(), scratch_bytes, p, stream); },
            {.outputs = {run_keys, run_sums, run_count}, .verify = verify})
      .items(n)
      .reads(keys)
      .reads(values)
      .writes(gb::bytes_of<Key>(starts.size() - 1))
      .writes(gb::bytes_of<Value>(starts.size() - 1))
      .writes(run_count);
}

}  // namespace rbk
