// CLI11 with gpubench's manners: usage errors that name the nearest flag or command.
#pragma once

#include <algorithm>
#include <cstdio>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <CLI/CLI.hpp>

#include <gpubench/core/detail/spelling.hpp>
#include <gpubench/core/error.hpp>

namespace gpubench::detail {

/// What to say of flags that another tool has, and whose nearest spelling here would mislead.
struct foreign_flags {
  std::string_view names;  ///< With a space between them.
  std::string_view advice;
};

inline std::string unknown_flag(const CLI::App& app, const std::string& name,
                                std::span<const foreign_flags> foreign) {
  for (const auto& [names, advice] : foreign) {
    if ((" " + std::string(names) + " ").find(" " + name + " ") == std::string::npos) continue;
    return "unknown flag '" + name + "'; " + std::string(advice);
  }
  std::vector<std::string> known;
  for (const CLI::Option* option : app.get_options()) {
    for (const std::string& own : option->get_lnames()) known.push_back("--" + own);
  }
  const std::string footer = app.get_footer();
  return unknown_name("flag", name, known) + (footer.empty() ? "" : " (" + footer + ")");
}

/// Complains of the first argument that `app` or its chosen command had no use for.
inline void refuse_leftovers(const CLI::App& app, std::span<const foreign_flags> foreign) {
  for (const std::string& argument : app.remaining()) {
    if (argument == "--") continue;
    if (argument.starts_with('-')) {
      throw usage_error(unknown_flag(app, argument.substr(0, argument.find('=')), foreign));
    }
    std::vector<std::string> known;
    for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
    throw usage_error(known.empty() ? "unexpected argument '" + argument + "'; see --help"
                                    : unknown_name("command", argument, known));
  }
  for (const CLI::App* command : app.get_subcommands()) refuse_leftovers(*command, foreign);
}

/// `arguments` are without the program's name. False after printing the help or the version.
inline bool parse_flags(CLI::App& app, std::vector<std::string> arguments,
                        std::span<const foreign_flags> foreign = {}) {
  std::reverse(arguments.begin(), arguments.end());
  try {
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);  // Only prints.
    return false;
  } catch (const CLI::ParseError& problem) {
    // A misspelling is the cause of whatever else seems to be missing.
    refuse_leftovers(app, foreign);
    throw usage_error(problem.what());
  }
  return true;
}

}  // namespace gpubench::detail
