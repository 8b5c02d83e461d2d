// CLI11 with gpubench's manners: usage errors that name the nearest flag or command.
#pragma once

#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include <CLI/CLI.hpp>

#include <gpubench/core/error.hpp>
#include <gpubench/core/spelling.hpp>

namespace gpubench::detail {

/// Complains of the first argument that `app` or its chosen command had no use for.
inline void refuse_leftovers(const CLI::App& app) {
  for (const std::string& argument : app.remaining()) {
    if (argument == "--") continue;
    std::vector<std::string> known;
    if (argument.starts_with('-')) {
      for (const CLI::Option* option : app.get_options()) {
        for (const std::string& name : option->get_lnames()) known.push_back("--" + name);
      }
      throw usage_error(unknown_name("flag", argument.substr(0, argument.find('=')), known));
    }
    for (const CLI::App* command : app.get_subcommands({})) known.push_back(command->get_name());
    throw usage_error(known.empty() ? "unexpected argument '" + argument + "'; see --help"
                                    : unknown_name("command", argument, known));
  }
  for (const CLI::App* command : app.get_subcommands()) refuse_leftovers(*command);
}

/// `arguments` are without the program's name. False after printing the help or the version.
inline bool parse_flags(CLI::App& app, std::vector<std::string> arguments) {
  std::reverse(arguments.begin(), arguments.end());
  try {
    app.parse(arguments);
  } catch (const CLI::Success& request) {
    app.exit(request);  // Only prints.
    return false;
  } catch (const CLI::ParseError& problem) {
    refuse_leftovers(app);  // A misspelling is the cause of whatever else seems to be missing.
    throw usage_error(problem.what());
  }
  return true;
}

}  // namespace gpubench::detail
