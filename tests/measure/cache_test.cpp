// The state of L2 and of the memory that a sample starts from, on the scripted device.
#include <algorithm>
#include <array>
#include <cstddef>
#include <random>
#include <vector>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>

#include "measure/bench.hpp"

namespace gb = gpubench;
using Catch::Approx;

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

TEST_CASE_METHOD(bench, "noise in the weighing and the samples moves a short writer little") {
  std::mt19937 random(7);
  std::normal_distribution noise(0.0, 40e-9);
  device.pause_seconds = [&](const gb::detail::turn&) { return noise(random); };
  script() = {.seconds = noisy_time(5e-6, 0.01, 1), .writes = 0.4, .dirty_seconds = 2e-6};
  const auto spread = [&] {
    std::vector<double> medians(400);
    std::ranges::generate(medians, [&] { return run().time.median; });
    return gb::summarize(medians).stddev;
  };
  const double by_default = spread();
  how.stop = gb::precise{};
  CHECK(by_default < 0.88 * spread());
}

TEST_CASE_METHOD(bench, "other bodies take no more samples than their precision needs") {
  script() = GENERATE(body_script{.writes = 0}, body_script{.kernels = 2, .writes = 0.5},
                      body_script{.seconds = constant_time(50e-6), .writes = 0.5});
  CHECK(run().time.count == 10);
}

TEST_CASE_METHOD(bench, "copies that stay in L2 are warned of") {
  how.cache = gb::cache_mode::rotate;
  work.copies = 4;
  script().cached_seconds = GENERATE(0.0, 2e-6);
  CHECK(run().has_warning("small-rotation") == (script().cached_seconds > 0));
}

TEST_CASE_METHOD(bench, "events meet a body at every place in the GPU's cycle of four launches") {
  how = {.timer = gb::timer_kind::calibrated, .stop = gb::fixed{32}};
  how.cache = GENERATE(gb::cache_mode::cold, gb::cache_mode::warm, gb::cache_mode::rotate);
  work.copies = 4;
  const std::size_t others = GENERATE(1U, 2U, 3U, 4U);  // The launches of the body and the gate.
  run();
  std::array<int, 4> met{};
  std::size_t launches = 0;
  for (const auto& round : device.rounds) {
    if (round.purpose != gb::detail::phase::samples) continue;
    for (const gb::detail::turn& next : round.turns) {
      launches += others + (round.leads_in(next) ? next.lead_in : 0);
      ++met[launches % 4];
    }
  }
  CHECK(met == std::array{8, 8, 8, 8});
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
