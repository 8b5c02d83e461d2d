// Where and when a run takes place.
#pragma once

#include <array>
#include <ctime>
#include <fstream>
#include <istream>
#include <map>
#include <set>
#include <string>

#include <unistd.h>

#include <gpubench/core/detail/spelling.hpp>
#include <gpubench/core/report.hpp>
#include <gpubench/core/version.hpp>
#include <gpubench/suite/detail/axis_choice.hpp>

namespace gpubench::detail {

/// On Arm, Linux gives only numbers. These are the cores that are found beside NVIDIA's GPUs.
inline std::string arm_core_name(const std::string& implementer, const std::string& part) {
  static const std::map<std::string, std::string> known{
      {"0x41 0xd07", "Arm Cortex-A57"},    {"0x41 0xd0c", "Arm Neoverse N1"},
      {"0x41 0xd40", "Arm Neoverse V1"},   {"0x41 0xd42", "Arm Cortex-A78AE"},
      {"0x41 0xd49", "Arm Neoverse N2"},   {"0x41 0xd4f", "Arm Neoverse V2"},
      {"0x41 0xd83", "Arm Neoverse V3AE"}, {"0x41 0xd84", "Arm Neoverse V3"},
      {"0x41 0xd85", "Arm Cortex-X925"},   {"0x41 0xd87", "Arm Cortex-A725"},
      {"0x4e 0x004", "NVIDIA Carmel"},     {"0xc0 0xac3", "AmpereOne"}};
  const auto found = known.find(implementer + " " + part);
  return found != known.end() ? found->second : "Arm core " + part + " of maker " + implementer;
}

/// Each kind of core once. Empty if it is not told.
inline std::string cpu_model(std::istream&& cpuinfo) {
  std::map<std::string, std::string> fields;
  std::set<std::string> arm_cores;
  for (std::string line; std::getline(cpuinfo, line);) {
    const std::size_t colon = line.find(':');
    const std::string key(trimmed(line.substr(0, colon)));
    fields[key] = trimmed(line.substr(colon + 1));
    if (key == "CPU part") arm_cores.insert(arm_core_name(fields["CPU implementer"], fields[key]));
    if (line.empty() && arm_cores.empty()) break;  // Reading every x86 core is slow.
  }
  return arm_cores.empty() ? fields["model name"]
                           : join({arm_cores.begin(), arm_cores.end()}, " and ");
}

inline std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", ::gmtime_r(&now, &parts))};
}

inline run_context machine_context() {
  std::array<char, 256> hostname{};
  ::gethostname(hostname.data(), hostname.size() - 1);
  return {.started = utc_now(),
          .hostname = hostname.data(),
          .cpu = cpu_model(std::ifstream("/proc/cpuinfo")),
          .gpubench_version = std::string(version),
#ifdef __clang__
          .compiler = __VERSION__
#else
          .compiler = "GCC " __VERSION__
#endif
  };
}

}  // namespace gpubench::detail
