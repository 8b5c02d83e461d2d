// Bodies whose plain reading would be wrong, and honest ones beside them, on the scripted device.
#include <cstddef>
#include <vector>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <gpubench/measure/detail/calibration.hpp>

#include "measure/bench.hpp"

namespace gb = gpubench;
using Catch::Approx;
using Catch::Matchers::ContainsSubstring;
using gb::timer_kind;

namespace {

auto every(std::size_t period, double then, double otherwise) {
  return [=](std::size_t call) { return call % period == period - 1 ? then : otherwise; };
}

}  // namespace

TEST_CASE_METHOD(bench, "cold leaves L2 as dirty as each contender keeps it") {
  const double footprint = GENERATE(0.3, 1.0);
  for (const double writes : {0.0, 0.13, 0.5, 0.9}) {
    device.scripts.push_back({.writes = writes, .footprint = footprint, .dirty_seconds = 4e-6});
  }
  const std::vector<gb::measurement> all = run_all();
  for (std::size_t i = 0; i < all.size(); ++i) {
    const double writes = device.scripts[i].writes;
    CHECK(all[i].dirty_share.value() == Approx(writes).margin(writes > 0 ? 0.04 : 0));
    CHECK(all[i].time.median == Approx(10e-6 + writes * 4e-6).epsilon(0.015));
  }
}

TEST_CASE_METHOD(bench, "pauses that hit every sample of a share do not move the dirty share") {
  const double writes = GENERATE(0.2, 0.45, 0.6, 0.72);
  const double hit = GENERATE(range(1, 16)) / 16.0;
  const bool with_body = GENERATE(false, true);
  CAPTURE(writes, hit, with_body);
  script() = {.writes = writes, .footprint = 1, .dirty_seconds = 4e-6};
  const double undisturbed = run().dirty_share.value();
  device.pause_seconds = [=, left = 8](const gb::detail::turn& next) mutable {  // Two rounds.
    const bool hits = next.dirty_share == hit && (next.body != gb::detail::no_body) == with_body;
    return hits && left-- > 0 ? 1.2e-6 : 0;
  };
  CHECK(run().dirty_share.value() == Approx(undisturbed).margin(0.01));
}

TEST_CASE_METHOD(bench, "pauses that hit every clean eviction do not hide a body's few writes") {
  const double writes = GENERATE(0.05, 0.1, 0.2);
  script() = {.writes = writes, .footprint = 0.3, .dirty_seconds = 4e-6};
  device.pause_seconds = [left = 4](const gb::detail::turn& next) mutable {
    return next.body == gb::detail::no_body && left-- > 0 ? 1.2e-6 : 0;
  };
  CHECK(run().dirty_share.value() == Approx(writes).margin(0.02));
}

TEST_CASE_METHOD(bench, "a slow body's dirty share costs it one run, and clean has none") {
  script() = {.seconds = constant_time(1e-3), .writes = 0.6, .footprint = 1, .dirty_seconds = 8e-6};
  SECTION("cold") {
    CHECK(run().dirty_share.value() == Approx(0.6).margin(0.02));
    std::ptrdiff_t runs = 0;
    for (const auto& round : device.rounds) {
      if (round.purpose != gb::detail::phase::weigh) continue;
      runs += std::ranges::count(round.turns, 0U, &gb::detail::turn::body);
    }
    CHECK(runs == 1);
  }
  SECTION("clean") {
    how.cache = gb::cache_mode::clean;
    const gb::measurement m = run();
    CHECK(m.time.median == Approx(1e-3));
    CHECK_FALSE(m.dirty_share);
  }
}

TEST_CASE("calibration finds the events' overhead and the tick without records") {
  scripted_device device;
  device.kind = {};
  device.no_trace = "absent";
  device.scripts[0].seconds = constant_time(2.048e-6);
  device.tick_seconds = GENERATE(32e-9, 1024e-9);
  const gb::contender reference{.body = [](gb::stream_t) {}};
  const gb::detail::device_traits found = calibrated(device, {.bodies = {&reference, 1}});
  CHECK(found.event_overhead_seconds == Approx(3e-6));
  CHECK(found.tick_seconds == device.tick_seconds);
}

TEST_CASE_METHOD(bench, "a clock that cannot show 2.9% does not call it the same") {
  device.tick_seconds = 1024e-9;
  device.scripts = {{.seconds = constant_time(33.3e-6)}, {.seconds = constant_time(34.27e-6)}};
  CHECK(run_all()[1].versus.value().verdict == gb::verdict_kind::undecided);
}

