// Skips a case that the host's memory cannot hold, before the kernel would kill it.
#pragma once

#include <cstddef>
#include <fstream>
#include <string>

#include <gpubench/core/units.hpp>
#include <gpubench/suite/state.hpp>

namespace gpubench::detail {

inline void require_host_bytes(const state& s, std::size_t bytes) {
  std::ifstream meminfo("/proc/meminfo");  // sysinfo would count the page cache as used.
  for (std::string word; meminfo >> word;) {
    std::size_t free_kib = 0;
    if (word != "MemAvailable:" || !(meminfo >> free_kib) || bytes / 1024 <= free_kib) continue;
    s.skip("out of host memory: " + format_bytes(static_cast<double>(bytes)) + " needed, " +
           format_bytes(1024 * static_cast<double>(free_kib)) + " free");
  }
}

}  // namespace gpubench::detail
