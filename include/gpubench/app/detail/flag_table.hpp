// The flags of a benchmark program, which are also the keys of a TOML section.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <gpubench/app/config.hpp>
#include <gpubench/app/setting.hpp>

namespace gpubench::detail {

struct flag {
  std::string_view group;
  std::string_view name;
  std::string_view letter;
  std::string_view value;  ///< Its name in the help; empty for a switch.
  value_kind kind;         ///< What TOML must give.
  std::string_view help;
};

// clang-format off
inline constexpr auto flag_table = std::to_array<flag>({
  {"Choose", "list", "", "", value_kind::boolean, "List the cases and run nothing"},
  {"Choose", "benchmark", "b", "NAME", value_kind::string, "A name, or a POSIX extended regular expression"},
  {"Choose", "axis", "a", "SPEC", value_kind::string, "N=5, N=[1,2,3], N=[1:9:2], N[pow2]=[16:28:4] or T=[I32,F64]"},
  {"Choose", "devices", "d", "LIST", value_kind::mixed, "GPU numbers, all, or host (default: 0,host)"},
  {"Choose", "param", "", "KEY=VALUE", value_kind::string, "A value for state::param"},
  {"Choose", "config", "", "FILE", value_kind::string, "Read flags from a TOML file"},
  {"Choose", "section", "", "NAME", value_kind::string, "The file's section"},
  {"Choose", "shard", "", "I/N", value_kind::string, "Run part I (from 0) of N; auto asks Open MPI or Slurm"},
  {"Measure", "timer", "", "CLOCK", value_kind::string, "auto, trace, event, graph or host"},
  {"Measure", "cache", "", "MODE", value_kind::string, "cold, warm or rotate"},
  {"Measure", "precision", "", "PCT", value_kind::number, "Stop when the median is known this well (default: 0.5)"},
  {"Measure", "max-noise", "", "PCT", value_kind::number, "Stop at this relative standard deviation"},
  {"Measure", "samples", "", "N", value_kind::number, "Stop after this many samples"},
  {"Measure", "budget", "", "SECONDS", value_kind::number, "Most wall time for sampling a row"},
  {"Measure", "warmup", "", "N", value_kind::number, "Untimed runs first; 0 times the first call (default: 1)"},
  {"Measure", "batch", "", "N", value_kind::number, "Runs in each sample"},
  {"Measure", "sustain", "", "SECONDS", value_kind::number, "Keep the GPU loaded this long before sampling"},
  {"Measure", "seed", "", "N", value_kind::number, "What state::seed returns (default: 1)"},
  {"Measure", "kill-after", "", "SECONDS", value_kind::number, "Kill and fail a case that takes longer (default: 3600)"},
  {"Measure", "profile", "", "", value_kind::boolean, "Run each body once for a profiler, in this process"},
  {"Measure", "in-process", "", "", value_kind::boolean, "Start no worker process, for a debugger"},
  {"Write", "json", "", "FILE", value_kind::string, "Results with samples and context; - is standard output"},
  {"Write", "csv", "", "FILE", value_kind::string, "Results as CSV"},
  {"Write", "md", "", "FILE", value_kind::string, "Results as Markdown"},
  {"Write", "quiet", "q", "", value_kind::boolean, "Print only failures and errors"},
  {"Write", "progress", "", "", value_kind::boolean, "Print a line for each case even without a terminal"},
  {"Write", "resume", "", "", value_kind::boolean, "Run only the cases that an interrupted run left"},
});
// clang-format on

/// The flags in the order given; nothing after printing the help. Defined in gpubench::app.
std::optional<std::vector<setting>> read_command_line(const std::string& program,
                                                      const std::vector<std::string>& arguments);

/// Reads a section whose keys are the long flags.
struct flag_reader {
  static std::vector<setting> read(const config_section& section) {
    std::vector<setting> settings;
    for (const config_entry& entry : section.table_.entries) {
      std::string key = entry.key;
      value_kind kind = value_kind::mixed;
      if (!key.starts_with("axes.") && !key.starts_with("param.")) {
        std::replace(key.begin(), key.end(), '_', '-');
        kind = find(key, section.at_line(entry.line)).kind;
      }
      settings.push_back({key, section.require(entry.key, kind).values, section.origin(entry.key)});
    }
    return settings;
  }

  static const flag& find(const std::string& key, const std::string& where) {
    if (key == "axes") throw usage_error(where + ": axes must be a table, as in axes.N = [1, 2]");
    std::vector<std::string> known{"axes"};
    for (const flag& entry : flag_table) {
      if (entry.name == "config" || entry.name == "section") continue;
      if (entry.name == key) return entry;
      known.emplace_back(entry.name);
    }
    throw usage_error(where + ": " + unknown_name("key", key.substr(0, key.find('.')), known));
  }
};

}  // namespace gpubench::detail
