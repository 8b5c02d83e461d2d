// What the command writes for other programs, read by those programs where they are installed.
#include <cmath>
#include <cstdlib>
#include <filesystem>

#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include <gpubench/report/detail/file.hpp>

#include "support/paths.hpp"
#include "tools/browser.hpp"
#include "tools/run_tool.hpp"
#include "tune/store/format.hpp"

using namespace gpubench;
using namespace gpubench::testing;
using Catch::Matchers::ContainsSubstring;
using detail::tools::report_text;
using nlohmann::json;

namespace {

report mixed_rows(double factor) {
  report run = three_rows(factor);
  run.results.push_back(untimed_row("copy", {at("N", 1 << 30)}, result_status::failed, "wrong"));
  run.results.push_back(timed_row("hash", {{"T", "I32"}, {"Load", 0.5}}, 1e-3));
  run.results.back().name = "cpu";
  run.results.back().device = host_device_name;
  run.results.back().device_index.reset();
  return run;
}

std::string exported(const scratch_folder& folder, const std::string& format, double factor) {
  const std::string path = folder / (format + std::to_string(factor) + ".json");
  REQUIRE(run_tool({"export", save(folder, "in.json", mixed_rows(factor)), "--format", format, "-o",
                    path})
              .status == 0);
  return path;
}

/// b starts as a ends, though not in floating point, and c overlaps b as a dependent launch does.
const std::vector<timeline_entry> two_streams{{"a", 0, 1e-7, 2e-7},
                                              {"[memcpy]", 1, 0, 1e-6},
                                              {"b", 0, 3e-7 - 1e-20, 3e-7},
                                              {"c", 0, 5e-7, 2e-7},
                                              {"lost", 2, std::nan(""), 1}};

std::string line_with(const std::string& text, const std::string& part) {
  const std::size_t found = text.find(part);
  CAPTURE(text, part);
  REQUIRE(found != std::string::npos);
  return text.substr(found, text.find('\n', found) - found);
}

/// Opens the report of `files` in Chromium, and returns what `scenario` of page_driver.js saw.
json drive_page(const std::vector<std::string>& files, const std::string& scenario) {
  const scratch_folder folder;
  std::vector<std::string> args{"report", "-o", "-"};
  for (const std::string& text : files) {
    args.push_back(folder.write(std::to_string(args.size()) + ".json", text));
  }
  const finished_process page = run_tool(args);
  REQUIRE(page.status == 0);
  const std::string driver = detail::read_file(source_dir() / "tests/tools/page_driver.js");
  const std::string path =
      folder.write("page.html", page.out + "<script>" + driver + "play(" + scenario + ")</script>");
  if (!on_path("chromium")) SKIP("needs chromium");
  const std::string dom = drawn_page(path);
  const std::string mark = R"(<script id="seen" type="application/json">)";
  const std::string seen = line_with(dom, mark).substr(mark.size());
  const json found = json::parse(seen.substr(0, seen.find("</script>")));
  CHECK(found["errors"] == json::array());
  return found;
}

}  // namespace

TEST_CASE("compare's JSON lists every row") {
  const scratch_folder folder;
  const json file = json::parse(run_tool({"compare", save(folder, "a.json", three_rows()),
                                          save(folder, "b.json", mixed_rows(1.25)), "--json", "-"})
                                    .out);
  CHECK(file["gate_tripped"] == true);
  REQUIRE(file["changes"].size() == 5);
  CHECK(file["changes"][2]["axes"]["N"] == 1 << 22);
  CHECK(file["changes"][2]["verdict"] == "slower");
  CHECK(std::abs(file["changes"][2]["change"].get<double>() - 0.25) < 1e-9);
  CHECK(file["changes"][3]["verdict"] == "newly failed");
  CHECK(file["changes"][3]["change"].is_null());
}

