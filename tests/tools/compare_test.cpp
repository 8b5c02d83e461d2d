// `gpubench compare` as a command: its exit status, and what it writes.
#include <cmath>

#include <catch2/matchers/catch_matchers_string.hpp>
#include <nlohmann/json.hpp>

#include "support/paths.hpp"
#include "tools/run_tool.hpp"

using namespace gpubench;
using namespace gpubench::testing;
using Catch::Matchers::ContainsSubstring;
using nlohmann::json;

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
  base.results[2].kernels = {
      {"scan<8>", 2}, {.name = "[memcpy]", .calls = 1, .direction = copy.direction}, {"extra", 1}};
  CHECK(facts(2).empty());
  base.results[2].kernels.pop_back();
  CHECK(facts(2).size() == 1);
  base.results[2].method = {.records_miss_work = true};
  next.results[2].method.emplace();
  base.results[2].timer = next.results[2].timer = timer_kind::event;
  REQUIRE(json::parse(compared("--json"))["changes"][2]["verdict"] == "slower");
  CHECK(facts(2).empty());
}

TEST_CASE("compare exits 4 on a regression and 0 on an improvement") {
  const scratch_folder folder;
  const auto base = save(folder, "base.json", three_rows());
  const auto slow = save(folder, "slow.json", three_rows(1.1));
  const finished_process done = run_tool({"compare", base, slow});
  CHECK(done.status == exit_status::gate_tripped);
  CHECK_THAT(done.out,
             ContainsSubstring("2^22  4.000 ms  4.400 ms  +10.0%  [+8.9%, +11.1%]  slower") &&
                 ContainsSubstring("1 slower, 2 same"));
  CHECK(run_tool({"compare", slow, base}).status == 0);
  CHECK(run_tool({"compare", base, base}).status == 0);
  CHECK(run_tool({"compare", base, slow, "--threshold", "15"}).status == 0);
  CHECK(run_program(gpubench_command(), {"compare", base, slow}).status == 4);
}

TEST_CASE("the flag --fail-on chooses what counts as a regression") {
  const scratch_folder folder;
  const auto base = save(folder, "base.json", three_rows());
  const auto status = [&](const report& next, const char* fail_on) {
    return run_tool({"compare", "--fail-on", fail_on, base, save(folder, "new.json", next)}).status;
  };
  report next = three_rows(1.015);
  CHECK(status(next, "slower,missing") == 0);
  CHECK(status(next, "undecided") == 4);
  next.results[2].status = result_status::skipped;
  CHECK(status(next, "slower") == 0);
  CHECK(status(next, "slower,missing") == 4);
  next.results[2].status = result_status::failed;
  CHECK(status(next, "slower") == 4);
  CHECK(status(next, "none") == 0);
  next.results.pop_back();
  CHECK(status(next, "slower") == 0);
  CHECK(status(next, "missing") == 4);
  CHECK(status(report_of({timed_row("other", {}, 1)}), "slower") == exit_status::bad_usage);
}

TEST_CASE("a run that ended before some rows does not pass the gate") {
  const scratch_folder folder;
  const auto whole = save(folder, "whole.json", three_rows());
  report run = three_rows();
  run.context.complete = false;
  CHECK(run_tool({"compare", whole, save(folder, "cut.json", run)}).status == 0);
  run.results.pop_back();
  const auto cut = save(folder, "cut.json", run);
  for (const auto& done : {run_tool({"compare", whole, cut}), run_tool({"compare", cut, whole})}) {
    CHECK(done.status == exit_status::bad_usage);
    CHECK_THAT(done.err, ContainsSubstring("incomplete") && ContainsSubstring("--resume"));
    CHECK_THAT(done.out, ContainsSubstring("2 same"));
  }
  CHECK(run_tool({"compare", whole, cut, "--fail-on", "none"}).status == 0);
}

TEST_CASE("the pull-request comment leads with what changed, as text, and fits") {
  const scratch_folder folder;
  report base = three_rows();
  report next = three_rows(1.1);
  for (int i = 0; i < 600; ++i) {
    base.results.push_back(timed_row("<b>|" + std::string(400, '&'), {at("N", i)}, 1e-3));
    if (i % 2 == 0) next.results.push_back(base.results.back());
  }
  const finished_process done =
      run_tool({"compare", save(folder, "a.json", base), save(folder, "b.json", next), "--md", "-",
                "--json", folder / "changes.json"});
  CHECK(done.out.starts_with("### gpubench gate tripped: 1 slower, 300 missing"));
  CHECK(done.out.find("| copy N=2^22 | 4.000 ms | 4.400 ms | +10.0% |") <
        done.out.find("&lt;b&gt;\\|"));
  CHECK_THAT(done.out, ContainsSubstring("<details>") && ContainsSubstring("more rows") &&
                           !ContainsSubstring("<b>"));
  CHECK(done.out.size() < 65'536);
}

TEST_CASE("undecided rows are never called unchanged, and say what would decide them") {
  const scratch_folder folder;
  report base = three_rows();
  base.results[0].process_medians = {1e-3, 1.001e-3, 0.999e-3, 1e-3};
  const std::vector<std::string> files{save(folder, "a.json", base),
                                       save(folder, "b.json", three_rows(1.02))};
  for (const std::string output : {"--md", "--json"}) {
    const finished_process done = run_tool({"compare", files[0], files[1], output, folder / "out"});
    CHECK_THAT(done.out, ContainsSubstring("undecided: measure both builds with --processes 10"));
    CHECK_THAT(folder.read("out"), ContainsSubstring("--processes 10"));
  }
  CHECK_THAT(run_tool({"compare", files[0], files[1], "--md", "-"}).out,
             ContainsSubstring("1 row undecided") && ContainsSubstring("2 rows the same") &&
                 ContainsSubstring("measured for 1 row and assumed for 2 rows"));
}

TEST_CASE("compare's table stays whole when it goes to a file") {
  const scratch_folder folder;
  const std::string label(150, 'x');
  const auto wide =
      save(folder, "wide.json",
           report_of({timed_row("a", {{"Label", label}}, 1), timed_row("a", {{"Label", "y"}}, 1)}));
  CHECK_THAT(run_program(gpubench_command(), {"compare", wide, wide}).out,
             ContainsSubstring(label + "  1.000 s"));
}

TEST_CASE("compare shows a warning that only the base has") {
  const scratch_folder folder;
  report base = three_rows();
  base.results[0].warnings = {{"debug-build", "rebuild"}};
  const finished_process done =
      run_tool({"compare", save(folder, "a.json", base), save(folder, "b.json", three_rows())});
  CHECK_THAT(done.out, ContainsSubstring("in the base, debug-build: rebuild"));
}

TEST_CASE("compare names the counters that changed in a slower row") {
  const scratch_folder folder;
  report base = three_rows();
  report next = three_rows(1.25);
  const std::string dram = "dram__throughput.avg.pct_of_peak_sustained_elapsed";
  base.results[2].counters = {{dram, 90, "%"}, {"near", 100, ""}, {"gone", 1, ""}, {"ways", 0, ""}};
  next.results[2].counters = {{"ways", 4, ""}, {dram, 61, "%"}, {"near", 105, ""}};
  const std::string out =
      run_tool({"compare", save(folder, "a.json", base), save(folder, "b.json", next)}).out;
  CHECK(line_with(out, "changed: ") == "changed: DRAM throughput 90.0% → 61.0%, ways 0 → 4");
}
