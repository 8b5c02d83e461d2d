// The subcommands: for each, its options and a function that returns the exit status.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "compare/changes.hpp"
#include "files.hpp"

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

int run_compare(const compare_options& given, const terminal& io);
int run_ab(const ab_options& given, const terminal& io);
int run_report(const report_options& given, const terminal& io);
int run_export(const export_options& given, const terminal& io);
int run_merge(const merge_options& given, const terminal& io);

/// The whole command. `args` lacks the program's name. Errors go to `io.err`.
int run_command(std::vector<std::string> args, const terminal& io);

}  // namespace gpubench::detail::tools
