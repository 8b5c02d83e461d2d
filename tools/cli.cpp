// The command line. CLI11 is slow to compile, so no other file of the command includes it.
#include <algorithm>
#include <exception>
#include <ostream>
#include <utility>

#include <CLI/CLI.hpp>

#include <gpubench/app/detail/parse_flags.hpp>
#include <gpubench/core/detail/spelling.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/core/version.hpp>

#include "commands.hpp"

namespace gpubench::detail::tools {
namespace {

void add_list(CLI::App& app, const char* flag, std::vector<std::string>& into, const char* help) {
  app.add_option(flag, into, help)->delimiter(',')->allow_extra_args(false)->type_name("LIST");
}

CLI::Option* add_file(CLI::App& app, const char* flag, std::string& path, const char* help) {
  const auto stream_as_dash = [](const std::string& name) { return name == "stdout" ? "-" : name; };
  return app.add_option(flag, path, help)->type_name("FILE")->transform(stream_as_dash);
}

void add_output(CLI::App& app, std::string& path) {
  add_file(app, "-o,--output", path, "Where to write, or - for standard output")->required();
}

void add_gate_flags(CLI::App& app, gate_options& gate) {
  app.add_option("--threshold", gate.rules.threshold_percent,
                 "The smallest change in time that matters (default 2)")
      ->type_name("PCT");
  add_list(app, "--fail-on", gate.fail_on,
           "What exits 4, besides newly failed rows: slower (default), missing, undecided; or "
           "none");
  add_list(app, "--allow", gate.rules.allow,
           "Compare rows that differ in any of these: cache, clock, device");
  add_file(app, "--md", gate.markdown_path, "Write a pull-request comment");
  add_file(app, "--json", gate.json_path, "Write the changes as JSON");
}

/// Each subcommand's flags, and the options that they fill.
class command_line {
 public:
  command_line() {
    app_.set_version_flag("--version", "gpubench " + std::string(version));
    app_.require_subcommand(0, 1);
    declare_compare();
    declare_ab();
    declare_report();
    declare_export();
    declare_merge();
    declare_tune();
  }

  int run(std::vector<std::string> args, const terminal& io) {
    const std::string name = args.empty() ? "" : args[0];
    // What follows "--" belongs to another program.
    const auto dashes = std::ranges::find(args, "--");
    if ((name == "ab" || name == "tune") && dashes != args.end()) {
      (name == "ab" ? ab_.program_flags : tune_.compiler_flags).assign(dashes + 1, args.end());
      args.erase(dashes, args.end());
    }
    if (!parse_flags(app_, std::move(args))) return exit_status::success;
    if (name == "compare") return run_compare(compare_, io);
    if (name == "ab") return run_ab(ab_, io);
    if (name == "report") return run_report(report_, io);
    if (name == "export") return run_export(export_, io);
    if (name == "merge") return run_merge(merge_, io);
    if (name == "tune") return run_tune(tune_, io);
    throw usage_error("a subcommand is needed: " + join(names_, ", "));
  }

 private:
  CLI::App& subcommand(const std::string& name, const std::string& help) {
    names_.push_back(name);
    return *app_.add_subcommand(name, help);
  }

  void declare_compare() {
    CLI::App& app = subcommand("compare", "Compare two result files; exit 4 on a regression");
    app.add_option("BASE", compare_.base_path, "The earlier result file")->required();
    app.add_option("NEW", compare_.new_path, "The later result file")->required();
    add_gate_flags(app, compare_.gate);
    app.add_option_function<double>(
           "--spread", [this](double percent) { compare_.gate.rules.spread_percent = percent; },
           "The standard deviation of a time between processes, if you have measured it")
        ->type_name("PCT");
  }

  void declare_ab() {
    CLI::App& app = subcommand("ab", "Run two builds in turn until every row is decided");
    app.add_option("BASE", ab_.base_program, "The earlier benchmark program")->required();
    app.add_option("NEW", ab_.new_program, "The later benchmark program")->required();
    app.add_option("--rounds", ab_.most_rounds, "The most runs of each program (default 20)")
        ->type_name("N");
    add_gate_flags(app, ab_.gate);
    app.footer("Flags after -- go to both programs");
  }

  void declare_report() {
    CLI::App& app = subcommand("report", "Write one HTML page of charts and tables");
    app.add_option("RESULT", report_.paths, "Result files; two are also compared")->required();
    add_output(app, report_.output_path);
  }

