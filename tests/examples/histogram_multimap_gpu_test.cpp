#include <string>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include "kernels.hpp"
#include "support/gpu.hpp"

TEST_CASE("Every histogram kernel verifies at awkward sizes") {
  require_gpu();
  const auto rows = rows_of("histogram", {"-b", "histogram", "-a", "ThreadsPerBlock=33", "-a",
                                          "Elements=[1,100003]", "-a", "Bins=[1,257,7000]"});
  check_verified(rows, 2 * 3 * 4 * 4);
}

TEST_CASE("The vectorized histogram verifies at every alignment") {
  require_gpu();
  check_verified(
      run_fixture("broken_kernels", {"-b", "histogram_unaligned", "--samples", "2"}).results, 48);
}

TEST_CASE("A histogram too large for shared memory is not timed, and has no line in run.csv") {
  require_gpu();
  const scratch_folder folder;
  folder.write("p.toml", R"([large]
threads_per_block = 128
elements_per_thread = 4
elements = 5000
bins = 100_000
kernels = ["vectorized", "shared", "cub"]
runs = 2
output = "out"
)");
  const auto ran = run_program(example("histogram"), {"p.toml", "large"}, folder.path());
  REQUIRE(ran.status == 0);
  CHECK_THAT(ran.out, ContainsSubstring("out of shared memory: 400000 bytes needed"));
  const auto lines = lines_of(folder.read("out/run.csv"));
  REQUIRE(lines.size() == 9);
  CHECK(lines[1].starts_with("128,4,5000,100000,4,vectorized,4,"));
  CHECK(lines[2].starts_with("128,4,5000,100000,4,cub,4,"));
  CHECK(lines[3].starts_with("128,4,5000,100000,4,vectorized,8,"));
}

TEST_CASE("A broken histogram fails on the GPU") {
  require_gpu();
  check_broken_kernels_fail("histogram_on_gpu");
}

TEST_CASE("The multimap verifies at every group and buffer size, also when nearly full") {
  require_gpu();
  for (const std::string type : {"I32", "I64"}) {
    const auto rows =
        rows_of("multimap_retrieve",
                {"-b", "size", "-a", "Key=" + type, "-a", "Value=" + type, "-a",
                 "NumInputs=[300,20011]", "-a", "Multiplicity=[1,300]", "-a", "Occupancy=0.99"});
    check_verified(rows, (6 + 5) * 2 * 2);
  }
}

TEST_CASE("The multimap skips unequal types, and outputs that no GPU holds") {
  require_gpu();
  const auto rows =
      rows_of("multimap_retrieve", {"-b", "group_size", "-a", "Key=I32", "-a", "GroupSize=8", "-a",
                                    "NumInputs=1e6", "-a", "Multiplicity=1e6"});
  REQUIRE(statuses({.results = rows}) == std::vector(2, result_status::skipped));
  CHECK_THAT(rows[0].reason, ContainsSubstring("out of device memory"));
  CHECK_THAT(rows[1].reason, ContainsSubstring("same size"));
}

TEST_CASE("A broken multimap fails on the GPU") {
  require_gpu();
  check_broken_kernels_fail("multimap_on_gpu");
}
