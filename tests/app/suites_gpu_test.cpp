// Benchmarks from a host compiler, options for one call, and the bench, on a real GPU.
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <gpubench/bench.hpp>
#include <gpubench/cuda/buffer.hpp>

#include "app/outcome.hpp"
#include "support/gpu.hpp"

namespace gb = gpubench;

TEST_CASE("one case of a .cpp file holds rows of three cache modes, unless a flag says otherwise") {
  require_gpu();
  const std::vector<gb::result> rows = run_fixture("library_calls", {}).results;
  REQUIRE(rows.size() == 4);
  CHECK((rows[0].cache == gb::cache_mode::cold && rows[1].cache == gb::cache_mode::warm &&
         rows[2].cache == gb::cache_mode::rotate));
  CHECK(rows[1].time.median < rows[0].time.median);
  check_microseconds(rows[0], rows[2].time.median * 0.9e6, rows[2].time.median * 1.1e6);
  CHECK(rows[3].device == "host");
  for (const gb::result& row :
       run_fixture("library_calls", {"-b", "copies", "--cache", "clean"}).results) {
    CHECK(row.cache == gb::cache_mode::clean);
  }
}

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
