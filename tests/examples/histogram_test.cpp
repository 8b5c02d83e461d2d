#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>

#include "histogram/reference.hpp"
#include "kernels.hpp"

namespace {

const std::string profile = R"([quick]
threads_per_block = [64, 32]
elements_per_thread = [3]
elements = [1000]
bins = [10, 7]
kernels = ["basic", "cub"]
runs = 3
output = "out"
)";

std::string replaced(std::string text, const std::string& old, const std::string& fresh) {
  return text.replace(text.find(old), old.size(), fresh);
}

finished_process run_profile(const scratch_folder& folder, const std::string& text) {
  folder.write("p.toml", text);
  return run_program(example("histogram"), {"p.toml", "quick", "-d", "host", "--json", "r.json"},
                     folder.path());
}

/// The lines of run.csv without the two rates.
std::vector<std::string> cases_in(const scratch_folder& folder) {
  std::vector<std::string> lines = lines_of(folder.read("out/run.csv"));
  for (std::string& line : lines) line.erase(line.rfind(',', line.rfind(',') - 1));
  return lines;
}

}  // namespace

TEST_CASE("The reference histogram counts remainders") {
  const std::vector<unsigned long long> elements{0, 3, 4, 8, 6, (1ULL << 40U) + 1};
  std::vector<unsigned> counts(3, 99);
  hist::count_serially<unsigned long long, unsigned>(
      {elements.data(), elements.size(), counts.data(), 3});
  CHECK(counts == std::vector<unsigned>{3, 1, 2});
}

TEST_CASE("histogram verifies on the host") {
  check_verified(rows_of("histogram", {"-d", "host", "-a", "Elements=1001"}), 8);
}

TEST_CASE("A broken histogram fails on the host") {
  check_broken_kernels_fail("histogram_on_host");
}

TEST_CASE("A histogram without bins fails") {
  check_failed(rows_of("histogram", {"-d", "host", "-a", "Bins=0"}, 1).at(0), "Bins must be");
}

TEST_CASE("A profile gives run.csv, with nested rows and rates from the mean") {
  const scratch_folder folder;
  const auto ran = run_profile(folder, profile);
  REQUIRE(ran.status == 0);
  CHECK_THAT(ran.out + ran.err, ContainsSubstring("16/16"));

  const auto lines = lines_of(folder.read("out/run.csv"));
  const auto rows = read_results(folder / "r.json").results;
  REQUIRE(lines.size() == 17);
  CHECK(lines[0] ==
        "threads_per_block,elements_per_thread,elements,bins,bin_bytes,kernel,element_bytes,"
        "gb_p_second,elements_p_second");
  std::size_t index = 0;
  for (const std::string outer : {"64,3,1000,10", "64,3,1000,7", "32,3,1000,10", "32,3,1000,7"}) {
    for (const auto& [bin_bytes, element_bytes] : {std::pair{4, 4}, {4, 8}, {8, 4}, {8, 8}}) {
      const gpubench::summary& time = rows.at(index).time;
      const std::string& line = lines[++index];
      const std::string start =
          outer + "," + std::to_string(bin_bytes) + ",host," + std::to_string(element_bytes) + ",";
      REQUIRE(line.starts_with(start));
      CHECK(time.count == 3);
      using Catch::Matchers::WithinRel;
      CHECK_THAT(std::stod(line.substr(start.size())),
                 WithinRel(1000 * element_bytes / time.mean / 1e9, 1e-5));
      CHECK_THAT(std::stod(line.substr(line.rfind(',') + 1)), WithinRel(1000 / time.mean, 1e-5));
    }
  }
}

TEST_CASE("A profile as people save it gives the same cases") {
  const scratch_folder clean;
  REQUIRE(run_profile(clean, profile).status == 0);
  std::string saved = "\xEF\xBB\xBF";
  for (const std::string& line : lines_of(profile)) saved += line + "\r\n";
  saved = replaced(replaced(saved, "[3]", "3"), "1000", GENERATE("1_000", "1e3"));
  const scratch_folder folder;
  REQUIRE(run_profile(folder, saved).status == 0);
  CHECK(cases_in(folder) == cases_in(clean));
}

TEST_CASE("A bad profile gets its file, line and cause, and no folder") {
  const auto [old, fresh, message] = GENERATE(table<std::string, std::string, std::string>({
      {"[quick]", "[quack]", "p.toml: unknown section 'quick'"},
      {"bins", "bims", "p.toml:5: unknown key 'bims'"},
      {"runs = 3\n", "", "p.toml:1: runs: the key is missing"},
      {"[1000]", "[\"1000\"]", "p.toml:4: elements: expected a number"},
      {"[1000]", "[1.5]", "p.toml:4: elements: '1.5' is not a whole number"},
      {"[10, 7]", "[10, 0]", "p.toml:5: bins: must be from 1 to 268435456, not 0"},
      {"[64, 32]", "[2000]", "p.toml:2: threads_per_block: must be from 1 to 1024, not 2000"},
      {"\"cub\"", "\"sharde\"", "p.toml:6: kernels: unknown Kernel value 'sharde'"},
      {"runs = 3", "runs = 0", "p.toml:7: runs: must be from 1"},
      {"\"out\"", "5", "p.toml:8: output: expected a string"},
      {"\"out\"", "\"p.toml/out\"", "p.toml:8: output: cannot create"},
  }));
  const scratch_folder folder;
  const auto ran = run_profile(folder, replaced(profile, old, fresh));
  CHECK(ran.status == 2);
  CHECK_THAT(ran.err, ContainsSubstring(message));
  CHECK_FALSE(folder.has("out"));
}

TEST_CASE("A profile leaves a folder that exists alone") {
  const scratch_folder folder;
  REQUIRE(run_profile(folder, profile).status == 0);
  const std::string first = folder.read("out/run.csv");
  const auto again = run_profile(folder, profile);
  CHECK(again.status == 2);
  CHECK_THAT(again.err, ContainsSubstring("p.toml:8: output: the folder 'out' already exists"));
  CHECK(folder.read("out/run.csv") == first);
}

TEST_CASE("The histogram's own TOML files are valid") {
  const auto cases = [](std::vector<std::string> arguments) {
    arguments.emplace_back("--list");
    const auto folder = source_dir() / "examples/histogram";
    return lines_of(run_program(example("histogram"), arguments, folder).out).size();
  };
  CHECK(cases({"profile.toml", "shapes"}) == 128);
  CHECK(cases({"--config", "histogram.toml", "--section", "full"}) == 64);
  CHECK(cases({"--config", "histogram.toml", "--section", "full", "-d", "host"}) == 64);
  CHECK(cases({"--config", "histogram.toml", "--section", "ceiling"}) == 4);
}