TEST_CASE("compare names the facts that changed in a slower row, if both files have them") {
  const scratch_folder folder;
  report base = three_rows();
  report next = three_rows(1.25);
  const kernel_time scan{"scan<4>", 1, 1e-3, {64, 1, 1}, {16, 16, 1}, 32, 0, 0, 1};
  const kernel_time copy{.name = "[memcpy]",
                         .calls = 1,
                         .bytes = 8,
                         .direction = "host to device",
                         .host_memory = "pinned"};
  for (const std::size_t i : {1U, 2U}) {  // The first of the two is no slower.
    result& was = base.results[i];
    result& is = next.results[i];
    was.kernels = {scan, copy, {"fused", 1}};
    is.kernels = {
        {"scan<8>", 2, 1e-3, {32, 2, 1}, {128, 1, 1}, 96, 2048, 40, 0.25}, copy, {"extra", 1}};
    is.kernels[1].host_memory = "pageable";
    was.bound = bound_kind::memory;
    is.bound = bound_kind::latency;
    was.peak_device_bytes = 0;
    is.peak_device_bytes = 1 << 20;
  }
  const auto compared = [&](const char* flag) {
    return run_tool(
               {"compare", save(folder, "a.json", base), save(folder, "b.json", next), flag, "-"})
        .out;
  };
  CHECK(line_with(compared("--md"), "changed: ") ==
        "changed: bound memory → latency, peak device memory 0 B → 1.000 MiB; scan&lt;8&gt;: was "
        "scan&lt;4&gt;, launches 1 → 2, grid 64 → 32×2, block 16×16 → 128, registers 32 → 96, "
        "shared memory 0 B → 2.000 KiB, local memory 0 B → 40 B, occupancy 100% → 25%; "
        "\\[memcpy\\] host to device: host memory pinned → pageable; extra: added; fused: gone");
  const auto facts = [&](std::size_t row) {
    return json::parse(compared("--json"))["changes"][row]["facts"];
  };
  CHECK(facts(1).empty());
  CHECK(facts(2)[4] ==
        json{{"kernel", "scan<8>"}, {"key", "registers"}, {"base", 32}, {"new", 96}});

  base = three_rows();
  CHECK(facts(2).empty());  // As without CUPTI.
  base.results[2].kernels = {{"scan<8>", 2}, {"[memcpy]", 3}, {"extra", 1}};
  CHECK(facts(2).empty());  // As from 0.1.0.
  base.results[2].kernels.pop_back();
  CHECK(facts(2).size() == 1);
  base.results[2].warnings = {{"records-miss-work", ""}};
  CHECK(facts(2).empty());
}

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

TEST_CASE("the page draws its charts, sorts and filters") {
  report run = mixed_rows(1);
  run.results[0].kernels = {{"void ns::count<int>()", 1, 2e-4}, {"scatter", 4, 7e-4}};
  run.results[0].timer = timer_kind::calibrated;
  run.results[0].dirty_share = 0.57;
  run.results[0].process_medians = {1e-3, 1.01e-3, 0.99e-3};
  run.results[1].versus = {"first", 0.07, 0.06, 0.08, verdict_kind::slower};
  run.results[2].versus = {"first", 2, 1.9, 2.1, verdict_kind::faster};
  run.results[1].warnings = {{"drift", "times rose"}};
  run.results[4].metrics = {{"bytes_per_second", 1e9, "B/s"}, ratio("ratio", 5, 2)};
  for (int i = 0; i < 300; ++i) run.results.push_back(timed_row("many", {at("I", i)}, 1e-6));
  const json seen = drive_page({report_text(run)}, "oneFile");
  CHECK(seen["warnings"] == json{"failedwrong (copy N=2^30)", "drifttimes rose (copy N=2^21)"});
  CHECK(seen["peak"] == json{"peak 3.000 TB/s"});
  CHECK(seen["points"] == 3);
  CHECK(seen["ratios"] == json{"hash/cpu T=I32 Load=0.5\n2.500× at 1.000 GB/s"});
  CHECK(seen["details"] == json{"Distribution", "Samples over time", "Kernels", "Test GPU"});
  CHECK(seen["kernels"] == json{"count 200.0 µs, 20%", "scatter 700.0 µs, 70%, 4 launches"});
  CHECK(seen["versus"] == json{"14.29× slower", "2.000× faster"});
  CHECK_THAT(seen["opened"].get<std::string>(),
             ContainsSubstring("calibrated, cold") && ContainsSubstring("57% of L2 dirty") &&
                 ContainsSubstring("3, with medians from 990.0 µs to 1.010 ms"));
  CHECK(seen["drawn"] == json{200, 305});
  CHECK(seen["filtered"] == json{"N=2^20", "N=2^21", "N=2^22", "N=2^30"});
  CHECK(seen["slowestFirst"] == json{"N=2^22", "N=2^21", "N=2^20", "N=2^30"});
  CHECK(seen["exact"] == json{"I=1"});
  CHECK(seen["excluded"] == json{"T=I32 Load=0.5"});
  CHECK(seen["warned"] == json{"N=2^21"});
  CHECK(seen["revealed"] == json{"N=2^22"});
}

