// Where tests find sources and built programs, also in a build folder that has been moved.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string_view>

/// Test programs are built in its tests/ folder.
inline std::filesystem::path build_dir() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

/// The checkout that was built, unless the environment's GPUBENCH_SOURCE_DIR names another.
inline std::filesystem::path source_dir() {
  const char* const moved = std::getenv("GPUBENCH_SOURCE_DIR");
  return moved != nullptr ? moved : GPUBENCH_SOURCE_DIR;
}

/// The fixture built from tests/<folder>/programs/<name>.cpp or .cu.
inline std::filesystem::path program(std::string_view name) {
  return build_dir() / "tests" / "programs" / name;
}

inline std::filesystem::path example(std::string_view name) {
  return build_dir() / "examples" / name;
}

inline std::filesystem::path gpubench_command() { return build_dir() / "gpubench"; }
