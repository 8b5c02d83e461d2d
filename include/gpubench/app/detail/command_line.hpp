// Splits the command line into settings.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <gpubench/app/detail/flag_table.hpp>
#include <gpubench/app/detail/parse_flags.hpp>
#include <gpubench/core/version.hpp>

namespace gpubench::detail {

inline constexpr auto nvbench_flags = std::to_array<foreign_flags>({
    {"-l", "use --list"},
    {"--jsonlist-benches", "use --list --json -"},
    {"--device", "use -d"},
    {"--markdown", "use --md"},
    {"--jsonbin", "--json holds the samples"},
    {"--timeout", "use --budget"},
    {"--cold-warmup-runs", "use --warmup"},
    {"--stopping-criterion --min-samples --min-time --skip-time --max-angle --min-r2",
     "--precision, --max-noise or --samples says when to stop"},
    {"--no-batch --batch-target-time", "batches run only with --batch"},
    {"--pm --persistence-mode --lgc --lock-gpu-clocks",
     "gpubench changes no setting of the GPU; use nvidia-smi"},
    {"--throttle-threshold --throttle-recovery-delay",
     "throttling is detected, and --sustain measures under it"},
});

/// The flags in the order given; nothing after printing the help.
inline std::optional<std::vector<setting>> read_command_line(
    const std::string& program, const std::vector<std::string>& arguments) {
  CLI::App app("Runs this program's benchmarks. Each -a applies to the -b before it, if any.",
               program);
  app.set_version_flag("--version", "gpubench " + std::string(version));
  std::vector<setting> settings;
  for (const flag& entry : flag_table()) {
    const std::string key(entry.name);
    const std::string help(entry.help);
    const std::string names =
        (entry.letter.empty() ? "" : "-" + std::string(entry.letter) + ",") + "--" + key;
    const auto keep = [&settings, key](const std::string& value) {
      settings.push_back({key, {value}, "--" + key});
    };
    CLI::Option* option = nullptr;
    if (entry.value.empty()) {
      option = app.add_flag_function(
          names, [keep](std::int64_t count) { keep(count > 0 ? "true" : "false"); }, help);
    } else {
      // On parsing, because the order of -b and -a matters.
      option = app.add_option_function<std::string>(names, keep, help);
      option->type_name(std::string(entry.value))->trigger_on_parse();
      if (entry.value.starts_with('[')) option->expected(0, 1);
    }
    option->group(std::string(entry.group));
  }
  if (!parse_flags(app, arguments, nvbench_flags)) return std::nullopt;
  return settings;
}

}  // namespace gpubench::detail