TEST_CASE_METHOD(bench, "between_rounds can end a long measurement") {
  how.stop = gb::timed{60};
  script().seconds = constant_time(1e-3);
  const double start = device.now();
  work.around.between_rounds = [&] {
    if (device.now() - start > 1) throw gb::error("enough");
  };
  CHECK_THROWS_WITH(run(), "enough");
  CHECK(device.now() - start < 1.1);
}

TEST_CASE_METHOD(bench, "work on every k-th call is warned of") {
  const std::size_t period = GENERATE(8U, 33U, 50U, 64U);
  how.timer = GENERATE(timer_kind::automatic, timer_kind::event, timer_kind::host);
  SECTION("on the GPU") { script().seconds = every(period, 810e-6, 10e-6); }
  SECTION("with few samples") {
    script().seconds = every(period, 810e-6, 10e-6);
    how.stop = gb::fixed{3};
  }
  SECTION("on the host") {
    how.timer = timer_kind::automatic;
    script().host_seconds = every(period, 500e-6, 0);
  }
  SECTION("on the host, whose time is counted") {
    how.host_time = gb::host_time_mode::counted;
    script().host_seconds = every(period, 2e-3, 0);
  }
  SECTION("on a host that always works") {
    how.timer = timer_kind::automatic;
    script().host_seconds = every(period, 5e-3, 60e-6);
  }
  const gb::measurement m = run();
  CAPTURE(period, m);
  CHECK(m.has_warning("heavy-tail"));
}

TEST_CASE_METHOD(bench, "a median between the paused samples and the others is not chased") {
  script().seconds = every(2, 53.3e-6, 52e-6);
  SECTION("by default") {
    const gb::measurement m = run();
    CHECK(m.warnings.empty());
    CHECK(m.time.count < 1000);
    CHECK(m.time.high - m.time.low == Approx(1.3e-6));
  }
  SECTION("unless a precision was asked for") {
    how.stop = gb::precise{};
    CHECK(run().has_warning("budget"));
  }
  SECTION("or they lie further apart than a pause") {
    script().seconds = every(2, 56e-6, 52e-6);
    CHECK(run().has_warning("two-clusters"));
  }
}

TEST_CASE_METHOD(bench, "a heavy tail gets enough samples for its mean, and one stray is none") {
  const bool on_host = GENERATE(false, true);
  if (on_host) bodies = {{.body = [] {}}};
  SECTION("a tail") {
    script().seconds = every(8, 810e-6, 10e-6);
    const gb::measurement m = run();
    if (!on_host) CHECK(m.time.mean == Approx(110e-6).epsilon(0.05));
    CHECK(m.time.mean - m.time.median == Approx(100e-6).epsilon(0.05));
    CHECK_THAT(to_string(m), ContainsSubstring(gb::format_seconds(m.time.mean)));
  }
  SECTION("a stray") {
    script().seconds = [](std::size_t call) { return call == 10 ? 810e-6 : 10e-6; };
    CHECK(run().warnings.empty());
  }
}

TEST_CASE_METHOD(bench, "work that escapes late is counted under every timer") {
  how.timer = GENERATE(timer_kind::automatic, timer_kind::trace, timer_kind::calibrated,
                       timer_kind::event, timer_kind::graph);
  double expected = 10e-6;
  SECTION("from a later call") { script().escapes_from_call = 12; }
  SECTION("from another thread") {
    script().late_seconds = 500e-6;
    expected = 510e-6;
  }
  const gb::measurement m = run();
  CHECK(m.time.median == Approx(expected));
  CHECK(m.has_warning("escaped-work"));
}

TEST_CASE_METHOD(bench, "a result that is remembered from the first call is warned of") {
  const double first = GENERATE(25e-6, 500e-6);
  script().seconds = [=](std::size_t call) { return call == 0 ? first : 2e-6; };
  CHECK(run().has_warning("cached-result") == (first > 100e-6));
}

TEST_CASE_METHOD(bench, "the runs of a batch that overlap are warned of") {
  how = {.cache = gb::cache_mode::warm, .batch = 20};
  script().overlap = GENERATE(0.0, 0.75);
  CHECK(run().has_warning("overlapping-runs") == (script().overlap > 0));
}

