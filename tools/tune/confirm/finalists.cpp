#include <array>
#include <future>

#include <gpubench/measure/detail/host_device.hpp>
#include <gpubench/report/detail/text.hpp>

#include "tune/confirm/finalists.hpp"

namespace gpubench::detail::tools::tuning {
namespace {

/// No compiler is still running when this returns, to disturb the samples.
std::vector<build> build_each(const std::vector<point>& points, builder& builds,
                              const final_plan& plan) {
  std::vector<build> built;
  while (built.size() < points.size()) {
    plan.on_step("building the finalists");
    std::vector<std::future<build>> running;
    for (std::size_t i = built.size(); i < points.size() && running.size() < plan.jobs; ++i) {
      running.push_back(std::async(std::launch::async, [&, i] {
        return builds.variants(plan.defines, {&points[i], 1}, plan.interrupted);
      }));
    }
    for (auto& each : running) built.push_back(each.get());
  }
  return built;
}

}  // namespace

void hold_final(const space& variants, builder& builds, const runner& timer, const final_plan& plan,
                winner& entry) {
  std::vector<point> points = plan.finalists;
  if (plan.incumbent) points.insert(points.begin(), *plan.incumbent);
  entry.outcome = outcome_kind::default_stays;
  if (points.empty()) return;
  const std::vector<build> built = build_each(points, builds, plan);

  const auto measure = [&](std::size_t contender, std::size_t round) {
    const std::string step = "confirming, round " + std::to_string(round + 1);
    plan.on_step(step);
    // The search used seed 1. New data may also catch a variant that is right only by luck.
    const run_request request{plan.device, true, round + 2, plan.interrupted};
    timing found;
    if (contender == 0) {
      found = timer.time_baseline(request);
    } else if (const build& own = built[contender - 1]; !own) {
      found = {trial_status::compile_failed, main_complaint(own.messages)};
    } else {
      for (const auto& timed : timer.time_variants(own, std::array<std::size_t, 1>{0}, request)) {
        found = timed.value();
      }
    }
    plan.on_step(step);  // What an interruption cut short must not be judged.
    return found;
  };
  const verdict decided =
      confirm({.contenders = points.size() + 1,
               .has_incumbent = plan.incumbent.has_value(),
               .weights = timer.weights(),
               .threshold = plan.threshold,
               .measure = measure,
               .out_of_time = [&] { return steady_seconds() > plan.deadline; }});
  entry.rounds = decided.rounds;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const standing& stood = decided.standings[i + 1];
    trial& finalist = entry.finalists.emplace_back(trial{.variant = variants.name(points[i]),
                                                         .parameters = variants.by_macro(points[i]),
                                                         .status = stood.failure.status,
                                                         .reason = cut(stood.failure.reason, 300),
                                                         .samples = stood.samples});
    if (!stood.failure.ok()) continue;
    finalist.speedup = stood.scored.speedup;
    finalist.worst_speedup = stood.scored.worst;
    if (decided.winner != i + 1) continue;
    entry.outcome = i == 0 && plan.incumbent ? outcome_kind::winner_stays : outcome_kind::improved;
    entry.variant = finalist.variant;
    entry.parameters = finalist.parameters;
    entry.speedup = stood.scored.speedup;
    entry.low = stood.low;
    entry.high = stood.high;
    entry.worst_speedup = stood.scored.worst;
    entry.rows = timer.rows();
    for (std::size_t row = 0; row < entry.rows.size(); ++row) {
      entry.rows[row].speedup = stood.row_speedups[row];
    }
  }
}

}  // namespace gpubench::detail::tools::tuning
