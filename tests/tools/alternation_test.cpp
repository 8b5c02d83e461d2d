// How `gpubench ab` takes its two programs in turns.
#include <deque>
#include <string>

#include <catch2/catch_test_macros.hpp>

#include "ab/alternation.hpp"
#include "report/sample_report.hpp"

using namespace gpubench;
using namespace gpubench::testing;
using namespace gpubench::detail::tools;

TEST_CASE("ab balances the order, and reports a row that failed in any round") {
  std::string order;
  const auto measure = [&](side which) {
    order += which == side::base ? 'A' : 'B';
    return report_of({order.size() == 3 ? untimed_row("a", {}, result_status::failed, "once")
                                        : timed_row("a", {}, 1e-3)});
  };
  std::deque<report> runs;
  const change_list changes = alternate(measure, {}, 20, runs);
  CHECK(order == "ABBAAB");
  REQUIRE(changes.rows.size() == 1);
  CHECK(changes.rows[0].kind == outcome::failed);
  CHECK(changes.rows[0].after->reason == "once");
}
