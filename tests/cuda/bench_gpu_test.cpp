// The bench, from a host compiler, on a real GPU.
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
