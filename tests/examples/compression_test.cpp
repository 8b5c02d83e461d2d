#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include <gpubench/generate.hpp>

#include "compression.hpp"
#include "compression/run_length.hpp"

namespace {

using bytes = std::vector<std::uint8_t>;

bytes compressed_by(host_run_length& codec, const bytes& input) {
  bytes out(codec.configure(input.size()));
  const std::size_t size = codec.compress(input, out);
  REQUIRE(size <= out.size());
  out.resize(size);
  return out;
}

}  // namespace

TEST_CASE("The run-length format is as its header describes") {
  bytes input(2048 + 6, 7);  // A chunk of 1,024 elements, and three more.
  input.back() = 9;
  host_run_length codec(layout("U16", 2048));
  bytes expected;
  for (const std::uint64_t word : {2054U, 0U, 4U, 6U}) {
    for (int i = 0; i < 8; ++i) expected.push_back(static_cast<std::uint8_t>(word >> (8 * i)));
  }
  expected.insert(expected.end(), {255, 7, 7, 255, 7, 7, 255, 7, 7, 255, 7, 7, 1, 7, 7, 0, 7, 9});
  CHECK(compressed_by(codec, input) == expected);

  bytes too_small(input.size() - 2);
  CHECK_THROWS_AS(codec.decompress(expected, too_small), gb::error);
}

TEST_CASE("The host's run-length codec restores any input") {
  const layout data(GENERATE("U8", "I16", "U32", "I64"), 2048);
  const std::size_t elements = GENERATE(0U, 1U, 255U, 256U, 257U, 2048U, 10'001U);
  const gb::segments runs{1, GENERATE(1, 40, 5000)};
  const bytes input = gb::generate_host<std::uint8_t>(elements * data.element.bytes, runs, 1);
  host_run_length codec(data);
  bytes restored(input.size());
  CHECK(codec.decompress(compressed_by(codec, input), restored) == input.size());
  CHECK(restored == input);
}

TEST_CASE("compression reports sizes, ratio, rate, times and memory for every entropy") {
  const auto rows = compression_rows(
      {"-d", "host", "--config", "compression.toml", "--section", "full", "--param", "bytes=2^16"});
  REQUIRE(rows.size() == 6 * 2 * 2);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto& row = rows[i];
    const double compressed = metric_of(row, "compressed");
    CHECK(row.verified);
    CHECK(row.name == (i % 2 == 0 ? "compress" : "decompress"));
    CHECK(metric_of(row, "uncompressed") == 65536);
    CHECK(metric_of(row, "ratio") == Catch::Approx(65536 / compressed));
    CHECK(metric_of(row, "bytes_per_second") == Catch::Approx(65536 / row.time.median));
    CHECK(metric_of(row, "mean_time") == Catch::Approx(row.time.mean));
    if (i % 2 == 1) CHECK(metric_of(row, "memory") == 65536 + compressed);
  }
  CHECK(metric_of(rows.front(), "ratio") < 1);
  CHECK(metric_of(rows.back(), "ratio") > 100);
}

TEST_CASE("compression takes files on the host") { check_small_files({"-d", "host"}); }

TEST_CASE("An input on the command line replaces those of a TOML section") {
  const scratch_folder folder;
  const std::string config =
      folder.write("c.toml", "[s]\nparam.input = ['entropy:0', 'entropy:1']");
  std::vector<std::string> flags{"-d", "host", "--config", config, "--section", "s"};
  CHECK(compression_rows(flags).size() == 4);

  flags.insert(flags.end(), {"--param", "input=" + folder.write("odd", "abc"), "-a", "Type=U16"});
  const auto rows = compression_rows(flags);
  REQUIRE(rows.size() == 1);
  CHECK_THAT(rows[0].reason, ContainsSubstring("3 B, is not a whole number of U16"));
}

TEST_CASE("An input larger than the host's memory is skipped before it is read") {
  const scratch_folder folder;
  const std::string file = folder.write("sparse", "");
  std::filesystem::resize_file(file, std::size_t{8} << 40);
  const auto rows = compression_rows({"-d", "host", "--param", "input=" + file});
  REQUIRE(rows.size() == 1);
  CHECK_THAT(rows[0].reason, ContainsSubstring("out of host memory: 8.000 TiB needed"));
}

TEST_CASE("compression names what is wrong with its input") {
  const scratch_folder folder;
  const std::map<std::string, std::string> causes{
      {"Input=" + folder / "missing", "missing': No such file"},
      {"Input=" + folder.path().string(), "it is a folder"},
      {"Input=/dev/null", "not a regular file"},
      {"Input=entropy:high", "entropy:high: 'high' is not a number"},

      {"Type=F32", "not 'F32'"},
      {"ChunkBytes=0", "multiple of 2048"},
      {"ChunkBytes=3000", "multiple of 2048"},
      {"ChunkBytes=2^25", "up to 2^24"}};
  for (const auto& [axis, cause] : causes) {
    const auto ran = run_program(example("compression"), {"-d", "host", "-a", axis});
    CHECK(ran.status == 2);
    CHECK_THAT(ran.err, ContainsSubstring(cause));
  }
  const auto odd =
      run_program(example("compression"), {"-d", "host", "-q", "-a", "Input=entropy:0.5"});
  CHECK(odd.status == 1);  // As with any generator's spec, only its own cases fail.
  CHECK_THAT(odd.err, ContainsSubstring("0.811"));
}

TEST_CASE("A broken codec fails on the host") { check_broken_codecs("on_host"); }
