#include <algorithm>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include "kernels.hpp"
#include "multimap_retrieve/reference.hpp"

TEST_CASE("The reference retrieve gives every match, and a sentinel for a miss") {
  const std::unordered_multimap<int, int> map{{1, 10}, {1, 11}, {2, 20}, {4, 40}};
  std::vector<multimap::pair<int>> out(4);
  REQUIRE(multimap::retrieve_serially(map, {3, 1, 2}, out.data()) == 4);
  std::vector<std::pair<int, int>> found;
  found.reserve(out.size());
  for (const auto& item : out) found.emplace_back(item.key, item.value);
  std::ranges::sort(found);
  CHECK(found == std::vector<std::pair<int, int>>{{1, 10}, {1, 11}, {2, 20}, {3, -1}});
}

TEST_CASE("multimap_retrieve verifies on the host, and declares the pairs that it writes") {
  const auto rows = rows_of("multimap_retrieve", {"-d", "host", "-a", "NumInputs=1003", "-a",
                                                  "Multiplicity=8", "-a", "MatchRate=[0,0.25,1]"});
  check_verified(rows, 3);
  CHECK(rows.at(0).work.items == 1000);
  CHECK(rows.at(0).work.written_bytes == 1000 * 8);
  CHECK(rows.at(1).work.written_bytes == (250 * 8 + 750) * 8);
  CHECK(rows.at(2).work.written_bytes == 1000 * 8 * 8);
}

TEST_CASE("A broken multimap fails on the host") { check_broken_kernels_fail("multimap_on_host"); }

TEST_CASE("A multiplicity that no input can have fails") {
  const auto rows = rows_of("multimap_retrieve", {"-d", "host", "-a", "Multiplicity=[0,1e6]"}, 1);
  REQUIRE(rows.size() == 4);
  for (const auto& row : rows) check_failed(row, "Multiplicity must be from 1 to NumInputs");
}

TEST_CASE("The host skips the multimap's sections that are sized for a GPU") {
  for (const std::string section : {"full", "high_multiplicity"}) {
    const auto rows = rows_of("multimap_retrieve", {"--config", "multimap_retrieve.toml",
                                                    "--section", section, "-d", "host"});
    CHECK(rows.size() == (section == "full" ? 18 : 4));
    for (const auto& row : rows) CHECK_THAT(row.reason, ContainsSubstring("too slow on the host"));
  }
}
