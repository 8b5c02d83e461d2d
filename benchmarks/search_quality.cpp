// How many trials the tuner's guided search takes to get within 1% of the best, beside random
// search.
//
//   search_quality [RESULTS.json...]    also on the grids of exhaustive `gpubench tune` runs
#include <cstdio>
#include <exception>
#include <initializer_list>
#include <string>

#include <gpubench/report/detail/file.hpp>

#include "tune/landscapes.hpp"
#include "tune/store/format.hpp"

using namespace gpubench::testing;

namespace {

template <class Make>
void compare(const std::string& name, const Make& make,
             std::initializer_list<std::size_t> in_flights, std::size_t seeds) {
  const std::size_t random = median_trials(make, {tuning::strategy::random, 1, 1'000'000}, seeds);
  for (const std::size_t in_flight : in_flights) {
    const std::size_t guided =
        median_trials(make, {tuning::strategy::guided, in_flight, 2000}, seeds);
    std::printf("| %s | %zu | %zu | %zu | %zu | %.2f |\n", name.c_str(), in_flight, seeds, random,
                guided, static_cast<double>(guided) / static_cast<double>(random));
    std::fflush(stdout);
  }
}

void compare_on_recording(const std::string& path) {
  const auto results = tuning::parse_results(gpubench::detail::read_file(path));
  if (!results) throw gpubench::usage_error(path + " holds no tuning results");
  for (const tuning::winner& searched : results->winners) {
    const landscape grid = recorded_landscape(searched);
    const std::string name = searched.key.benchmark + " on " + searched.device + ", " +
                             std::to_string(searched.trials.size()) + " variants";
    compare(name, [&](auto) -> const landscape& { return grid; }, {1, 8}, 101);
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::puts("| Space | In flight | Seeds | Random | Guided | Ratio |\n|---|--:|--:|--:|--:|--:|");
  try {
    for (int i = 1; i < argc; ++i) compare_on_recording(argv[i]);
  } catch (const std::exception& problem) {
    std::fprintf(stderr, "search_quality: %s\n", problem.what());
    return gpubench::exit_status::bad_usage;
  }
  compare("synthetic, 760 variants", small_landscape, {1, 8}, 101);
  compare("synthetic, 2 billion variants", large_landscape, {8, 200}, 21);
}
