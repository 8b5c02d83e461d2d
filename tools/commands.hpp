// The subcommands: for each, its options and a function that returns the exit status.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "compare/changes.hpp"
#include "shared/files.hpp"

namespace gpubench::detail::tools {

/// What `compare` and `ab` share.
struct gate_options {
  change_rules rules{};
  std::vector<std::string> fail_on{"slower"};
  std::string markdown_path{};
  std::string json_path{};
};

struct compare_options {
  std::string base_path{};
  std::string new_path{};
  gate_options gate{};
};

struct ab_options {
  std::string base_program{};
  std::string new_program{};
  std::vector<std::string> program_flags{};
  std::size_t most_rounds = 20;
  gate_options gate{};
};

struct report_options {
  std::vector<std::string> paths{};
  std::string output_path{};
};

struct export_options {
  std::string path{};
  std::string format{};
  std::string output_path{};
};

struct merge_options {
  std::vector<std::string> paths{};
  std::string output_path{};
};

struct tune_options {
  std::string source{};
  std::string folder{};
  std::vector<std::string> benchmarks{};
  std::vector<std::string> axes{};
  std::vector<std::string> ranges{};
  std::vector<std::string> devices{};
  std::vector<std::string> program_flags{};
  std::vector<std::string> compiler_flags{};
  std::string compiler{};
  std::string build_cache{};
  std::string search = "guided";
  std::string shard = "0/1";
  std::uint64_t seed = 1;
  double budget_seconds = 300;
  double threshold_percent = 1;
  std::optional<double> kill_after_seconds{};
  std::optional<std::size_t> most_trials{};
  std::optional<std::size_t> jobs{};
  std::size_t batch = 8;
  std::size_t finalists = 3;
  bool resume = false;
};

int run_compare(const compare_options& given, const terminal& io);
int run_ab(const ab_options& given, const terminal& io);
int run_report(const report_options& given, const terminal& io);
int run_export(const export_options& given, const terminal& io);
int run_merge(const merge_options& given, const terminal& io);
int run_tune(const tune_options& given, const terminal& io);

/// The whole command. `args` lacks the program's name. Errors go to `io.err`.
int run_command(std::vector<std::string> args, const terminal& io);

}  // namespace gpubench::detail::tools
