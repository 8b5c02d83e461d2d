#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>

#include <gpubench/stats/detail/critical_values.hpp>

using Catch::Matchers::WithinRel;
using gpubench::detail::critical_values;

TEST_CASE("critical values match the tables") {
  critical_values usual(0.05);
  CHECK_THAT(usual.normal(), WithinRel(1.959964, 1e-6));
  CHECK_THAT(usual.student(2), WithinRel(4.302653, 1e-6));
  CHECK_THAT(usual.student(10), WithinRel(2.228139, 1e-6));
  CHECK_THAT(critical_values(0.001).student(4), WithinRel(8.610302, 1e-6));
  CHECK_THAT(usual.student(1), WithinRel(12.706205, 1e-6));
  CHECK_THAT(usual.student(3), WithinRel(3.182446, 1e-6));
  CHECK_THAT(usual.student(2.5), WithinRel(3.574655, 1e-6));
  CHECK_THAT(usual.student(2000), WithinRel(1.961151, 1e-6));
  CHECK_THAT(critical_values(1e-10).student(2), WithinRel(1e5, 1e-6));
}
