// What `gpubench tune` was asked for, checked before anything is built.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include <sched.h>

#include <gpubench/app/detail/shard.hpp>
#include <gpubench/core/detail/numbers.hpp>
#include <gpubench/core/detail/spelling.hpp>
#include <gpubench/report/detail/file.hpp>

#include "commands.hpp"
#include "shared/toolchain.hpp"
#include "tune/search/search.hpp"
#include "tune/space/space.hpp"

namespace gpubench::detail::tools::tuning {

struct tune_settings {
  std::filesystem::path source{};  ///< Absolute.
  std::string text{};
  bool cuda = false;
  declaration declared{};
  search_options searching{};
  std::size_t jobs = 1;
  std::vector<std::string> devices{};
  found_gpu device{.name = "host", .architecture = "host"};
};

inline void require_within(const char* flag, double value, double least, double most) {
  if (value >= least && value <= most) return;
  throw usage_error(std::string(flag) + " must be from " + significant(least, 1) + " to " +
                    significant(most, 1) + ", not " + exact_text(value));
}

/// All but one, which the device's thread and program need.
inline std::size_t spare_cores() {
  cpu_set_t cores{};
  ::sched_getaffinity(0, sizeof(cores), &cores);
  return static_cast<std::size_t>(std::max(CPU_COUNT(&cores) - 1, 1));
}

inline strategy strategy_named(const std::string& name) {
  const std::vector<std::string> names{"guided", "random", "exhaustive"};
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw usage_error(unknown_name("search", name, names));
  return static_cast<strategy>(found - names.begin());
}

inline void find_devices(tune_settings& settings) {
  if (settings.devices == std::vector<std::string>{"host"}) return;
  std::vector<unsigned short> indices;
  for (const std::string& name : settings.devices) {
    const auto index = read_all<unsigned short>(name);
    if (!index || std::ranges::count(indices, *index) > 0) {
      throw usage_error("--devices takes host, or different GPUs' numbers");
    }
    indices.push_back(*index);
  }
  settings.device = find_gpu(indices[0]);
  for (const unsigned short index : indices) {
    if (const std::string name = find_gpu(index).name; name != settings.device.name) {
      throw usage_error("one search needs GPUs of one model, not " + settings.device.name +
                        " and " + name);
    }
  }
}

inline tune_settings check_settings(const tune_options& given) {
  constexpr std::size_t most_source_bytes = std::size_t{64} << 20U;
  const auto count = [](std::size_t value) { return static_cast<double>(value); };
  require_within("--budget", given.budget_seconds, 1, 1e8);
  require_within("--threshold", given.threshold_percent, 0, 1000);
  require_within("--kill-after", given.kill_after_seconds.value_or(1), 0.1, 1e6);
  require_within("--jobs", count(given.jobs.value_or(1)), 1, 1024);
  require_within("--batch", count(given.batch), 1, 256);
  require_within("--finalists", count(given.finalists), 1, 32);
  require_within("--trials", count(given.most_trials.value_or(1)), 1, 1e9);
  const shard part = in_context("--shard", [&] { return parse_shard(given.shard); });

  tune_settings settings{
      .source = std::filesystem::absolute(given.source),
      .text = read_file(given.source, most_source_bytes),
      .searching = {strategy_named(given.search), given.seed, part.index, part.count},
      .jobs = given.jobs.value_or(spare_cores()),
      .devices = given.devices};
  if (settings.source.native().find_first_of("\"\n") != std::string::npos) {
    throw usage_error("#include cannot name '" + settings.source.native() + "'");
  }
  settings.cuda = settings.source.extension() == ".cu";
  settings.declared = read_declaration(settings.text, given.source);
  for (const std::string& spec : given.ranges) {
    in_context("--range", [&] { override_range(settings.declared, spec); });
  }
  static_cast<void>(space({.parameters = settings.declared.parameters}));
  for (const std::string& spec : given.axes) parse_axis_choice(spec);

  if (settings.devices.empty()) {
    settings.devices = {settings.cuda ? std::to_string(part.local_rank) : "host"};
  }
  find_devices(settings);
  return settings;
}

}  // namespace gpubench::detail::tools::tuning
