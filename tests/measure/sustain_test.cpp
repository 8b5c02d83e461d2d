// Times under a sustained load, on the scripted device.
#include <cmath>
#include <cstddef>
#include <numbers>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "measure/bench.hpp"

namespace gb = gpubench;
using Catch::Approx;

namespace {

/// After 0.1 s of load a power cap holds its clock down, and the clock swings by 5% either way.
struct capped_bench : bench {
  static constexpr double settled_seconds = 1.5e-3;
  double period_seconds = 1.05;
  double growth = 0;  ///< Of the body's own time, in each second.
  double loaded_from = 0;
  double hot_until = 0;

  capped_bench() {
    device.sm_clock_hz = [this](double now) { return 1.7e9 / slowdown(now); };
    script().seconds = [this](std::size_t) {
      const double now = device.now();
      if (now > hot_until) loaded_from = now;
      hot_until = now + 0.3;
      return settled_seconds * slowdown(now) * (1 + growth * now);
    };
  }

  [[nodiscard]] double slowdown(double now) const {
    if (now < loaded_from + 0.1 || now > hot_until) return 0.85;
    return 1 + 0.05 * std::sin(2 * std::numbers::pi * now / period_seconds);
  }
};

struct hasty : gb::precise {
  static constexpr double default_budget_seconds = 0.25;
};

}  // namespace

TEST_CASE_METHOD(bench,
                 "sustain samples after the heating, and the next body waits for the clock") {
  const auto hot = [](double now) { return now > 0.1 && now < 3.4; };
  device.sm_clock_hz = [&](double now) { return hot(now) ? 1.5e9 : 2e9; };
  script().seconds = [&](std::size_t) { return hot(device.now()) ? 1.5e-3 : 1.3e-3; };
  CHECK(run().time.median == Approx(1.3e-3));
  how.sustain_seconds = 2;
  const gb::measurement sustained = run();
  CHECK(sustained.time.median == Approx(1.5e-3));
  CHECK(sustained.load_seconds > 2);
  how.sustain_seconds = 0;
  CHECK(run().time.median == Approx(1.3e-3));
}

TEST_CASE_METHOD(capped_bench, "a sustained time is that of the clock's whole swing") {
  how.sustain_seconds = GENERATE(0.5, 1.0, 1.25, 1.5, 1.75, 2.0);
  how.timer = GENERATE(gb::timer_kind::automatic, gb::timer_kind::trace, gb::timer_kind::graph);
  SECTION("by default") {}
  SECTION("as one of several processes") { work.default_stop = hasty{}; }
  SECTION("with time to spare") { how.budget_seconds = 60; }
  const gb::measurement m = run();
  CHECK(m.time.median == Approx(settled_seconds).epsilon(0.012));
  CHECK(m.warnings.empty());
  CHECK(device.now() < how.sustain_seconds + 1.2);
}

TEST_CASE_METHOD(capped_bench, "samples that span only part of the swing are warned of") {
  how.sustain_seconds = GENERATE(1.0, 1.25, 1.5, 1.75);
  SECTION("by a chosen policy") {
    how.stop = gb::fixed{10};
    const gb::measurement m = run();
    CHECK(m.time.count == 10);
    CHECK(m.has_warning("drift"));
  }
  SECTION("by the budget") {
    how.budget_seconds = 0.1;
    CHECK(run().has_warning("drift"));
  }
  SECTION("but not once the advice is followed") {
    how.stop = gb::fixed{GENERATE(700U, 1000U, 3000U)};
    CHECK(run().warnings.empty());
  }
}

TEST_CASE_METHOD(capped_bench, "the swing does not excuse a lasting drift") {
  how = {.stop = gb::timed{10}, .sustain_seconds = 1};
  growth = 0.005;
  CHECK(run().has_warning("drift"));
}

TEST_CASE_METHOD(capped_bench, "the swing does not tell a body from itself") {
  how.sustain_seconds = GENERATE(1.0, 1.25, 1.5, 1.75);
  period_seconds = GENERATE(0.9, 1.0, 1.1);
  device.scripts.push_back(script());
  const gb::verdict_kind verdict = run_all()[1].versus.value().verdict;
  CHECK((verdict != gb::verdict_kind::faster && verdict != gb::verdict_kind::slower));
}

TEST_CASE_METHOD(bench, "a load that leaves the clock alone takes no more samples") {
  script().seconds = constant_time(1e-3);
  how.sustain_seconds = 1;
  const gb::measurement m = run();
  CHECK(m.time.count == 10);
  CHECK(m.warnings.empty());
}
