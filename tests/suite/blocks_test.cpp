// Axes by name, predicates, closures, options for one call, and the bench.
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <gpubench/bench.hpp>
#include <gpubench/gpubench.hpp>
#include <gpubench/report/console.hpp>
#include <gpubench/report/json.hpp>
#include <gpubench/report/markdown.hpp>
#include <gpubench/suite/detail/selection.hpp>

namespace gb = gpubench;
using Catch::Matchers::ContainsSubstring;
using strings = std::vector<std::string>;

namespace {

#define DECLARE(...) GPUBENCH_DETAIL_BUILDER(gb::detail::device_code{}, __VA_ARGS__)

/// Each case's reason, which the benchmarks here use to say what they were given.
strings reasons(const gb::detail::benchmark& source, const strings& axes = {}) {
  gb::detail::selection chosen;
  for (const std::string& spec : axes) chosen.axes.push_back(gb::detail::parse_axis_choice(spec));
  const gb::report written{.context = {.plan = make_plan({source}, chosen)}};
  const gb::detail::case_plan plan = gb::from_json(gb::to_json(written)).context.plan;
  strings found;
  for (std::size_t i = 0; i < plan.size(); ++i) {
    gb::detail::host_engine engine;
    gb::detail::case_record record;
    run_case(source, plan.at(i).axes, engine, {}, record);
    found.push_back(record.rows.at(0).reason);
  }
  return found;
}

void by_name(gb::state& s) {
  s.skip(std::to_string(s.axis<int>("M")) + "x" + std::to_string(s.axis<unsigned>("N")));
}

template <class T>
void typed_by_name(gb::state& s, gb::type<T>) {
  s.skip(std::to_string(sizeof(T)) + s.axis<std::string>("T") + s.axis<std::string>("N"));
}

template <class T>
void positional(gb::state& s, gb::type<T>, int n) {
  s.skip(std::to_string(sizeof(T)) + ":" + std::to_string(n));
}

}  // namespace

TEST_CASE("a benchmark that takes no run-time arguments reads its axes by name") {
  const auto plain = take_in(DECLARE(by_name, gb::values("N", 1, 2), gb::values("M", 7)).written);
  CHECK(reasons(plain) == strings{"7x1", "7x2"});
  CHECK(reasons(plain, {"N=-1"}) ==
        strings{"the axis N=-1 does not fit the type that it is read as"});
  CHECK(reasons(take_in(
            DECLARE(typed_by_name, gb::values("N", 5), gb::types<int, double>("T")).written)) ==
        strings{"4I325", "8F645"});

  const std::vector<gb::coordinate> point{{"Rate", 0.5}, {"Size", std::int64_t{1} << 40}};
  const gb::axis_values at(point);
  CHECK((at.axis<float>("Rate") == 0.5F && at.axis<double>("Size") == 0x1p40));
  CHECK_THROWS_WITH(at.axis<int>("Rate"), "the axis Rate=0.5 does not hold integers");
  CHECK_THROWS_WITH(at.axis<int>("Size"), ContainsSubstring("does not fit"));
  CHECK_THROWS_WITH(at.axis<int>("Szie"), ContainsSubstring("Szie") && ContainsSubstring("Size"));
}

TEST_CASE("predicates leave cases out of the plan, also of those that flags add") {
  const auto source = take_in(
      DECLARE(positional, gb::types<char, int>("T"), gb::range("N", 1, 5))
          .where([]<class T>(gb::type<T>, auto n) { return n >= static_cast<int>(sizeof(T)); })
          .where([odd = 1](const gb::axis_values& at) { return at.axis<int>("N") % 2 == odd; })
          .written);
  CHECK(reasons(source) == strings{"1:1", "1:3", "1:5", "4:5"});
  CHECK(reasons(source, {"T=I32", "N=[3,8,9]"}) == strings{"4:9"});
  CHECK(reasons(source, {"N=2"}).empty());
  const auto narrow = [](int n) { return n > 0; };
  CHECK_THROWS_WITH(reasons(take_in(DECLARE(by_name, gb::pow2("N", {32})).where(narrow).written)),
                    ContainsSubstring("does not fit"));
  const auto misspelt = [](const gb::axis_values& at) { return at.axis<int>("K") > 0; };
  CHECK_THROWS_WITH(reasons(take_in(DECLARE(by_name, gb::values("N", 1)).where(misspelt).written)),
                    ContainsSubstring("the predicate of 'by_name'") && ContainsSubstring("'K'"));
}

