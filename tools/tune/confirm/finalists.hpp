// Builds a case's finalists, each by itself, and has them confirmed.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "tune/compile/builder.hpp"
#include "tune/measure/runner.hpp"

namespace gpubench::detail::tools::tuning {

struct final_plan {
  std::optional<point> incumbent{};
  std::vector<point> finalists{};
  std::string defines{};
  std::string device{};
  std::size_t jobs = 1;
  double threshold = 0;
  double deadline = 0;
  stop_check interrupted{};
  /// Told what is under way. It throws to end the run.
  std::function<void(const std::string&)> on_step{};
};

/// Fills in the outcome and its evidence.
void hold_final(const space& variants, builder& builds, const runner& timer, const final_plan& plan,
                winner& entry);

}  // namespace gpubench::detail::tools::tuning
