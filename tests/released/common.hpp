// Runs the released programs with every GPU hidden, and reads the files that releases have written.
#pragma once

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <nlohmann/json.hpp>

#include "support/paths.hpp"
#include "support/process.hpp"

using json = nlohmann::ordered_json;

/// A failed comparison with it shows the text, as `empty()` would not.
inline const std::string nothing;

inline std::string fixture(const std::string& name) {
  return source_dir() / "tests/released/fixtures" / name;
}

inline json read_json(const std::string& path) { return json::parse(std::ifstream(path)); }

inline std::vector<json> read_json_lines(const std::string& path) {
  std::vector<json> lines;
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) lines.push_back(json::parse(line));
  return lines;
}

/// What `later` has changed or lost of `earlier`. It may add.
inline std::string losses(const json& earlier, const json& later) {
  std::string found;
  for (const json& edit : json::diff(earlier, later)) {
    if (edit.at("op") != "add") found += edit.dump() + '\n';
  }
  return found;
}

/// Its commands are lines for a shell, which finds `gpubench`, `released_host` and `released_gpu`.
struct user_folder : scratch_folder {
  [[nodiscard]] process start(const std::string& line) const {
    return process({"sh", "-c", R"(export CUDA_VISIBLE_DEVICES= PATH="$0:$1:$PATH"; )" + line,
                    build_dir(), program("released_host").parent_path()},
                   path());
  }

  /// Returns what the command wrote to standard output.
  std::string expect(int status, const std::string& line) const {
    const finished_process done = start(line).wait();
    CAPTURE(line, done.out, done.err);
    REQUIRE(done.status == status);
    return done.out;
  }

  [[nodiscard]] json printed(const std::string& line) const { return json::parse(expect(0, line)); }

  void copy(const std::string& name, const std::string& as) const {
    std::filesystem::copy_file(fixture(name), path() / as);
  }

  void write_lines(const std::string& name, const std::vector<json>& lines) const {
    std::string text;
    for (const json& line : lines) text += line.dump() + '\n';
    write(name, text);
  }
};
