// What `gpubench compare` writes of each row.
#include <cmath>

#include <nlohmann/json.hpp>

#include "tools/run_tool.hpp"

using namespace gpubench;
using namespace gpubench::testing;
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
  base.results[2].kernels = {{"scan<8>", 2}, {"[memcpy]", 3}, {"extra", 1}};
  CHECK(facts(2).empty());  // As from 0.1.0.
  base.results[2].kernels.pop_back();
  CHECK(facts(2).size() == 1);
  base.results[2].warnings = {{"records-miss-work", ""}};
  CHECK(facts(2).empty());
}
