// Spaces whose every score is known, and the number of trials that a search takes on them.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tune/search/search.hpp"
#include "tune/store/records.hpp"

namespace gpubench::testing {

namespace tuning = detail::tools::tuning;

struct landscape {
  tuning::space variants;
  /// The true speed-up, or nothing for a variant that fails.
  std::function<std::optional<double>(const tuning::point&)> speedup;
  double best = 0;
  double noise = 0;  ///< The standard deviation of a measurement, as a share.
};

inline tuning::space space_of(const std::string& lines) {
  return tuning::space(tuning::read_declaration(lines, "landscape"));
}

/// A seeded model of a tiled kernel: a best tile size, steps in occupancy, bank conflicts, a cliff
/// where registers spill, failures that no constraint declares, and a bump of its own on each
/// shape.
class kernel_model {
 public:
  explicit kernel_model(std::uint64_t seed) : seed_(seed) {}

  [[nodiscard]] std::optional<double> shape(const tuning::point& p) const {
    const auto items = static_cast<double>(p[0]);
    const auto threads = static_cast<double>(p[1]);
    const bool transposed = p[2] != 0;
    const double registers = 24 + items * (2 + 2 * draw(0)) + (transposed ? 6 : 0);
    const double blocks = std::floor(std::min(65536 / (registers * threads), 2048 / threads));
    if (blocks < 1) return std::nullopt;
    const double occupancy = blocks * threads * items / 20000;
    const double tile = std::log(items * threads / (2000 + 3500 * draw(1)));
    double speed = 1.6 * std::exp(-0.25 * tile * tile) * (1 - 0.5 * std::exp(-3 * occupancy));
    speed *= 1 - 0.12 * std::pow(std::log(threads / (160 + 350 * draw(2))), 2);
    if (p[0] % 2 == 0) speed *= p[0] % 4 == 0 ? 1 - 0.2 * draw(3) : 1 - 0.08 * draw(3);
    if (!transposed) speed *= 1.1 - 0.02 * items * (0.5 + draw(4));
    if (items > 17 + 8 * draw(5)) speed *= 0.8;
    if (p[3] != 0) speed *= 0.96 + 0.06 * draw(6);
    return speed * (1 - 0.03 * draw(100 + p[0] + 32 * (p[1] + p[2])));
  }

  /// Each kind of delay, in no order, has its own best length.
  [[nodiscard]] double delay(std::int64_t length, std::int64_t kind) const {
    const double miss = static_cast<double>(length) / 2048 - draw(10 + kind);
    return (1 - 0.08 * draw(20 + kind)) * (1 - 0.12 * miss * miss);
  }

  [[nodiscard]] double latency(std::int64_t length) const {
    return 1 - 0.08 * std::pow(static_cast<double>(length) / 1200 - draw(7), 2);
  }

 private:
  [[nodiscard]] double draw(std::int64_t what) const {
    return static_cast<double>(random_bits(seed_, static_cast<std::uint64_t>(what)) >> 11U) *
           0x1p-53;
  }

  std::uint64_t seed_;
};

inline const std::string shape_lines = R"(
  // %RANGE% ITEMS ipt 7:24:1
  // %RANGE% THREADS tpb 128:1024:32
  // %RANGE% TRANSPOSE trp 0:1:1
  // %RANGE% LOAD ld 0:1:1
  // %CONSTRAINT% ipt * tpb < 6144
)";

/// 760 allowed variants.
inline landscape small_landscape(std::uint64_t seed) {
  const kernel_model model(seed);
  landscape made{space_of(shape_lines), [=](const auto& p) { return model.shape(p); }, 0, 0.003};
  for (std::uint64_t i = 0; i < made.variants.size(); ++i) {
    const tuning::point p = made.variants.at(i);
    if (made.variants.allows(p)) made.best = std::max(made.best, model.shape(p).value_or(0));
  }
  return made;
}

/// The ranges of the reduce-by-key example: 2,065,165,632 variants.
inline landscape large_landscape(std::uint64_t seed) {
  const kernel_model model(seed);
  double delay = 0;
  double latency = 0;
  for (int i = 0; i < 513 * 8; ++i) delay = std::max(delay, model.delay(i / 8 * 4, i % 8));
  for (int length = 0; length <= 1200; length += 5) {
    latency = std::max(latency, model.latency(length));
  }
  return {space_of(shape_lines + "// %RANGE% NS ns 0:2048:4\n// %RANGE% KIND dcid 0:7:1\n" +
                   "// %RANGE% L2 l2w 0:1200:5"),
          [=](const tuning::point& p) -> std::optional<double> {
            const std::optional<double> shape = model.shape(p);
            if (!shape) return std::nullopt;
            return *shape * model.delay(p[4], p[5]) * model.latency(p[6]);
          },
          small_landscape(seed).best * delay * latency, 0.003};
}

/// From an exhaustive search. Its noise is in the scores already.
inline landscape recorded_landscape(const tuning::winner& searched) {
  tuning::declaration declared{.parameters = searched.ranges};
  for (const std::string& text : searched.constraints) declared.constraints.push_back({text});
  landscape made{tuning::space(declared), {}};
  std::map<tuning::point, std::optional<double>> speedups;
  for (const tuning::trial& tried : searched.trials) {
    speedups[made.variants.from_macros(tried.parameters).value()] = tried.speedup;
  }
  for (const auto& entry : speedups) made.best = std::max(made.best, entry.second.value_or(0));
  made.speedup = [speedups](const tuning::point& p) { return speedups.at(p); };
  return made;
}

struct search_setup {
  tuning::strategy method = tuning::strategy::guided;
  std::size_t in_flight = 1;  ///< Variants handed out before the first comes back.
  std::size_t most_trials = 1000;
};

/// The results that came back up to the first that is truly within 1% of the best.
inline std::size_t trials_to_near_best(const landscape& land, const search_setup& setup,
                                       std::uint64_t seed) {
  tuning::search searcher(land.variants, {.method = setup.method, .seed = seed});
  tuning::random_source noise(~seed);
  const std::size_t batch = std::min<std::size_t>(setup.in_flight, 8);
  std::deque<tuning::point> flying;
  for (std::size_t trials = 1; trials < setup.most_trials; ++trials) {
    if (flying.size() + batch <= setup.in_flight) {
      for (tuning::point& p : searcher.next(setup.in_flight - flying.size())) flying.push_back(p);
    }
    std::optional<double> speedup = land.speedup(flying.at(0));
    if (speedup >= 0.99 * land.best) return trials;
    if (speedup) *speedup *= 1 + land.noise * noise.normal();
    searcher.report(flying.front(), speedup);
    flying.pop_front();
  }
  return setup.most_trials;
}

/// Over the seeds 1 to `seeds`, each of which may have a landscape of its own.
template <class Make>
std::size_t median_trials(const Make& make_landscape, const search_setup& setup,
                          std::size_t seeds) {
  std::vector<std::size_t> counts;
  for (std::uint64_t seed = 1; seed <= seeds; ++seed) {
    counts.push_back(trials_to_near_best(make_landscape(seed), setup, seed));
  }
  std::ranges::sort(counts);
  return counts[counts.size() / 2];
}

}  // namespace gpubench::testing
