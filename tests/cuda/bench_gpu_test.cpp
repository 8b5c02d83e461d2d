// The bench, from a host compiler, on a real GPU.
#include <cstddef>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <gpubench/bench.hpp>
#include <gpubench/cuda/buffer.hpp>

#include "support/gpu.hpp"

namespace gb = gpubench;
using Catch::Matchers::ContainsSubstring;

TEST_CASE("a bench measures the GPU and the host, and goes on after a failure") {
  require_gpu();
  gb::bench b;
  gb::buffer<char> bytes(64 << 20);
  const auto zero = [&](cudaStream_t stream) { bytes.zero(stream); };
  CHECK_THROWS_WITH(b.measure("wrong", zero, {.verify = [] { return false; }}),
                    ContainsSubstring("verify failed"));
  b.measure("zero", zero).writes(bytes);
  b.measure_host("nothing", [] {}, {.stop = gb::fixed{3}});
  const gb::report all = b.report();
  REQUIRE(all.results.size() == 2);
  CHECK(
      (all.results[0].device == all.context.devices.at(0).name && all.results[1].device == "host"));
  const gb::metric* const share = all.results[0].find_metric("peak_share");
  CHECK((share != nullptr && share->value > 40 && share->value < 100));
}

TEST_CASE("a bench's stream is the one that its bodies get, also after an error was left behind") {
  require_gpu();
  for (int turn = 0; turn < 2; ++turn) {  // Every other bench changes its stream.
    gb::bench b;
    void* too_much = nullptr;
    REQUIRE(cudaMalloc(&too_much, std::size_t{1} << 50) != cudaSuccess);
    CHECK_THROWS_WITH(b.stream(), ContainsSubstring("before measuring"));

    gb::buffer<char> bytes(1 << 20);
    cudaStream_t told = b.stream();
    cudaStream_t given = nullptr;
    b.measure("zero", [&](cudaStream_t stream) { bytes.zero(given = stream); });
    CHECK(given == told);
    CHECK(b.report().context.devices.at(0).event_overhead_seconds > 0);
  }
}
