// The real device against the contract, and the blocks that work without registration.
#include <algorithm>
#include <array>
#include <iostream>
#include <sstream>
#include <vector>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <gpubench/measure.cuh>

#include "../../benchmarks/kernels.cuh"
#include "support/device_contract.hpp"
#include "support/gpu.hpp"
#include "support/round_text.hpp"
#include "support/side_stream.hpp"

#if __has_include(<nvml.h>)
#include <nvml.h>

namespace abi_ours = gpubench::detail::nvml_abi;
static_assert(abi_ours::success == NVML_SUCCESS && abi_ours::sm_clock == NVML_CLOCK_SM &&
              abi_ours::die_sensor == NVML_TEMPERATURE_GPU &&
              sizeof(abi_ours::process_info) == sizeof(nvmlProcessInfo_t) &&
              abi_ours::throttle_reasons[0].first == nvmlClocksThrottleReasonSwPowerCap &&
              abi_ours::throttle_reasons[4].first == nvmlClocksThrottleReasonHwPowerBrakeSlowdown);
#endif

namespace {

namespace gb = gpubench;
using Catch::Approx;
using Catch::Matchers::ContainsSubstring;

struct contract_bodies {
  side_stream side;
  std::vector<gb::contender> all{{"one", [](cudaStream_t stream) { spin(20, stream); }},
                                 {"two",
                                  [](cudaStream_t stream) {
                                    spin(30, stream);
                                    spin(30, stream);
                                  }},
                                 {"waits",
                                  [](cudaStream_t stream) {
                                    spin(20, stream);
                                    return cudaStreamSynchronize(stream);
                                  }},
                                 {"escapes", [this](cudaStream_t) { spin(100, side); }},
                                 {"hidden", [](cudaStream_t stream) {
                                    spin(10, stream);
                                    return cudaLaunchHostFunc(
                                        stream, [](void*) { gb::detail::sleep_seconds(200e-6); },
                                        nullptr);
                                  }}};

  [[nodiscard]] gb::detail::job job() const {
    return {.bodies = all, .code = gb::detail::compiled_code()};
  }
};

}  // namespace

TEST_CASE("the GPU keeps the device contract") {
  require_gpu();
  gb::detail::gpu_device gpu;
  if (!gpu.why_not_traceable().empty()) SKIP("no CUPTI: " << gpu.why_not_traceable());
  const contract_bodies bodies;
  check_device_contract(gpu, bodies.job());
  gpu.end_job();
}

// Hidden: it prints tests/measure/recorded_rounds.txt.
TEST_CASE("record rounds", "[.]") {
  require_gpu();
  gb::detail::gpu_device gpu;
  const contract_bodies bodies;
  gb::detail::job work = bodies.job();
  std::cout << "# Queued, cold rounds on an " << gpu.info().name << ", driver " << gpu.info().driver
            << '\n';
  for (const std::size_t body : {0U, 1U, 3U, 4U}) {
    gpu.run(work, {.turns = {{body}}, .timer = gb::timer_kind::trace});
    const auto facts = gpu.run(
        work, {.turns = std::vector<gb::detail::turn>(4, {body, 0, gb::pacing_mode::queued}),
               .timer = gb::timer_kind::trace,
               .evict_multiple = gb::detail::full_eviction,
               .samples_per_gate = 4,
               .gate_timeout_seconds = 0.05});
    REQUIRE_FALSE(facts.gate_timed_out);
    write_round(std::cout, bodies.all[body].name, facts);
  }
  gpu.end_job();
}

TEST_CASE("measure works without registration, and its result prints") {
  require_gpu();
  const gb::measurement m = gb::measure([](cudaStream_t stream) { spin(50, stream); }, {},
                                        {.cache = gb::cache_mode::warm, .stop = gb::fixed{17}});
  CHECK(m.time.median == Approx(52e-6).margin(3e-6));
  std::ostringstream text;
  text << m;
  CHECK_THAT(text.str(), ContainsSubstring("µs") && ContainsSubstring("warm, 17 samples"));

  CHECK_THROWS_WITH(
      gb::measure([](cudaStream_t stream) { spin(1, stream); }, {.verify = [] { return false; }}),
      ContainsSubstring("wrong output"));
}

TEST_CASE("a time does not depend on how much other streams were used before") {
  require_gpu();
  gb::detail::gpu_engine engine;
  const std::vector<gb::contender> chain{{.body = [](cudaStream_t stream) {
    for (int i = 0; i < 21; ++i) spin(1, stream);
  }}};
  std::ostringstream rows;
  // Not the gaps alone: `busy_seconds` scatters by more than the time does.
  const auto seconds_per_kernel = [&] {
    gb::detail::job work{.bodies = chain, .code = gb::detail::compiled_code()};
    // Warm, as a cold row's own calls settle the driver too.
    const gb::options how{
        .timer = gb::timer_kind::trace, .cache = gb::cache_mode::warm, .stop = gb::fixed{200}};
    const gb::measurement m = engine.measure(work, how).at(0);
    if (!m.busy_seconds) SKIP("no CUPTI");
    rows << m << "\nenqueued in " << gb::format_seconds(m.enqueue_seconds.value_or(0)) << '\n';
    INFO(rows.str());
    REQUIRE(m.pacing == gb::pacing_mode::queued);  // Or the gaps would be the host's.
    return m.time.median / 21;
  };
  const double first = seconds_per_kernel();
  for (int i = 0; i < 32; ++i) {
    spin(1, nullptr);
    gb::detail::synchronize();
  }
  const double second = seconds_per_kernel();
  INFO(rows.str());
  CHECK(second == Approx(first).margin(70e-9));  // Unsettled, they are over 100 ns apart.
}

