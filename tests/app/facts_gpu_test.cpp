// What a row says of why it is slow, on a real GPU.
#include <algorithm>
#include <string>
#include <vector>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>

#include "app/outcome.hpp"
#include "support/gpu.hpp"

namespace gb = gpubench;
using Catch::Approx;

TEST_CASE("a row has its kernels' resources, its copies, its allocations and a timeline") {
  require_gpu();
  const outcome run = run_fixture("facts", {"-b", "resources|transfers|allocates"});
  const gb::kernel_time& kernel = run.results.at(0).kernels.at(0);
  CHECK(kernel.grid == std::vector{3U, 2U, 1U});
  CHECK(kernel.block == std::vector{32U, 4U, 1U});
  CHECK(kernel.registers > 0U);
  CHECK(kernel.shared_bytes == 44 << 10);
  CHECK(kernel.local_bytes >= 256U);
  CHECK((kernel.occupancy > 0.05 && kernel.occupancy < 0.4));
  CHECK(kernel.occupancy_limit == "shared memory");
  CHECK(run.results[0].peak_device_bytes == 0);

  const gb::result& copies = run.results.at(1);
  REQUIRE(copies.kernels.size() == 2);
  CHECK((copies.kernels[0].direction == "host to device" && copies.kernels[0].bytes == 32 << 20));
  CHECK((copies.kernels[1].direction == "device to host" &&
         copies.kernels[1].host_memory == "pinned"));
  REQUIRE(copies.timeline.size() == 2);
  CHECK(copies.timeline[1].start_seconds >= copies.timeline[0].seconds);
  CHECK(copies.bound == gb::bound_kind::transfer);
  const gb::metric* const share = copies.find_metric("peak_share");
  CHECK((share == nullptr || share->value > 20));

  CHECK(run.results.at(2).peak_device_bytes == 3 << 20);
}

TEST_CASE("each graph's kernels are its own, and it keeps its time when it cannot be counted") {
  require_gpu();
  const outcome run = run_fixture("facts", {"-b", "graphs", "--counters"});
  for (std::size_t i = 0; i < 2; ++i) {
    const auto kernels = static_cast<double>(i + 1);
    check_microseconds(run.results.at(i), 20 * kernels, 22 * kernels);
    CHECK(run.results[i].kernels.at(0).calls == kernels);
    CHECK_FALSE(run.results[i].has_warning("escaped-work"));
    CHECK_THAT(to_string(run.results[i]),
               ContainsSubstring("no-counters") && ContainsSubstring("graph"));
  }
}

TEST_CASE("every pass of the counters follows the reset") {
  require_gpu();
  const gb::result row =
      run_fixture("facts", {"-b", "in_place", "--counters", "memory"}).results.at(0);
  if (to_string(row).find("may not read") != std::string::npos) SKIP("no right to the counters");
  const auto read = std::ranges::find(row.counters, "dram__bytes_read.sum", &gb::metric::name);
  INFO(to_string(row));
  REQUIRE(read != row.counters.end());
  CHECK(read->value == Approx(256 << 20).epsilon(0.03));
  CHECK(row.bound == gb::bound_kind::memory);
}

TEST_CASE("counters can be listed, and a misspelt one is refused before anything runs") {
  require_gpu();
  CHECK_THAT(run_program(program("facts"), {"--list-counters", "DRAM"}).out,
             ContainsSubstring("dram__bytes.sum"));
  const finished_process refused = run_program(program("facts"), {"--counters", "dram__bites.sum"});
  CHECK(refused.status == 2);
  CHECK(refused.out.empty());
  CHECK_THAT(refused.err, ContainsSubstring("dram__bytes.sum"));
}

TEST_CASE("a sustained row has its energy") {
  require_gpu();
  const gb::result row = run_fixture("facts", {"-b", "steady_load"}).results.at(0);
  CHECK(row.joules.value() / row.time.median == Approx(row.gpu.power_watts.value()).epsilon(0.3));
}
