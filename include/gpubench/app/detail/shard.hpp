// This process's part of a plan.
#pragma once

#include <array>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <string>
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
    if (const std::size_t place = path.find("{shard}"); place != std::string::npos) {
      return path.replace(place, 7, std::to_string(index));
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

inline shard parse_shard(const std::string& text) {
  if (text != "auto") {
    const std::vector<std::string> parts = split(text, '/');
    if (parts.size() != 2) throw usage_error("'" + text + "' is neither I/N nor auto");
    return checked_shard(parts[0], parts[1]);
  }
  // Open MPI first: under mpirun in a batch script, every rank inherits Slurm's task 0.
  constexpr std::array<std::array<const char*, 3>, 2> launchers{{
      {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
      {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID"},
  }};
  for (const auto& names : launchers) {
    const char* const rank = std::getenv(names[0]);
    const char* const size = std::getenv(names[1]);
    const char* const local_rank = std::getenv(names[2]);
    if (rank == nullptr || size == nullptr) continue;
    shard part = checked_shard(rank, size);
    part.automatic = true;
    if (local_rank != nullptr) part.local_rank = parse_integer<unsigned short>(local_rank);
    return part;
  }
  throw usage_error(
      "auto found no OMPI_COMM_WORLD_RANK or SLURM_PROCID; use mpirun or srun, or give I/N");
}

}  // namespace gpubench::detail
