// `gpubench ab`: the changes between two benchmark programs, from fresh processes of each.
#include "ab/alternation.hpp"
#include "compare/regression_check.hpp"
#include "shared/process.hpp"
#include "shared/status_line.hpp"
#include "shared/toolchain.hpp"
#include "verbs.hpp"

namespace gpubench::detail::tools {
namespace {

/// A benchmark program that gave no results. `ab` ends with `status`.
struct program_fault {
  std::string message;
  int status;
};

/// A bare name is a file of this folder, or else one on PATH.
fs::path located(const std::string& program) {
  std::error_code unreadable;
  const bool here =
      program.find('/') == std::string::npos && fs::is_regular_file(program, unreadable);
  return here ? fs::path(".") / program : find_program(program);
}

report run_program(const std::string& program, const strings& flags) {
  strings command{located(program), "--json", "-"};
  if (std::ranges::count(flags, "--quiet") == 0) command.emplace_back("--quiet");
  append(command, flags);
  const finished_process done = run_process(command, interrupted);
  if (interrupted()) throw program_fault{"interrupted\n", 128 + signal_guard::received()};

  const auto fault = [&](const std::string& more, int status) {
    const std::size_t tail = done.err.size() - std::min<std::size_t>(done.err.size(), 2000);
    return program_fault{"'" + program + "' " + done.ending() + more + "\n" + done.err.substr(tail),
                         status};
  };
  if (done.status != exit_status::success && done.status != exit_status::case_failed) {
    const bool known = done.status == exit_status::bad_usage || done.status == exit_status::no_gpu;
    throw fault("", known ? done.status : exit_status::case_failed);
  }
  try {
    return parse_printed_report(done.out);
  } catch (const usage_error& cause) {
    throw fault(std::string(" and wrote no results to '--json -': ") + cause.what(),
                done.status == exit_status::success ? exit_status::bad_usage : done.status);
  }
}

}  // namespace

int ab_main(command_line& line, const terminal& io) {
  const std::string& base = line.require({"BASE", "The earlier benchmark program"});
  const std::string& next = line.require({"NEW", "The later benchmark program"});
  const auto& most_rounds = line.add<std::size_t>(
      {"--rounds N", "The most runs of each program (default 20)", least_rounds, 1000}, 20);
  const regression_check check{line};
  const strings flags = line.after_dashes("Flags after -- go to both programs");
  if (!line.parse()) return exit_status::success;

  const output_claims held = check.claim({located(base), located(next)});
  if (base.ends_with(".json") || next.ends_with(".json")) {
    throw usage_error("ab runs two programs; for result files, use gpubench compare");
  }
  for (const std::string& given : flags) {
    const std::string name = given.substr(0, given.find('='));
    if (name == "--json" || name == "--resume" || name == "--list") {
      throw usage_error("ab takes fresh results from each process, so it cannot pass on " + name);
    }
  }
  const signal_guard signals;
  const double start = steady_seconds();
  std::deque<report> runs;
  const auto measure = [&](side which) {
    const std::string& program = which == side::base ? base : next;
    const status_line status(io);
    status.draw(progress_text(runs.size(), 2 * most_rounds, steady_seconds() - start, program,
                              io.err_columns - 1));
    return run_program(program, flags);
  };
  try {
    const change_rules rules{.threshold_percent = check.threshold_percent, .allow = check.allow};
    return check.conclude(alternate(measure, rules, most_rounds, runs), io);
  } catch (const program_fault& fault) {
    io.err << "gpubench: " << fault.message;
    return fault.status;
  }
}

}  // namespace gpubench::detail::tools
