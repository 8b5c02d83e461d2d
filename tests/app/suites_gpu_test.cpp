// Benchmarks from a host compiler, and options for one call, on a real GPU.
#include <vector>

#include <catch2/catch_test_macros.hpp>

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
