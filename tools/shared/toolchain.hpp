// The commands that compile and link a variant.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace gpubench::detail::tools::tuning {

using command = std::vector<std::string>;

class toolchain {
 public:
  /// `compiler` may be empty, and so may `architecture` ("sm_90"). Throws `usage_error` when the
  /// compiler or gpubench's own headers and libraries are not found.
  toolchain(bool cuda, const std::string& compiler, const std::string& architecture,
            std::vector<std::string> user_flags);

  /// Throws `usage_error` if the compiler would hand `path` to a shell that expands it.
  void check_path(const std::filesystem::path& path, const std::string& advice) const;

  [[nodiscard]] command compile(const std::filesystem::path& unit,
                                const std::filesystem::path& object,
                                const std::filesystem::path& inputs) const;
  [[nodiscard]] command link(const std::filesystem::path& object,
                             const std::filesystem::path& program) const;

  [[nodiscard]] const char* extension() const { return cuda_ ? ".cu" : ".cpp"; }
  /// What the compiler says of itself.
  [[nodiscard]] const std::string& version() const { return version_; }

 private:
  [[nodiscard]] bool user_gave(const std::vector<std::string>& prefixes) const;

  bool cuda_;
  std::vector<std::string> user_flags_;
  command common_;
  command compiling_;
  command libraries_;
  std::string version_;
};

struct found_gpu {
  std::string name{};
  std::string architecture{};
};

/// Without making a context on it. Throws `no_gpu_error`.
found_gpu find_gpu(int index);

}  // namespace gpubench::detail::tools::tuning
