// Verified runs: poison the outputs, run a body once, and check what it wrote.
#pragma once

#include <string>

#include <gpubench/core/detail/engine.hpp>
#include <gpubench/core/detail/verification.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/measure/detail/pacer.hpp>

namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD {

class verifier {
 public:
  verifier(device& target, pacer& rounds, const job& work)
      : device_(target), rounds_(rounds), work_(work) {}

  /// `plan` has one turn.
  reading run(const round_plan& plan) {
    const body_hooks around = work_.hooks_of(plan.turns[0].body);
    if (!around.verify) return rounds_.run_once(plan);
    const bool after = plan.purpose == phase::verify;
    return blaming(plan.turns[0].body, [&] {
      // Two patterns, so that no right answer equals both. As floats they are NaN and huge.
      const unsigned char poison = after ? 0x7B : 0xFF;
      for (const output& memory : around.outputs) device_.poison(memory, poison);
      for (const output& memory : around.also_checked) device_.poison(memory, poison);
      reading sample = rounds_.run_once(plan);
      const double start = device_.now();
      verification checks(around.outputs.empty() ? no_poison : poison);
      if (!around.verify()) {
        throw wrong_output(std::string("verify failed ") + (after ? "after" : "before") +
                           " sampling" +
                           (plan.timer == timer_kind::graph ? ", on a replay of the graph" : "") +
                           (checks.reason.empty() ? "" : ": " + checks.reason));
      }
      seconds_ += device_.now() - start;
      return sample;
    });
  }

  /// The time spent in the `verify` hook.
  [[nodiscard]] double seconds() const { return seconds_; }

 private:
  device& device_;
  pacer& rounds_;
  const job& work_;
  double seconds_ = 0;
};

}  // namespace gpubench::detail::inline GPUBENCH_DETAIL_BUILD
