// Searches one case: compiles on many cores while each device measures one program at a time.
#pragma once

#include <cstddef>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "tune/compile/builder.hpp"
#include "tune/measure/runner.hpp"
#include "tune/search/search.hpp"

namespace gpubench::detail::tools::tuning {

/// What builds have shown so far of whether the source's variants can share a file.
struct sharing {
  bool proven = false;    ///< A variant from a shared file has run rightly.
  std::string refuted{};  ///< Why they cannot.
};

struct search_plan {
  std::size_t jobs = 1;
  std::size_t batch = 1;
  std::vector<std::string> devices{};
  std::size_t most_trials = std::numeric_limits<std::size_t>::max();
  double deadline = 0;       ///< On the steady clock.
  double latest = 0;         ///< The deadline for as long as no variant has a time.
  double build_seconds = 0;  ///< Of the baseline, as a first guess.
  stop_check interrupted{};
  /// These are called by one thread at a time.
  std::function<void(const trial&)> on_trial{};
  std::function<void()> on_tick{};
};

struct search_costs {
  std::size_t compiled = 0;  ///< Variants, not counting those that the cache had.
  double compile_seconds = 0;
  bool exhausted = false;  ///< No variant is left untried.
};

/// `defines` is emptied if the source turns out not to build with them.
search_costs run_search(const space& variants, search& searcher, builder& builds,
                        const runner& timer, std::string& defines, sharing& shared,
                        const search_plan& plan);

}  // namespace gpubench::detail::tools::tuning
