#include <vector>

#include <catch2/catch_test_macros.hpp>

#include "reduce_by_key/reference.hpp"
#include "runs.hpp"

TEST_CASE("The reference sums each run, also of a key that comes back") {
  const std::vector keys{7, 7, 2, 7, 7, 7};
  const std::vector values{1.0, 2.0, 4.0, 8.0, 16.0, 32.0};
  std::vector<int> run_keys(3);
  std::vector<double> run_sums(3);
  int runs = -1;
  rbk::problem<int, double, int> p{keys.data(),     values.data(),   6,
                                   run_keys.data(), run_sums.data(), &runs};
  rbk::reduce_serially(p);
  CHECK(runs == 3);
  CHECK(run_keys == std::vector{7, 2, 7});
  CHECK(run_sums == std::vector{3.0, 4.0, 56.0});
  p.size = 0;
  rbk::reduce_serially(p);
  CHECK(runs == 0);
}

TEST_CASE("reduce_by_key runs on the host, and declares what it reads and writes") {
  CHECK(verified_rows("reduce_by_key", {"-d", "host"}).size() == 6);
  const auto rows =
      verified_rows("reduce_by_key", {"-d", "host", "--config", "reduce_by_key.toml", "--section",
                                      "full", "-a", "Elements=1000", "-a", "MaxSegSize=1"});
  REQUIRE(rows.size() == 1);
  CHECK(rows[0].work.items == 1000);
  CHECK(rows[0].work.read_bytes == 8000);
  CHECK(rows[0].work.written_bytes == 8004);
}

TEST_CASE("A broken reduction fails on the host") { check_faults_are_caught("reduce_on_host"); }
