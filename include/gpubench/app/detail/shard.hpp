// This process's part of a plan.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include <gpubench/core/detail/numbers.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/suite/detail/axis_choice.hpp>

namespace gpubench::detail {

/// Takes every `count`-th case, so that each shard gets its share of the large ones.
struct shard {
  std::size_t index = 0;
  std::size_t count = 1;
  bool automatic = false;
  int local_rank = 0;  ///< Among the shards on this machine; it picks the default GPU.

  /// The output file of this shard. Ranks that share a command line must not share a file.
  [[nodiscard]] std::string path_for(std::string path) const {
    if (std::size_t place = path.find("{shard}"); place != std::string::npos) {
      for (; place != std::string::npos; place = path.find("{shard}", place)) {
        path.replace(place, 7, std::to_string(index));
      }
      return path;
    }
    if (!automatic || path == "-" || path.starts_with("/dev/")) return path;
    const std::string extension = std::filesystem::path(path).extension();
    return path.insert(path.size() - extension.size(), "." + std::to_string(index));
  }
};

inline shard checked_shard(const std::string& index, const std::string& count) {
  const shard part{parse_integer<std::size_t>(index), parse_integer<std::size_t>(count)};
  if (part.index >= part.count) {
    throw usage_error(index + "/" + count + " is no shard: I counts from 0, and must be below N");
  }
  return part;
}

/// The first that is set of the environment's `names`, which have a space between them; or null.
inline const char* first_variable(std::string_view names) {
  for (const std::string& name : split(names, ' ')) {
    if (const char* const value = std::getenv(name.c_str())) return value;
  }
  return nullptr;
}

/// A job's batch script or shell runs once, yet has the variables of task 0 of all its tasks.
inline bool outside_slurm_step() {
  constexpr std::uint32_t last_ordinary_step = 0xfffffff0;
  if (first_variable("SLURM_JOB_ID SLURM_JOBID") == nullptr) return false;
  const char* const step = first_variable("SLURM_STEP_ID SLURM_STEPID");
  return step == nullptr || read_all<std::uint32_t>(step).value_or(~0U) > last_ordinary_step;
}

inline shard parse_shard(const std::string& text) {
  if (text != "auto") {
    const std::vector<std::string> parts = split(text, '/');
    if (parts.size() != 2) throw usage_error("'" + text + "' is neither I/N nor auto");
    return checked_shard(parts[0], parts[1]);
  }
  // MPI first: under mpirun in a batch script, every rank inherits Slurm's task 0. MPICH, Intel MPI
  // and Cray MPICH set PMI_RANK, and so can srun.
  constexpr std::array<std::array<std::string_view, 3>, 3> launchers{{
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
      {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID PMI_LOCAL_RANK SLURM_LOCALID"},
      {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS SLURM_NTASKS", "SLURM_LOCALID"},
  }};
  for (const auto& names : launchers) {
    const char* const rank = first_variable(names[0]);
    const char* const size = first_variable(names[1]);
    if (rank == nullptr || size == nullptr) continue;
    shard part = checked_shard(rank, size);
    if (&names == &launchers.back() && part.count > 1 && outside_slurm_step()) {
      throw usage_error("auto would run one shard of " + std::string(size) +
                        ", since srun did not start this process; put srun before the command");
    }
    part.automatic = true;
    if (const char* const local_rank = first_variable(names[2])) {
      part.local_rank = parse_integer<unsigned short>(local_rank);
    }
    return part;
  }
  throw usage_error(
      "auto found no OMPI_COMM_WORLD_RANK, PMI_RANK or SLURM_PROCID; use mpirun or srun, or give "
      "I/N");
}

}  // namespace gpubench::detail
