// The result files of a run.
#pragma once

#include <cstdio>
#include <exception>
#include <filesystem>
#include <iostream>
#include <map>
#include <optional>
#include <string>

#include <fcntl.h>
#include <unistd.h>

#include <gpubench/core/error.hpp>
#include <gpubench/core/report.hpp>
#include <gpubench/report/csv.hpp>
#include <gpubench/report/detail/file.hpp>
#include <gpubench/report/json.hpp>
#include <gpubench/report/markdown.hpp>

namespace gpubench::detail {

class outputs {
 public:
  /// Checks every path. If one is standard output, all else that is printed goes to standard error.
  explicit outputs(std::map<std::string, std::string> paths) : paths_(std::move(paths)) {
    std::map<std::filesystem::path, std::string> taken;
    for (auto& [format, path] : paths_) {
      if (path == "/dev/stdout") path = "-";
      const std::filesystem::path target = claim_output(path);
      if (!target.empty() && !taken.emplace(target, format).second) {
        throw usage_error("--" + taken[target] + " and --" + format + " both write to '" + path +
                          "'");
      }
    }
    if (!taken.contains("-")) return;
    // Not flushed first: what is still buffered must not reach the results either.
    standard_output_ = descriptor(::fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3));
    ::dup2(STDERR_FILENO, STDOUT_FILENO);
  }
  outputs(const outputs&) = delete;
  outputs& operator=(const outputs&) = delete;

  ~outputs() {
    if (standard_output_.get() < 0) return;
    std::cout.flush();
    std::fflush(stdout);
    ::dup2(standard_output_.get(), STDOUT_FILENO);
  }

  /// The path for `format`, if that is an ordinary file.
  [[nodiscard]] std::optional<std::string> file(const std::string& format) const {
    const auto found = paths_.find(format);
    if (found == paths_.end() || found->second == "-" ||
        replaceable_target(found->second).empty()) {
      return std::nullopt;
    }
    return found->second;
  }

  /// Beside the first ordinary file.
  [[nodiscard]] std::optional<std::string> journal_path() const {
    for (const char* format : {"json", "csv", "md"}) {
      if (const auto path = file(format)) return *path + ".journal";
    }
    return std::nullopt;
  }

  /// Tries every file, and then throws the first error.
  void write(const report& run) const {
    std::exception_ptr problem;
    for (const auto& [format, path] : paths_) {
      try {
        const std::string text = format == "json"  ? to_json(run)
                                 : format == "csv" ? to_csv(run)
                                                   : to_markdown(run);
        if (path == "-") {
          write_all(standard_output_.get(), text, "standard output");
        } else if (path == "/dev/stderr") {
          // Reopened, it would have its own offset.
          write_all(STDERR_FILENO, text, "standard error");
        } else {
          replace_file(path, text);
        }
      } catch (const usage_error&) {
        if (!problem) problem = std::current_exception();
      }
    }
    if (problem) std::rethrow_exception(problem);
  }

 private:
  std::map<std::string, std::string> paths_;
  descriptor standard_output_;
};

}  // namespace gpubench::detail
