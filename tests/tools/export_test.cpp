// What `gpubench export` writes for other programs, read by those where they are installed.
#include <cstdlib>
#include <filesystem>

#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include <gpubench/report/detail/file.hpp>

#include "tools/run_tool.hpp"

using namespace gpubench;
using namespace gpubench::testing;
using Catch::Matchers::ContainsSubstring;
using nlohmann::json;

namespace {

std::string exported(const scratch_folder& folder, const std::string& format, double factor) {
  const std::string path = folder / (format + std::to_string(factor) + ".json");
  REQUIRE(run_tool({"export", save(folder, "in.json", mixed_rows(factor)), "--format", format, "-o",
                    path})
              .status == 0);
  return path;
}

}  // namespace

TEST_CASE("the NVBench export holds states, with values as strings") {
  const scratch_folder folder;
  const json file = json::parse(detail::read_file(exported(folder, "nvbench", 1)));
  CHECK(file["devices"].dump() == R"([{"id":0,"name":"Test GPU"},{"id":1,"name":"host"}])");
  const json& states = file["benchmarks"][0]["states"];
  CHECK(states[0]["name"] == "Device=0 N=2^20");
  CHECK(states[0]["summaries"][3]["tag"] == "nv/cold/time/gpu/median");
  CHECK(states[0]["summaries"][3]["data"][0]["value"] == "0.001");
  CHECK(states[3]["is_skipped"] == true);
  CHECK(file["benchmarks"][1]["name"] == "hash/cpu");
  CHECK(file["benchmarks"][1]["axes"][1]["type"] == "float64");
}

TEST_CASE("the Google Benchmark export has a repetition for each sample of each measured row") {
  const scratch_folder folder;
  const json rows = json::parse(detail::read_file(exported(folder, "gbench", 1)))["benchmarks"];
  REQUIRE(rows.size() == 4 * (13 + 3));
  CHECK(rows[12]["name"] == "copy/N:1048576");
  CHECK(rows[14]["name"] == "copy/N:1048576_median");
  CHECK(rows[14]["real_time"] == 1e6);
  CHECK(rows[14]["bandwidth"] == 2e12);
}

TEST_CASE("it repeats by process where there are several, and keeps metrics whose names clash") {
  const scratch_folder folder;
  report run = report_of({timed_row("a", {}, 1e-3)});
  run.results[0].process_medians = {1e-3, 2e-3};
  run.results[0].metrics = {{"iterations", 7}, {"metric_iterations", 8}, {"label", 9}};
  const json rows = json::parse(
      run_tool({"export", save(folder, "in.json", run), "--format", "gbench", "-o", "-"})
          .out)["benchmarks"];
  REQUIRE(rows.size() == 2 + 3);
  CHECK((rows[1]["real_time"] == 2e6 && rows[1]["repetitions"] == 2));
  CHECK((rows[2]["name"] == "a_mean" && rows[2]["real_time"] == 1.5e6));
  CHECK((rows[3]["iterations"] == 1 && rows[3]["metric_metric_iterations"] == 7));
  CHECK((rows[3]["metric_iterations"] == 8 && rows[3]["metric_label"] == 9));
}

TEST_CASE("the trace has a process for a row, and threads on which nothing overlaps") {
  const scratch_folder folder;
  report run = mixed_rows(1);
  const auto trace = [&] {
    return run_tool({"export", save(folder, "in.json", run), "--format", "trace", "-o", "-"});
  };
  CHECK(trace().status == 2);
  CHECK_THAT(trace().err, ContainsSubstring("no row has a timeline"));
  run.results[1].timeline = two_streams;
  run.results[1].kernels = {{.name = "a", .calls = 1, .grid = {8, 1, 1}, .registers = 32}};
  run.results[2].timeline.assign(1000, {"many"});
  run.results[2].kernels = {{.name = "many", .calls = 4096, .grid = {2, 1, 1}}};
  const json events = json::parse(trace().out)["traceEvents"];
  std::map<int, std::string> names;
  json slices;
  for (const json& event : events) {
    if (event["name"] == "process_name") names[event["pid"]] = event["args"]["name"];
    if (event["name"] == "thread_name") names[event["tid"]] = event["args"]["name"];
    if (event["ph"] != "X" || slices.size() == 5) continue;
    slices.push_back(
        {names[event["pid"]], names[event["tid"]], event["name"], event["ts"], event["dur"]});
    if (event["name"] == "a") CHECK(event["args"]["registers"] == 32);
  }
  CHECK(slices ==
        json{{"copy N=2^21", "stream 0", "a", 0.1, 0.2},
             {"copy N=2^21", "stream 0", "b", 0.3, 0.3},
             {"copy N=2^21", "stream 0, overlapping", "c", 0.5, 0.2},
             {"copy N=2^21", "stream 1", "[memcpy]", 0, 1},
             {"copy N=2^22: the first 1000 of 4096 operations", "stream 0", "many", 0, 0}});
  CHECK(events.back()["args"]["longest_launch"]["grid"] == json{2, 1, 1});
}

TEST_CASE("NVBench's scripts find a slowdown in the export") {
  const scratch_folder folder;
  for (const char* script : {"nvbench-compare-robust", "nvbench-compare-legacy"}) {
    const finished_process done = run_or_skip(
        {script, "--no-color", exported(folder, "nvbench", 1), exported(folder, "nvbench", 1.25)});
    CHECK(done.err.empty());
    CHECK_THAT(line_with(done.out, "2^22"), ContainsSubstring("SLOW"));
    CHECK_THAT(line_with(done.out, "2^21"), !ContainsSubstring("SLOW"));
  }
}

TEST_CASE("Google Benchmark's script finds a slowdown in the export") {
  const char* const elsewhere = std::getenv("GOOGLE_BENCHMARK_COMPARE");
  const std::string script = elsewhere != nullptr ? elsewhere : "/usr/share/benchmark/compare.py";
  if (!std::filesystem::exists(script) ||
      run_or_skip({"python3", "-c", "import scipy"}).status != 0) {
    SKIP("needs " << script << " and scipy");
  }
  const scratch_folder folder;
  const finished_process done =
      run_or_skip({"python3", script, "--no-color", "benchmarks", exported(folder, "gbench", 1),
                   exported(folder, "gbench", 1.25)});
  CHECK(done.status == 0);
  CHECK_THAT(line_with(done.out, "copy/N:4194304_median"), ContainsSubstring("+0.2500"));
  CHECK_THAT(line_with(done.out, "copy/N:4194304_pvalue"), ContainsSubstring(" 0.0000 "));
}
