// Measures and verifies a reduction by key on the GPU.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <gpubench/cuda/scratch.hpp>
#include <gpubench/generate.cuh>
#include <gpubench/gpubench.cuh>
#include <gpubench/verify.cuh>

#include "problem.hpp"
#include "reference.hpp"

namespace rbk {

namespace gb = gpubench;

/// `reduce` is called as CUB's algorithms are: `(scratch, scratch_bytes, problem, stream)`.
template <class Key, class Value, class Offset, class Reduce>
void measure(gb::state& s, Offset n, std::int64_t max_length, Reduce reduce) {
  const gb::segments lengths{.min = 1, .max = max_length};
  const auto keys = gb::generate<Key>(n, lengths, s.seed());
  const auto values = gb::generate<Value>(n, small_odd_numbers<Value>{}, s.seed());
  const auto starts = gb::generate_offsets<Offset>(n, lengths, s.seed());
  const std::size_t runs = starts.size() - 1;

  gb::buffer<Key> run_keys(n);
  gb::buffer<Value> run_sums(n);
  gb::buffer<Offset> run_count(1);
  const problem<Key, Value, Offset> p{keys.data(),     values.data(),   n,
                                      run_keys.data(), run_sums.data(), run_count.data()};

  const auto body = gb::scratch().bind([&](void* scratch, std::size_t& bytes, cudaStream_t stream) {
    return reduce(scratch, bytes, p, stream);
  });

  const auto right_keys = gb::generate<Key>(runs, one_of_each_key, s.seed());
  const auto right_sums = gb::generate<Value>(runs, sum_of_run{p.values, starts.data()}, s.seed());
  const auto verify = [&] {
    return gb::all_equal(run_count, {static_cast<Offset>(runs)}) &&
           gb::all_equal(std::span(p.run_keys, runs), right_keys) &&
           gb::all_equal(std::span(p.run_sums, runs), right_sums);
  };

  s.measure(body, {.outputs = {run_keys, run_sums, run_count}, .verify = verify})
      .items(n)
      .reads(keys)
      .reads(values)
      .writes(gb::bytes_of<Key>(runs))
      .writes(gb::bytes_of<Value>(runs))
      .writes(run_count);
}

}  // namespace rbk
