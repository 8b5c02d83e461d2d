// What the host and the GPU tests of the compression example share.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "examples/running.hpp"

/// Runs the example briefly, and returns its rows.
inline std::vector<gpubench::result> compression_rows(std::vector<std::string> flags) {
  outcome ran = run_example("compression", std::move(flags), 3);
  CHECK_THAT(ran.err, !ContainsSubstring("no benchmark read"));
  return std::move(ran.results);
}

inline double metric_of(const gpubench::result& row, const std::string& name) {
  const gpubench::metric* const found = row.find_metric(name);
  REQUIRE(found != nullptr);
  return found->value;
}

/// Each fault must end its case for the right reason and leave no time, not even for compressing.
inline void check_broken_codecs(const std::string& benchmark) {
  const std::map<std::string, std::string> reasons{
      {"none", ""},
      {"byte", "changed byte 100002 of 100003"},
      {"late", "changed byte 100002 of 100003"},
      {"unwritten", "changed byte"},
      {"size", "decompressed size is 100002 bytes, not 100003"},
      {"zero", "compressed size is 0 bytes"},
      {"short", "changed byte"},
      {"long", "outside 1 to"},
      {"greedy", "needed"}};
  for (const auto& [fault, reason] : reasons) {
    INFO(fault);
    const bool sound = fault == "none";
    const auto rows =
        rows_with_fault("broken_codecs", benchmark, fault, sound || fault == "greedy" ? 0 : 1);
    REQUIRE(rows.size() == (sound ? 2 : 1));
    CHECK(rows[0].samples.empty() == !sound);
    CHECK_THAT(rows[0].reason, ContainsSubstring(reason));
  }
}

/// Each file is one case that bears its name, and the smallest files get a result or a reason.
inline void check_small_files(const std::vector<std::string>& selection) {
  const scratch_folder folder;
  const std::vector<std::string> files{folder.write("empty", ""), folder.write("one, [byte]", "x"),
                                       folder.write("runs", std::string(5'000'000, 'a'))};
  std::vector<std::string> flags = selection;
  for (const auto& file : files) flags.insert(flags.end(), {"--param", "input=" + file});
  const auto rows = compression_rows(flags);
  REQUIRE(rows.size() == 5);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    CHECK(*rows[i].find_axis("Input") == gpubench::axis_value(files[(i + 1) / 2]));
    CHECK(rows[i].verified == (i > 0));
  }
  CHECK(rows[0].status == gpubench::result_status::skipped);
  CHECK_THAT(rows[0].reason, ContainsSubstring("the input is empty"));
  CHECK(metric_of(rows[1], "compressed") == 3 * 8 + 2);
  CHECK(metric_of(rows[3], "uncompressed") == 5'000'000);
  CHECK(metric_of(rows[3], "compressed") == (77 + 2) * 8 + 19'532 * 2);  // Chunks, then runs.
}
