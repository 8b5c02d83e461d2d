// Builds programs, and keeps their objects by source, included headers and flags.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "shared/toolchain.hpp"
#include "tune/compile/units.hpp"

namespace gpubench::detail::tools::tuning {

using stop_check = std::function<bool()>;

/// A new folder, removed with all that it holds.
class temporary_folder {
 public:
  explicit temporary_folder(const std::filesystem::path& parent);
  temporary_folder(const temporary_folder&) = delete;
  temporary_folder& operator=(const temporary_folder&) = delete;
  ~temporary_folder();

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// A program, which lasts as long as any copy of this does, or else the reason why there is none.
struct build {
  std::shared_ptr<temporary_folder> folder{};
  std::string messages{};
  bool stopped = false;
  bool shared = false;  ///< Its variants were compiled in namespaces, in one file.
  bool cached = false;
  double compile_seconds = 0;  ///< When it was compiled, which may have been in an earlier run.
  std::vector<std::string> inputs{};  ///< The files that the compiler read.

  explicit operator bool() const { return folder != nullptr; }
  [[nodiscard]] std::string program() const { return *folder / "variants"; }
};

struct cached_variant {
  std::string object{};
  std::size_t slot = 0;
  bool shared = false;
};

/// Several threads, and several processes with one cache, may build at once.
class builder {
 public:
  builder(const std::filesystem::path& source, std::string_view text,
          const std::vector<parameter>& parameters, toolchain tools,
          const std::filesystem::path& cache);

  [[nodiscard]] const source_file& source() const { return source_; }

  build baseline(const std::string& defines, const stop_check& stop);
  /// Each variant's slot is its place in `points`.
  build variants(const std::string& defines, std::span<const point> points, const stop_check& stop);

  /// Where that variant was compiled before, from files that are still the same.
  std::optional<cached_variant> find(const std::string& defines, const point& values,
                                     bool or_shared);
  build link(const cached_variant& kept, const stop_check& stop);

  /// Of the files' contents. Throws if one has changed since it was first read.
  std::string digest(const std::vector<std::string>& files);
  /// "kernel.cuh uses TUNE_ITEMS" for the first of the files, the source aside, that uses one.
  std::string parameter_user(const std::vector<std::string>& files);
  /// Whether the source or any of the files uses the macro.
  bool uses(const std::vector<std::string>& files, const std::string& macro);

 private:
  struct known_file {
    std::filesystem::file_time_type written{};
    std::size_t hash = 0;
    std::vector<std::string> parameters{};
  };

  known_file look_at(const std::string& path);
  [[nodiscard]] std::filesystem::path entry_for(const std::string& unit, bool shared) const;
  std::optional<cached_variant> read_entry(const std::string& unit, bool shared);
  build compile(const std::string& unit, const std::vector<std::string>& held,
                const stop_check& stop);

  std::filesystem::path path_;
  source_file source_;
  toolchain tools_;
  std::filesystem::path cache_;
  std::string identity_;  ///< All that every unit's object depends on, besides its inputs.
  std::mutex mutex_;
  std::map<std::string, known_file> files_;
};

/// The prerequisites of the rule in a Makefile of dependencies.
std::vector<std::string> read_dependencies(std::string_view rule);

}  // namespace gpubench::detail::tools::tuning
