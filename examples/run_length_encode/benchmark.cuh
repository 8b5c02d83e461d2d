// Measures, verifies and ranks run-length encoders on the GPU.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include <gpubench/generate.cuh>
#include <gpubench/gpubench.cuh>

#include "reference.hpp"

namespace rle {

namespace gb = gpubench;

template <class Key>
struct encoder {
  std::string name;
  /// As everywhere in CUB, a call without scratch memory only says how much it needs.
  cudaError_t (*encode)(void* scratch, std::size_t& scratch_bytes, const problem<Key>&,
                        cudaStream_t);
};

template <class Key>
__global__ void check_runs(problem<Key> p, const int* starts, int runs, bool* wrong) {
  const std::int64_t run = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (run < runs && !run_is_right(p, starts, static_cast<int>(run))) *wrong = true;
}

/// Gives each encoder a row, and compares the others with the first.
template <class Key>
void measure(gb::state& s, std::size_t bytes, std::int64_t max_length,
             const std::vector<encoder<Key>>& encoders) {
  const std::size_t n = bytes / sizeof(Key);
  if (n == 0 || n > std::numeric_limits<int>::max()) s.skip("needs 1 to 2^31 - 1 keys");

  const gb::segments lengths{.min = 1, .max = max_length};
  const auto keys = gb::generate<Key>(n, lengths, s.seed());
  const auto starts = gb::generate_offsets<int>(n, lengths, s.seed());
  const auto runs = static_cast<int>(starts.size() - 1);

  gb::buffer<Key> run_keys(n);
  gb::buffer<std::uint32_t> run_lengths(n);
  gb::buffer<int> run_count(1);
  const problem<Key> p{keys.data(), static_cast<int>(n), run_keys.data(), run_lengths.data(),
                       run_count.data()};

  // All share the same memory, so that none gains from where its buffers happen to lie.
  std::size_t scratch_bytes = 0;
  gb::buffer<std::byte> scratch;
  std::vector<gb::contender> contenders;
  for (const encoder<Key>& each : encoders) {
    std::size_t needed = 0;
    gb::check(each.encode(nullptr, needed, p, s.stream()));
    scratch_bytes = std::max(scratch_bytes, needed);
    contenders.push_back({each.name, [&](cudaStream_t stream) {
                            return each.encode(scratch.data(), scratch_bytes, p, stream);
                          }});
  }
  scratch = gb::buffer<std::byte>(scratch_bytes);

  gb::buffer<bool> wrong(1);
  const auto verify = [&] {
    const auto blocks = static_cast<unsigned>(runs / 256 + 1);
    wrong.zero(s.stream());
    check_runs<<<blocks, 256, 0, s.stream()>>>(p, starts.data(), runs, wrong.data());
    gb::check(cudaGetLastError(), "verifying");
    return run_count.to_host()[0] == runs && !wrong.to_host()[0];
  };

  s.compare(contenders, {.outputs = {run_keys, run_lengths, run_count}, .verify = verify})
      .items(n)
      .bytes(keys.size_bytes());
}

}  // namespace rle
