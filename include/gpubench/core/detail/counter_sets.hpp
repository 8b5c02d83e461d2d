// The named sets of counters, and how busy they show each unit of the GPU.
#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpubench/core/measurement.hpp>

namespace gpubench::detail {

inline constexpr std::string_view share_of_peak = ".avg.pct_of_peak_sustained_elapsed";
inline constexpr std::string_view duration_counter = "gpu__time_duration.sum";
inline constexpr const char* dram_bytes_counter = "dram__bytes.sum";
inline constexpr const char* shared_wavefronts = "l1tex__data_pipe_lsu_wavefronts_mem_shared";
inline constexpr const char* bank_conflicts_counter =
    "l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum";
inline constexpr const char* active_threads_counter =
    "smsp__thread_inst_executed_pred_on_per_inst_executed.ratio";

/// The "requests", "sectors" or "set_accesses" (cache lines) of a space's loads or stores.
inline std::string l1_counter(const std::string& what, const std::string& space, const char* op) {
  return "l1tex__t_" + what + "_pipe_lsu_mem_" + space + "_op_" + op + ".sum";
}

/// A chip that has the second name of a pair lacks the first, or has deprecated it.
inline constexpr std::array<std::pair<const char*, const char*>, 3> renamed_counters{{
    {"dram__bytes_read", "dram__bytes_op_read"},  // GeForce Blackwell
    {"dram__bytes_write", "dram__bytes_op_write"},
    {"sm__pipe_tensor_cycles_active", "sm__pipe_tensor_cycles_active_v2"},  // Ada
}};

struct known_counter {
  std::string name;
  std::string meaning;  ///< What tables call it.
};

/// A name without a dot stands for its share of the peak.
inline std::string whole_counter_name(std::string name) {
  if (name.find('.') == std::string::npos) name += share_of_peak;
  return name;
}

/// The parts of each unit's throughput that can be its limit, and what causes.hpp reads. None needs
/// the kernel's code to be patched, which could change later times.
inline const std::vector<known_counter>& default_counters() {
  static const auto all = [] {
    std::vector<known_counter> counters{
        {dram_bytes_counter, "DRAM bytes"},
        {"dram__throughput", "DRAM throughput"},
        {"sm__issue_active", "SM issue slots"},
        {"sm__pipe_tensor_cycles_active", "SM tensor cores"},
        {"sm__pipe_fp64_cycles_active", "SM FP64 pipe"},
        {"sm__pipe_fma_cycles_active", "SM FMA pipes"},
        {"sm__pipe_fmaheavy_cycles_active", "SM heavy FMA pipe"},
        {"sm__pipe_alu_cycles_active", "SM integer and logic pipe"},
        {"sm__inst_executed_pipe_xu", "SM special-function pipe"},
        {"lts__t_sectors", "L2 sector throughput"},
        {"lts__t_tag_requests", "L2 tag throughput"},
        {"lts__d_sectors", "L2 data throughput"},
        {"lts__xbar2lts_cycles_active", "L2 throughput from the SMs"},
        {"lts__lts2xbar_cycles_active", "L2 throughput to the SMs"},
        {"lts__ltcfabric2lts_cycles_active", "L2 throughput between partitions"},
        {"l1tex__data_pipe_lsu_wavefronts", "L1 data throughput"},
        {"l1tex__m_l1tex2xbar_req_cycles_active", "L1 throughput to L2"},
        {"l1tex__lsu_writeback_active", "L1 throughput to registers"},
        {shared_wavefronts, "shared memory throughput"},
        {shared_wavefronts + std::string(".sum"), "shared memory cycles"},
        {bank_conflicts_counter, "shared memory bank conflicts"},
        {active_threads_counter, "active threads in a warp"}};
    for (const auto& [op, word] : {std::pair{"ld", "load"}, std::pair{"st", "store"}}) {
      const std::string global = std::string("global ") + word;
      counters.insert(
          counters.end(),
          {{l1_counter("requests", "global", op), global + " requests"},
           {l1_counter("sectors", "global", op), global + " sectors"},
           {l1_counter("set_accesses", "global", op), global + " cache lines"},
           {l1_counter("sectors", "local", op), std::string("local ") + word + " sectors"}});
    }
    for (known_counter& counter : counters) counter.name = whole_counter_name(counter.name);
    return counters;
  }();
  return all;
}

/// Empty if there is no such set.
inline std::vector<std::string> counter_set(std::string_view name) {
  std::vector<std::string> names;
  for (const known_counter& counter : default_counters()) names.push_back(counter.name);
  const bool memory = name == "memory" || name == "full";
  const bool compute = name == "compute" || name == "full";
  if (!memory && !compute && name != "default") return {};
  if (memory) {
    names.insert(
        names.end(),
        {"lts__throughput", "l1tex__throughput", "dram__bytes_read.sum", "dram__bytes_write.sum",
         "lts__t_bytes.sum", "lts__t_sector_hit_rate.pct", "l1tex__t_sector_hit_rate.pct",
         "l1tex__average_t_sectors_per_request_pipe_lsu_mem_global_op_ld.ratio"});
  }
  if (compute) {
    names.insert(names.end(),
                 {"sm__throughput", "sm__warps_active.avg.pct_of_peak_sustained_active",
                  "smsp__inst_executed.sum", "smsp__thread_inst_executed_per_inst_executed.ratio"});
  }
  for (const char* reason :
       {"long_scoreboard", "short_scoreboard", "barrier", "math_pipe_throttle"}) {
    if (name != "full") break;
    names.push_back("smsp__average_warps_issue_stalled_" + std::string(reason) +
                    "_per_issue_active.ratio");
  }
  for (std::string& entry : names) entry = whole_counter_name(entry);
  return names;
}

/// The busiest part of a unit: "dram", "lts" (L2), "l1tex" or "sm". Null if none was counted.
inline const metric* busiest(std::span<const metric> counters, std::string_view unit) {
  const metric* found = nullptr;
  for (const metric& entry : counters) {
    const bool of_unit = entry.name.starts_with(std::string(unit) + "__") &&
                         entry.name.ends_with(share_of_peak) &&
                         !entry.name.starts_with("sm__warps");
    if (of_unit && (found == nullptr || entry.value > found->value)) found = &entry;
  }
  return found;
}

/// A unit that is this busy, in percent, is what limits a kernel.
inline constexpr double limiting_percent = 60;
/// And one that is this busy is so whatever DRAM does, which an integrated GPU cannot count.
inline constexpr double saturated_percent = 80;

}  // namespace gpubench::detail
