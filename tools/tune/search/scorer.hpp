// Scores variants on one device: a few samples of each, and more of those that may be best.
#pragma once

#include "tune/measure/runner.hpp"

namespace gpubench::detail::tools::tuning {

class scorer {
 public:
  /// The runner has measured the baseline on the first device.
  scorer(const runner& timer, run_request request, bool first_device)
      : timer_(timer), request_(std::move(request)), weights_(timer.weights()) {
    if (first_device) add_baseline(timer.first_baseline());
  }

  [[nodiscard]] score score_of(const timing& run,
                               double summary::* figure = &summary::median) const {
    return tuning::score_of(baseline_, run, weights_, figure);
  }

  variant_timings measure(const build& built, const std::vector<std::size_t>& slots, double best) {
    refresh_baseline();
    if (baseline_.empty()) return {};
    variant_timings found = timer_.time_variants(built, slots, request_);
    for (const auto& quick : found) {
      if (quick && quick->ok()) best = std::max(best, score_of(*quick).speedup);
    }
    std::vector<std::size_t> places;
    std::vector<std::size_t> close;
    for (std::size_t i = 0; i < found.size(); ++i) {
      if (!found[i] || !found[i]->ok() || score_of(*found[i], &summary::low).speedup < best)
        continue;
      places.push_back(i);
      close.push_back(slots[i]);
    }
    const variant_timings again = timer_.time_variants(built, close, careful());
    for (std::size_t i = 0; i < again.size(); ++i) {
      const std::size_t earlier = found[places[i]]->samples;
      found[places[i]] = again[i];
      if (again[i]) found[places[i]]->samples += earlier;
    }
    return found;
  }

 private:
  [[nodiscard]] run_request careful() const { return {request_.device, true, 1, request_.stop}; }

  /// Clocks and temperature drift, so the baseline is the median of its last three runs.
  void add_baseline(const timing& run) {
    baseline_.push_back(run);
    if (baseline_.size() > 3) baseline_.erase(baseline_.begin());
    stale_at_ = steady_seconds() + std::max(10.0, 25 * timer_.baseline_run_seconds());
  }

  void refresh_baseline() {
    if (!baseline_.empty() && steady_seconds() < stale_at_) return;
    const timing run = timer_.time_baseline(careful());
    if (request_.stop()) return;
    if (!run.ok()) throw error("the baseline failed: " + run.reason);
    add_baseline(run);
  }

  const runner& timer_;
  run_request request_;
  std::vector<double> weights_;
  std::vector<timing> baseline_;
  double stale_at_ = 0;
};

}  // namespace gpubench::detail::tools::tuning