TEST_CASE("a closure is registered at run time, with axes that are data") {
  const strings files{"a.bin", "b.bin"};
  const std::string axis_name = "File";
  gb::add_benchmark("closure",
                    [prefix = std::string("read ")](gb::state& s) {
                      s.skip(prefix + s.axis<std::string>("File") + s.axis<std::string>("N"));
                    })
      .axis(gb::labels(axis_name, files))
      .axis(gb::values("N", std::vector{1, 2}))
      .where([](const gb::axis_values& at) { return at.axis<int>("N") != 1; });
  const gb::detail::benchmark added = gb::detail::registry().back();
  CHECK((added.name == "closure" && added.host()));
  CHECK(reasons(added) == strings{"read a.bin2", "read b.bin2"});
  CHECK(reasons(added, {"File=b.bin", "N=9"}) == strings{"read b.bin9"});
  CHECK_THROWS_WITH(reasons(added, {"File=c.bin"}), ContainsSubstring("c.bin"));
}

TEST_CASE("many skips for one reason print as one line") {
  gb::report run;
  for (std::int64_t n = 0; n < 1001; ++n) {
    gb::result& row = run.results.emplace_back();
    row.benchmark = "sweep";
    row.axes = {{"N", n}};
    row.status = gb::result_status::skipped;
    row.reason = n == 1000 ? "rare" : "too *small*";
  }
  for (const std::size_t rows : {1001U, 1000U}) {
    run.results.resize(rows);
    const std::string console = gb::to_console(run.results);
    CHECK_THAT(console, ContainsSubstring("1000 skipped, from sweep N=0 on: too *small*"));
    CHECK((console.find("rare") != std::string::npos) == (rows == 1001));
    CHECK(console.size() < 300);
    CHECK_THAT(gb::to_markdown(run),
               ContainsSubstring("1000 skipped") && ContainsSubstring("\\*small"));
  }
}

TEST_CASE("a bench reports its rows, each with its own options, and throws what fails") {
  gb::bench b("sums", {.stop = gb::fixed{4}});
  const auto work = [] { return std::make_unique<int>(); };
  b.measure_host("inherited", work, {}).items(10);
  b.measure_host("own", work, {.stop = gb::fixed{7}});
  b.measure_host("batched", work, {.verify = [] { return true; }}, {.batch = 3});
  const auto wrong = [] { throw std::out_of_range("mine"); };
  CHECK_THROWS_AS(b.compare({{"right", work}, {"wrong", wrong}}), std::out_of_range);
  b.compare({{"right", work}, {"again", work}}, {.stop = gb::fixed{9}});

  const gb::report all = gb::from_json(gb::to_json(b.report()));
  REQUIRE(all.results.size() == 5);
  CHECK((all.results[0].benchmark == "sums" && all.results[0].device == "host"));
  CHECK((all.results[0].time.count == 4 && all.results[1].time.count == 7));
  CHECK(all.results[0].metrics.at(0).name == "items_per_second");
  CHECK((all.results[2].time.count == 4 && all.results[2].batch == 3 && all.results[2].verified));
  CHECK((all.results[4].versus && all.results[4].time.count == 9));
  CHECK(all.context.devices.empty());

  CHECK_THROWS_WITH(b.measure_host("own", work), ContainsSubstring("two rows"));
  b.clear();
  b.measure_host("own", work);
  CHECK(b.report().results.size() == 1);
}
