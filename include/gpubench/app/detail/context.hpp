// Gathers the context of a run.
#pragma once

#include <array>
#include <cstddef>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <unistd.h>

#include <gpubench/app/detail/cpu_model.hpp>
#include <gpubench/app/detail/open_device.hpp>
#include <gpubench/app/detail/request.hpp>
#include <gpubench/core/report.hpp>
#include <gpubench/core/version.hpp>

namespace gpubench::detail {

/// Of the executable's bytes. It is only ever compared with the same program's.
inline std::string program_hash() {
  std::ifstream program("/proc/self/exe", std::ios::binary);
  std::string block(std::size_t{1} << 18, '\0');
  std::size_t hash = 0;
  while (program) {
    program.read(block.data(), static_cast<std::streamsize>(block.size()));
    hash = 31 * hash + std::hash<std::string>{}(block);
  }
  return fmt::format("{:016x}", hash);
}

inline std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", ::gmtime_r(&now, &parts))};
}

/// All but the devices and the plan.
inline run_context gather_context(const std::vector<std::string>& command_line,
                                  const request& asked) {
  std::array<char, 256> hostname{};
  ::gethostname(hostname.data(), hostname.size() - 1);
  run_context context{.program = std::filesystem::path(command_line.front()).filename(),
                      .program_hash = program_hash(),
                      .command_line = command_line,
                      .started = utc_now(),
                      .hostname = hostname.data(),
                      .cpu = cpu_model(std::ifstream("/proc/cpuinfo")),
                      .gpubench_version = std::string(version),
#ifdef __clang__
                      .compiler = __VERSION__,
#else
                      .compiler = "GCC " __VERSION__,
#endif
                      .toolkit = toolkit_version(),
                      .seed = asked.seed,
                      .shard_index = asked.part.index,
                      .shard_count = asked.part.count,
                      .complete = false};
  for (const auto& [flag, change] : asked.overrides)
    context.settings.emplace_back(flag, change.text);
  for (const auto& [key, value] : asked.params)
    context.settings.emplace_back("param." + key, value);
  if (asked.processes > 1)
    context.settings.emplace_back("processes", std::to_string(asked.processes));
  if (asked.no_cupti) context.settings.emplace_back("no-cupti", "true");
  if (asked.profile) context.settings.emplace_back("profile", "true");
  return context;
}

}  // namespace gpubench::detail
