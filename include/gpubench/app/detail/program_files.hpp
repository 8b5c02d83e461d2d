// The files that make up the running program, and a hash that tells one build from another.
#pragma once

#include <cstddef>
#include <filesystem>
#include <fstream>
#include <functional>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include <link.h>

namespace gpubench::detail {

/// Those that are loaded now, but for the system's, which may differ from node to node.
inline std::vector<std::string> shared_libraries() {
  std::vector<std::string> paths;
  const auto note = [](dl_phdr_info* library, std::size_t, void* list) {
    const std::string_view path = library->dlpi_name;
    if (path.find('/') != std::string_view::npos && !path.starts_with("/lib") &&
        !path.starts_with("/usr/lib")) {
      static_cast<std::vector<std::string>*>(list)->emplace_back(path);
    }
    return 0;
  };
  ::dl_iterate_phdr(note, &paths);
  return paths;
}

/// Of the files' sizes and of the first `most_bytes` of each, in any order. It is only ever
/// compared with the same program's.
inline std::size_t hash_of_files(const std::vector<std::string>& files,
                                 std::size_t most_bytes = std::numeric_limits<std::size_t>::max()) {
  std::string block(std::size_t{1} << 18, '\0');
  std::size_t sum = 0;
  for (const std::string& path : files) {
    std::error_code absent;
    std::size_t hash = std::filesystem::file_size(path, absent);
    std::ifstream file(path, std::ios::binary);
    for (std::size_t done = 0; file && done < most_bytes; done += block.size()) {
      file.read(block.data(), static_cast<std::streamsize>(block.size()));
      const std::string_view read(block.data(), static_cast<std::size_t>(file.gcount()));
      hash = 31 * hash + std::hash<std::string_view>{}(read);
    }
    sum += hash;
  }
  return sum;
}

inline std::size_t program_hash(std::vector<std::string> files) {
  files.emplace_back("/proc/self/exe");
  return hash_of_files(files);
}

/// A large library would take long to read, and the linker's id of its build lies at its start.
inline std::size_t libraries_hash() { return hash_of_files(shared_libraries(), 4 << 20); }

}  // namespace gpubench::detail
