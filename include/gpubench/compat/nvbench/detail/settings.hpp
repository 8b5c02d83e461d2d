// How to measure, as a benchmark or one of its cases says it.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

namespace nvbench::detail {

/// Once for each text.
void note_no_effect(const std::string& names);

struct settings {
  std::string criterion{};
  std::int64_t min_samples = 0;
  std::int64_t target_samples = -1;  ///< Not given.
  double min_seconds = 0;
  double noise_percent = 0;
  std::int64_t warmup_runs = 0;
  std::optional<double> timeout_seconds{};
  bool never_blocks = false;
  bool cpu_only = false;
  std::string unknown_parameter{};
};

/// The members that a benchmark and a state share.
template <class Self>
class settable {
 public:
  Self& set_min_samples(std::int64_t count) { return set(settings_.min_samples, count); }
  Self& set_min_time(double seconds) { return set(settings_.min_seconds, seconds); }
  Self& set_max_noise(double share) { return set(settings_.noise_percent, 100 * share); }
  Self& set_stopping_criterion(const std::string& name) { return set(settings_.criterion, name); }
  Self& set_cold_warmup_runs(std::int64_t count) { return set(settings_.warmup_runs, count); }
  Self& set_timeout(double seconds) { return set(settings_.timeout_seconds, seconds); }
  Self& set_disable_blocking_kernel(bool on) { return set(settings_.never_blocks, on); }
  bool get_is_cpu_only() const { return settings_.cpu_only; }

  Self& set_criterion_param_int64(const std::string& name, std::int64_t value) {
    if (name == "target-samples") return set(settings_.target_samples, value);
    return set(settings_.unknown_parameter, name);
  }
  Self& set_criterion_param_float64(const std::string& name, double value) {
    if (name == "min-time") return set_min_time(value);
    if (name == "max-noise") return set_max_noise(value);
    if (name == "max-angle" || name == "min-r2") return no_effect(name);
    return set(settings_.unknown_parameter, name);
  }

  Self& set_skip_batched(bool on) {
    return on ? static_cast<Self&>(*this) : no_effect("set_skip_batched(false)");
  }
  Self& set_batch_target_time(double) { return no_effect("set_batch_target_time"); }
  Self& set_skip_time(double) { return no_effect("set_skip_time"); }
  Self& set_cold_max_warmup_walltime(double) { return no_effect("set_cold_max_warmup_walltime"); }
  Self& set_throttle_threshold(float) { return no_effect("set_throttle_threshold"); }
  Self& set_throttle_recovery_delay(float) { return no_effect("set_throttle_recovery_delay"); }
  Self& set_blocking_kernel_timeout(double) { return no_effect("set_blocking_kernel_timeout"); }

 private:
  friend Self;

  explicit settable(settings given = {}) : settings_(std::move(given)) {}

  template <class Field, class Value>
  Self& set(Field& field, const Value& value) {
    field = value;
    return static_cast<Self&>(*this);
  }

  Self& no_effect(const std::string& name) {
    note_no_effect(name);
    return static_cast<Self&>(*this);
  }

  settings settings_;
};

}  // namespace nvbench::detail
