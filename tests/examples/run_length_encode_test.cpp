#include <cstdint>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include "run_length_encode/reference.hpp"
#include "runs.hpp"

TEST_CASE("The reference counts each run, also of a key that comes back") {
  const std::vector keys{7, 7, 2, 7, 7, 7};
  std::vector<int> run_keys(3);
  std::vector<std::uint32_t> run_lengths(3);
  int runs = -1;
  rle::problem<int> p{keys.data(), 6, run_keys.data(), run_lengths.data(), &runs};
  rle::encode_serially(p);
  CHECK(runs == 3);
  CHECK(run_keys == std::vector{7, 2, 7});
  CHECK(run_lengths == std::vector<std::uint32_t>{2, 1, 3});
  p.size = 0;
  rle::encode_serially(p);
  CHECK(runs == 0);
}

TEST_CASE("run_length_encode runs on the host under each section") {
  for (const char* section : {"full", "original"}) {
    const auto rows =
        verified_rows("run_length_encode", {"-d", "host", "--config", "run_length_encode.toml",
                                            "--section", section, "-a", "Bytes=4002"});
    REQUIRE(rows.size() == 2);
    CHECK(rows[0].work.items == 1000);
    CHECK(rows[0].work.input_bytes == 4000);
  }
}

TEST_CASE("A broken encoder fails on the host") { check_faults_are_caught("encode_on_host"); }