TEST_CASE_METHOD(bench, "copies that stay in L2 are warned of") {
  how.cache = gb::cache_mode::rotate;
  work.copies = 4;
  script().cached_seconds = GENERATE(0.0, 2e-6);
  CHECK(run().has_warning("small-rotation") == (script().cached_seconds > 0));
}

TEST_CASE_METHOD(bench, "verification repeats as asked, on the path that was timed") {
  std::vector<timer_kind> clocks;
  work.around.verify = [&] {
    clocks.push_back(device.rounds.back().timer);
    return true;
  };
  how = {.timer = timer_kind::graph, .cache = gb::cache_mode::warm, .batch = 4, .verify_runs = 3};
  run();
  CHECK(clocks ==
        std::vector{timer_kind::trace, timer_kind::graph, timer_kind::graph, timer_kind::graph});
  CHECK(device.rounds.back().batch == 4);
  CHECK(device.rounds.back().turns[0].pacing == gb::pacing_mode::queued);
}

TEST_CASE_METHOD(bench, "a graph that lacks the body's work fails") {
  how.timer = timer_kind::graph;
  script().seconds = [&](std::size_t) {
    return device.rounds.back().timer == timer_kind::graph ? 10e-6 : 210e-6;
  };
  CHECK_THROWS_WITH(run(), ContainsSubstring("the graph lacks work"));
}

TEST_CASE_METHOD(bench, "one contender's heat does not decide another's time") {
  // After 0.1 s of the hungry one, the clock is low until it has rested for a while.
  double hungry_seconds = 0;
  double hot_until = 0;
  const auto at_clock = [&](double seconds) {
    return device.now() < hot_until ? seconds * 1.25 : seconds;
  };
  device.sm_clock_hz = [&](double) { return 2e9 / at_clock(1); };
  device.scripts = {{.seconds =
                         [&](std::size_t) {
                           hungry_seconds += 1e-3;
                           if (hungry_seconds > 0.1) hot_until = device.now() + 0.2;
                           return at_clock(1e-3);
                         }},
                    {.seconds = [&](std::size_t) { return at_clock(1.1e-3); }}};
  // Measured apart, each is its job's first body.
  std::size_t whose = 0;
  bodies = {{"hungry", [&](gb::stream_t) { whose = 0; }},
            {"frugal", [&](gb::stream_t) { whose = 1; }}};
  const std::vector<body_script> own = device.scripts;
  for (body_script& entry : device.scripts) {
    entry.seconds = [&](std::size_t call) { return own[whose].seconds(call); };
  }
  SECTION("under --sustain") { how.sustain_seconds = 1; }
  SECTION("under a cap that they reach by themselves") { how.stop = gb::fixed{200}; }
  const gb::comparison found = run_all()[1].versus.value();
  CHECK(found.speedup == Approx(1.25 / 1.1));
  CHECK(found.baseline == "hungry");
}

TEST_CASE_METHOD(bench, "contenders that are measured apart still share a clock") {
  how.sustain_seconds = 0.1;
  device.kind.event_overhead_seconds = 3.2e-6;  // So the clocks differ by 0.2 µs.
  script().seconds = constant_time(8e-6);
  const bool first_is_slowed = GENERATE(false, true);
  const bool other_waits = GENERATE(false, true);  // Ungated, yet `auto` chooses its clock.
  how.host_time = gb::host_time_mode::hidden;
  device.kind.event_excess_seconds = 12e-6;
  const auto body = [&](bool slowed) {
    return [this, slowed, other_waits](gb::stream_t) {
      script().tracing_seconds = slowed ? 1e-6 : 0;
      script().synchronises = other_waits && !slowed;
    };
  };
  bodies = {{"a", body(first_is_slowed)}, {"b", body(!first_is_slowed)}};
  const std::vector<gb::measurement> all = run_all();
  for (const gb::measurement& m : all) {
    CHECK(m.timer == timer_kind::calibrated);
    CHECK(m.kernels.size() == 1);
  }
  if (!other_waits) CHECK(all[1].versus.value().verdict == gb::verdict_kind::same);
}

