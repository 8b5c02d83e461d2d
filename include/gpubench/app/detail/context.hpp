// Gathers the context of a run.
#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include <gpubench/app/detail/open_device.hpp>
#include <gpubench/app/detail/request.hpp>
#include <gpubench/core/report.hpp>
#include <gpubench/suite/detail/machine.hpp>

namespace gpubench::detail {

/// Of the bytes of the executable and of `files`. It is only ever compared with the same program's.
inline std::string program_hash(std::vector<std::string> files) {
  files.emplace_back("/proc/self/exe");
  std::string block(std::size_t{1} << 18, '\0');
  std::size_t hash = 0;
  for (const std::string& file : files) {
    for (std::ifstream program(file, std::ios::binary); program;) {
      program.read(block.data(), static_cast<std::streamsize>(block.size()));
      const std::string_view read(block.data(), static_cast<std::size_t>(program.gcount()));
      hash = 31 * hash + std::hash<std::string_view>{}(read);
    }
  }
  return fmt::format("{:016x}", hash);
}

/// All but the devices and the plan.
inline run_context gather_context(const std::vector<std::string>& command_line,
                                  const request& asked) {
  run_context context = machine_context();
  context.program = std::filesystem::path(command_line.front()).filename();
  context.program_hash = program_hash(asked.program_files);
  context.command_line = command_line;
  context.toolkit = toolkit_version();
  context.seed = asked.seed;
  context.shard_index = asked.part.index;
  context.shard_count = asked.part.count;
  context.complete = false;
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