TEST_CASE("the page draws rooflines whose roofs are their rows' own, and a row's limits") {
  report run = detail::tools::load_report(source_dir() / "tests/core/counted.json");
  const auto add = [&](const char* benchmark, std::vector<coordinate> axes, double flops) {
    result& row = run.results.emplace_back(timed_row(benchmark, std::move(axes), 1e-3));
    row.device = run.results[0].device;
    row.work = {.read_bytes = 1e9, .flops = flops};
    return &row;
  };
  add("uncounted", {}, 2e9);
  add("gemm", {at("N", 1)}, 4e9);  // Under the FP32 roof, but its sweep goes above it.
  add("gemm", {at("N", 2)}, 4e11);
  add("typed", {{"T", "F64"}}, 1e9);
  add("doubles", {}, 5e8)->counters = {{"sm__pipe_fp64_cycles_active.avg.pct", 1.5, "%"}};
  add("unknown", {}, 1e9)->device = "Another GPU";
  run.context.devices.push_back({.index = 1, .name = "Another GPU"});
  run.results[0].timeline = two_streams;
  const json seen = drive_page({report_text(run)}, "limits");
  const std::string h100 = ": " + run.results[0].device;
  CHECK(seen["rooflines"] == json{{"Roofline" + h100, "multiply_add", "uncounted",
                                   "DRAM 3.352 TB/s", "if FP32: 66.91 TFLOP/s"},
                                  {"Roofline, not FP32" + h100, "tensor", "gemm", "typed T=F64",
                                   "doubles", "DRAM 3.352 TB/s"},
                                  {"Roofline: Another GPU", "unknown"}});
  CHECK(seen["points"][1] == "2.000 TFLOP/s at 2 FLOP for a declared byte");
  CHECK(seen["points"][2] == "827.4 TFLOP/s at 929.5 FLOP for a byte of DRAM");
  CHECK(seen["sure"] == json{"FP32 66.91 TFLOP/s"});
  CHECK(seen["streams"] == json{"stream 0", "stream 0, overlapping", "stream 1"});
  CHECK(seen["slices"][2] == "c\n200.0 ns, from 500.0 ns");
  CHECK_THAT(seen["tensor"].dump(),
             ContainsSubstring("compute: the tensor cores are 90% busy") &&
                 ContainsSubstring("grid 2×66, block 384, 168 registers, 208.2 KiB shared, 19% "
                                   "occupancy (registers)") &&
                 ContainsSubstring("SM90%") && ContainsSubstring("dram__bytes.sum141.0 MiB"));
  CHECK(seen["bound"].size() == 1);
}

TEST_CASE("the page shows changes between two files, and names stay text") {
  report base = three_rows();
  for (const auto& name : hostile_names) {
    result& row = base.results.emplace_back(timed_row(name, {{name, name}}, 1e-3));
    row.metrics = {{name, 1, name}};
    row.kernels = {{name, 1, 1e-4}};
    row.timeline = {{name, 0, 0, 1e-4}, {name, 1, 0, 1e-4}};
    row.counters = row.metrics;
    row.explanation = name;
    row.work = {.read_bytes = 1e6, .flops = 1e6};
    row.warnings = {{name, name}};
  }
  base.context.command_line = hostile_names;
  report next = base;
  next.results[1] = timed_row("copy", base.results[1].axes, 2.04e-3);
  next.results[2] = three_rows(1.1).results[2];
  base.results[2].kernels = {{.name = hostile_names[3], .registers = 32}};
  next.results[2].kernels = {{.name = hostile_names[3], .registers = 96}};
  const json seen = drive_page({report_text(base), report_text(next)}, "twoFiles");
  CHECK(seen["facts"] == json{hostile_names[3] + ": registers 32 → 96"});
  CHECK(seen["firstChange"] ==
        json{"copy N=2^22", "4.000 ms", "4.400 ms", "+10.0%", "[+8.9%, +11.1%]", "", "slower"});
  CHECK_THAT(seen["changes"].get<std::string>(),
             ContainsSubstring("undecided [1]") && ContainsSubstring("--processes 10") &&
                 ContainsSubstring("between processes was assumed"));
  for (std::size_t i = 0; i < hostile_names.size(); ++i)
    CHECK(seen["names"][3 + i] == hostile_names[i]);
  CHECK(seen["title"] == "bench: gpubench report");
  CHECK(seen["injected"] == 0);
}

TEST_CASE("the page of a tuning draws every trial, and names stay text") {
  namespace tuning = detail::tools::tuning;
  const std::string& hostile = hostile_names[0];
  const std::vector<tuning::trial> trials{
      {"a_1", {at("A", 1), {"T", "cub::LOAD_CA"}}, tuning::trial_status::ok, "", 0.9, 0.8},
      {"a_2", {at("A", 2), {"T", "cub::LOAD_CA"}}, tuning::trial_status::compile_failed, hostile},
      {"a_3", {at("A", 3), {"T", "cub::LOAD_CG"}}, tuning::trial_status::ok, "", 1.25, 1.1}};
  const tuning::winner won{.key = {.benchmark = hostile, .architecture = "sm_90"},
                           .outcome = tuning::outcome_kind::improved,
                           .variant = "a_3",
                           .rows = {{"", {at("N", 1 << 20)}, 0.6, 1.25}},
                           .ranges = {{"A", "a", 1, 3}, {"FIXED", "fixed", 4, 4}, {"T", "t", 0, 1}},
                           .finalists = {trials[2]},
                           .trials = trials};
  const tuning::winner untried{.key = {.benchmark = "other", .architecture = "host"}};
  const json seen = drive_page({tuning::results_text({"k.cu", "", {won, untried}})}, "tuning");
  CHECK(seen["headings"] == json{"Tuning of k.cu", hostile + " (sm_90)",
                                 "Speed-up by trial, and the best so far", "By a", "By t",
                                 "other (host)"});
  CHECK(seen["names"] == json{"CA", "CG"});
  CHECK(seen["marks"] == json{"a_1: 0.9000×", "a_2: " + hostile, "a_3: 1.250×"});
  CHECK(seen["cells"] == json{"a_3", "1.250×", "1.100×", " N=2^20", "0.60", "1.250×", "a_2",
                              "compile_failed", hostile});
  CHECK(seen["injected"] == 0);
}