TEST_CASE("counters add up or are weighted by time, and those that cannot be true are left out") {
  const gb::detail::counted_kernels counted{
      .counters = {{"gpu__time_duration.sum"},
                   {"dram__bytes_read.sum", 0, "B"},
                   {"dram__bytes_write.sum", 0, "B"},
                   {"sm__throughput.avg.pct_of_peak_sustained_elapsed", 0, "%"},
                   {"lts__t_sector_hit_rate.pct", 0, "%"}},
      .values = {{30'000, 100, 10, 80, 130}, {10'000, 50, 5, 40, 90}}};
  const std::vector<gb::metric> folded = fold_counters(counted, 38e-6);
  REQUIRE(folded.size() == 3);
  CHECK((folded[0].value == 150 && folded[1].value == 15 && folded[2].value == 70));
  CHECK(fold_counters(counted, 25e-6) == std::vector{folded[0]});
}

TEST_CASE_METHOD(bench, "a row that cannot be counted keeps its time, and says why") {
  how.counters = "memory";
  device.no_trace = "another profiler holds it";
  const gb::measurement m = run();
  CHECK(m.time.median == Approx(10e-6));
  CHECK_THAT(to_string(m), ContainsSubstring("no-counters: they need CUPTI, but another profiler"));
}

TEST_CASE_METHOD(bench, "energy is the load's, for one run, where the load is the body alone") {
  how = {.cache = gb::cache_mode::warm, .sustain_seconds = 1};
  script().seconds = constant_time(2e-3);
  SECTION("a long kernel") { CHECK(run().joules.value() == Approx(400 * 2e-3).epsilon(0.01)); }
  SECTION("one that is mostly gaps") {
    script().seconds = constant_time(10e-6);
    CHECK_FALSE(run().joules);
  }
  SECTION("a short load") {
    how.sustain_seconds = 0.5;
    CHECK_FALSE(run().joules);
  }
}

TEST_CASE("rare calls that hold the gate, or outlast the budget, are warned of in any phase") {
  const auto [usual, period, more, on_host] =
      GENERATE(table<double, std::size_t, double, double>({{10e-6, 8, 800e-6, 8e-3},
                                                           {100e-6, 16, 0, 10e-3},
                                                           {300e-6, 8, 0, 4e-3},
                                                           {1e-3, 4, 0, 4e-3},
                                                           {10e-3, 8, 0.5, 0},
                                                           {0.1, 8, 0.5, 0}}));
  for (std::size_t phase = 0; phase < period; ++phase) {
    CAPTURE(usual, period, phase);
    const auto rare = [phase, each = period](double then, double otherwise) {
      return [=](std::size_t call) { return call > 1 && call % each == phase ? then : otherwise; };
    };
    bench fresh;
    fresh.script().seconds = rare(usual + more, usual);
    fresh.script().host_seconds = rare(on_host, 0);
    CHECK(fresh.run().has_warning("heavy-tail"));
  }
}

TEST_CASE_METHOD(bench, "sampling waits until the memory is as quiet as it has been") {
  script().seconds = constant_time(870e-6);
  const double quiet = run().time.median;
  device.memory_busy_until = device.now() + 0.04;
  CHECK(run().time.median == Approx(quiet));
  device.memory_busy_until = 1e9;
  CHECK(run().measuring_seconds < 0.15);
  CHECK(run().measuring_seconds < 0.05);  // That is its new normal.
}

TEST_CASE_METHOD(bench, "a contender with outputs of its own cannot pass on its rival's result") {
  std::vector<int> shared(1);
  std::vector<int> own(1);
  bodies = {{"writes", [&] { shared[0] = 7; }}, {"lazy", [] {}, {.outputs = {own}}}};
  device.scripts.resize(2);
  work.around = {.outputs = {shared}, .verify = [&] { return shared[0] == 7; }};
  CHECK_THROWS_WITH(run_all(), ContainsSubstring("verify failed"));
}

TEST_CASE("an untraced row learns of its transfers from the probe") {
  gb::detail::reading probed;
  probed.kernels.push_back({.name = "[memcpy]", .calls = 1});
  gb::measurement m;
  gb::detail::describe_transfers(m, probed);
  CHECK(m.kernels.empty());
  probed.kernels[0].facts.host_memory = "pinned";
  gb::detail::describe_transfers(m, probed);
  CHECK(m.kernels.at(0).host_memory == "pinned");
}

TEST_CASE_METHOD(bench,
                 "a library that is slow only until the host has warmed up is no host work") {
  script().host_seconds = [](std::size_t call) { return call < 12 ? 70e-6 : 6e-6; };
  const gb::measurement m = run();
  CHECK(m.warnings.empty());
  CHECK(m.time.median == Approx(10e-6));
}
