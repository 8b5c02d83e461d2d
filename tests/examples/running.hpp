// What the tests of all the examples share.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "app/outcome.hpp"

/// Runs an example in its own folder, and checks that it ends with `status`.
inline outcome run_example(const std::string& name, std::vector<std::string> flags, int samples,
                           int status = 0) {
  flags.insert(flags.end(), {"--samples", std::to_string(samples)});
  return run_for_results(example(name), std::move(flags), status, source_dir() / "examples" / name);
}

/// Whether a program's tables show a time. Its closing line always does.
inline bool prints_a_time(const std::string& out) {
  const std::string table = out.substr(0, out.rfind(" measured,"));
  return table.find(" µs") != std::string::npos || table.find(" ms") != std::string::npos;
}