TEST_CASE("kernels that touch no memory take as long cold as warm, on any stream") {
  require_gpu();
  gb::detail::gpu_engine engine;
  if (!gb::detail::tracer::instance().why_unavailable().empty()) SKIP("no CUPTI");
  const gb::timer_kind timer = GENERATE(gb::timer_kind::trace, gb::timer_kind::calibrated);
  const std::vector<gb::contender> pair{{.body = [](cudaStream_t stream) {
    spin(1, stream);
    spin(1, stream);
  }}};
  const auto seconds = [&](gb::cache_mode cache) {
    const gb::detail::job work{.bodies = pair, .code = gb::detail::compiled_code()};
    const gb::options how{.timer = timer, .cache = cache, .stop = gb::fixed{100}};
    return engine.measure(work, how).at(0).time.median;
  };
  // Streams take the GPU's queues in turn, and launches their lines in L2.
  const std::array<side_stream, 8> streams;
  for (const side_stream& stream : streams) {
    engine.use_stream(stream);
    spin(1, stream);
    const double warm = seconds(gb::cache_mode::warm);
    CHECK(seconds(gb::cache_mode::cold) == Approx(warm).margin(0.45e-6));  // Or 0.8 µs more.
  }
}

TEST_CASE("a chain that streams takes what a long run of it takes for each, less one gap") {
  require_gpu();
  constexpr std::size_t words = (4 << 20) / sizeof(uint4);
  constexpr std::size_t launches = 8;
  constexpr std::size_t copies = 16;
  gb::buffer<uint4> data(copies * launches * words);
  const std::vector<gb::contender> chain{{.body = [&](cudaStream_t stream, std::size_t copy) {
    for (std::size_t i = 0; i < launches; ++i) {
      read_words(data.data() + (copy * launches + i) * words, words, stream);
    }
  }}};
  gb::detail::gpu_engine engine;  // One, as each context has its own gap.
  const auto microseconds = [&](gb::cache_mode cache, std::size_t batch) {
    gb::detail::job work{.bodies = chain, .code = gb::detail::compiled_code()};
    if (cache == gb::cache_mode::rotate) work.copies = copies;
    gb::options how{.timer = gb::timer_kind::calibrated, .cache = cache, .stop = gb::fixed{100}};
    how.batch = batch;
    return 1e6 * engine.measure(work, how).at(0).time.median;
  };
  const double right = microseconds(gb::cache_mode::rotate, copies) - 1.5;
  CHECK(microseconds(gb::cache_mode::cold, 1) == Approx(right).margin(1));
  CHECK(microseconds(gb::cache_mode::rotate, 1) == Approx(right).margin(1));  // Or 2 µs less.
}

TEST_CASE("cold adds no more to a replay of a graph than clean does") {
  require_gpu();
  const auto seconds = [](gb::cache_mode cache) {
    const gb::options how{.timer = gb::timer_kind::graph, .cache = cache, .stop = gb::fixed{100}};
    return gb::measure([](cudaStream_t stream) { spin(1, stream); }, how).time.median;
  };
  CHECK(seconds(gb::cache_mode::cold) < seconds(gb::cache_mode::clean) + 1e-6);  // Queued, 3.5 µs.
}

TEST_CASE("every call of measure reads alike, also for a body on the default stream") {
  require_gpu();
  const bool on_default = GENERATE(false, true);
  const auto chain = [&](cudaStream_t stream) {
    for (int i = 0; i < 6; ++i) spin(1, on_default ? nullptr : stream);
  };
  std::vector<side_stream> others;  // So that the calls' streams get each of the GPU's queues.
  std::vector<double> times;
  for (int call = 0; call < 8; ++call) {
    times.push_back(gb::measure(chain).time.median);
    others.emplace_back();
  }
  CAPTURE(times);
  CHECK(std::ranges::max(times) < 1.15 * std::ranges::min(times));  // In a shared queue, 1.3.
}

TEST_CASE("compare works without registration") {
  require_gpu();
  const auto spins = [](double microseconds) {
    return [=](cudaStream_t stream) { spin(microseconds, stream); };
  };
  const auto all = gb::compare({{"a", spins(100)}, {"b", spins(100)}, {"c", spins(50)}});
  REQUIRE(all.size() == 3);
  CHECK(all[1].versus.value().verdict == gb::verdict_kind::same);
  CHECK(all[2].versus.value().verdict == gb::verdict_kind::faster);
  CHECK(all[2].versus.value().speedup == Approx(2).margin(0.1));
}

TEST_CASE("an event timer works alone, inside an NVTX range") {
  require_gpu();
  const gb::nvtx_range range("test");
  gb::event_timer timer;
  spin(1, nullptr);
  timer.start();
  spin(2000, nullptr);
  timer.stop();
  CHECK(timer.seconds() == Approx(2.2e-3).margin(0.2e-3));
}
