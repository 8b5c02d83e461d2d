// Which journal a run writes, and whose trials it may take for its own.
#pragma once

#include <string>
#include <vector>

#include <fmt/format.h>

#include "tune/settings.hpp"
#include "tune/store/format.hpp"

namespace gpubench::detail::tools::tuning {

inline std::string journal_name(const search_options& searching) {
  if (searching.shard_count == 1) return "journal.jsonl";
  return fmt::format("journal.{}-of-{}.jsonl", searching.shard_index, searching.shard_count);
}

inline run_identity identity_of(const tune_options& given, const tune_settings& settings,
                                const toolchain& tools, const std::string& source_digest) {
  return {{"source", source_digest},
          {"compiler", tools.version()},
          {"compiler_flags", join(given.compiler_flags, " ")},
          {"ranges", join(given.ranges, " ")},
          {"device", settings.device.name},
          {"axes", join(given.axes, " ")},
          {"measuring_flags", join(given.program_flags, " ")}};
}

}  // namespace gpubench::detail::tools::tuning
