// `gpubench tune` on a GPU.
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/gpu.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"
#include "tune/cuda_source.hpp"

TEST_CASE("a task that sees only its own GPU tunes on it, whatever its rank") {
  require_gpu();
  const scratch_folder folder;
  folder.write("k.cu", cuda_source);
  const finished_process ran = run_program(
      "env",
      {"OMPI_COMM_WORLD_RANK=0", "OMPI_COMM_WORLD_SIZE=1", "OMPI_COMM_WORLD_LOCAL_RANK=99",
       gpubench_command(), "tune", "k.cu", "-b", "on_gpu", "--shard", "auto", "-o", "out"},
      folder.path());
  INFO(ran.err);
  CHECK(ran.status == 0);
  CHECK_THAT(ran.out, Catch::Matchers::ContainsSubstring("The winner is n_1:"));
}
