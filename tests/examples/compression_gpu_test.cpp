#include <catch2/catch_test_macros.hpp>

#include "compression.hpp"
#include "support/gpu.hpp"

TEST_CASE("Every GPU codec restores an input that ends inside a chunk") {
  require_gpu();
  const auto rows = compression_rows({"-d", "0", "--param", "bytes=1000003"});
  CHECK(rows.size() >= 6);
  for (const auto& row : rows) CHECK(row.verified);
}

TEST_CASE("The GPU's run-length codec writes the same bytes as the host's") {
  require_gpu();
  const auto ran = run_program(program("broken_codecs"), {"-b", "same_format", "--profile"});
  INFO(ran.out << ran.err);
  CHECK(ran.status == 0);
}

TEST_CASE("compression takes files on the GPU") {
  require_gpu();
  check_small_files({"-d", "0", "-a", "Codec=run_length"});
}

TEST_CASE("A broken codec fails on the GPU") {
  require_gpu();
  check_broken_codecs("on_gpu");
}