  void declare_export() {
    CLI::App& app = subcommand("export", "Write a result file in another format");
    app.add_option("RESULT", export_.path, "A result file")->required();
    app.add_option("--format", export_.format, "nvbench, gbench, csv or md")->required();
    add_output(app, export_.output_path);
  }

  void declare_merge() {
    CLI::App& app = subcommand("merge", "Join shards; exit 1 if cases are missing or doubled");
    app.add_option("RESULT", merge_.paths, "The shards' result files")->required();
    add_output(app, merge_.output_path);
  }

  void declare_tune() {
    CLI::App& app =
        subcommand("tune", "Search a source's variants for one that is right and faster");
    const auto add = [&](const char* flag, auto& into, const char* value, const char* help) {
      return app.add_option(flag, into, help)->type_name(value)->allow_extra_args(false);
    };
    app.add_option("SOURCE", tune_.source, "A .cu or .cpp file with %RANGE% lines")->required();
    add("-o,--output", tune_.folder, "DIR", "For the journal, results.json and winners.hpp")
        ->required();
    // As they are: CLI11 would cut a value such as [1,2] into its items.
    const auto add_each = [&](const char* flag, std::vector<std::string>& into, const char* value,
                              const char* help, const std::string& prefix = {}) {
      app.add_option_function<std::string>(
             flag, [&into, prefix](const std::string& text) { into.push_back(prefix + text); },
             help)
          ->type_name(value)
          ->trigger_on_parse();
    };
    add_each("-b,--benchmark", tune_.benchmarks, "NAME", "Tune only these benchmarks");
    add_each("-a,--axis", tune_.axes, "SPEC", "Tune only these values of an axis");
    add_each("--range", tune_.ranges, "SPEC", "Replace a range, as in ipt=7:12:1 or ipt=9");
    add_list(app, "-d,--devices", tune_.devices,
             "GPU numbers, or host (default: 0; host for a .cpp)");
    add("--budget", tune_.budget_seconds, "SECONDS", "Wall time for the whole run (default 300)");
    add("--trials", tune_.most_trials, "N", "The most variants for each compile-time case");
    add("--search", tune_.search, "KIND", "guided (default), random or exhaustive");
    add("--seed", tune_.seed, "N", "For the search's choices (default 1)");
    add("--finalists", tune_.finalists, "N", "How many of the best are confirmed (default 3)");
    add("--threshold", tune_.threshold_percent, "PCT", "The least gain that counts (default 1)");
    app.add_flag("--resume", tune_.resume, "Go on from the folder's journals");
    add("--shard", tune_.shard, "I/N", "Search part I (from 0) of N; auto asks Open MPI or Slurm");
    add("-j,--jobs", tune_.jobs, "N", "Compilers at once (default: all cores but one)");
    add("--batch", tune_.batch, "N", "The most variants compiled in one file (default 8)");
    add("--compiler", tune_.compiler, "PROGRAM", "Instead of nvcc, or of c++ for a .cpp");
    add("--build-cache", tune_.build_cache, "DIR",
        "Where objects are kept (default: cache, in -o)");
    add("--kill-after", tune_.kill_after_seconds, "SECONDS",
        "Fail a variant whose case takes longer");
    add_each("--param", tune_.program_flags, "KEY=VALUE", "A value for state::param", "--param=");
    add_each("--timer", tune_.program_flags, "CLOCK", "As for a benchmark program", "--timer=");
    add_each("--cache", tune_.program_flags, "MODE", "As for a benchmark program", "--cache=");
    app.footer("Flags after -- go to the compiler");
  }

  CLI::App app_{"Works with gpubench's benchmark programs and result files.", "gpubench"};
  std::vector<std::string> names_;
  compare_options compare_;
  ab_options ab_;
  report_options report_;
  export_options export_;
  merge_options merge_;
  tune_options tune_;
};

}  // namespace

int run_command(std::vector<std::string> args, const terminal& io) {
  try {
    return command_line().run(std::move(args), io);
  } catch (const usage_error& fault) {
    print_error(fault.what(), io);
    return exit_status::bad_usage;
  } catch (const std::exception& fault) {
    print_error(fault.what(), io);
    return exit_status::case_failed;
  }
}

}  // namespace gpubench::detail::tools
