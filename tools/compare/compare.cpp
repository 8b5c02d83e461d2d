// `gpubench compare` and `gpubench ab`: two ways to a list of changes, and one gate.
#include <algorithm>
#include <filesystem>
#include <map>
#include <ostream>
#include <set>

#include <gpubench/measure/detail/host_device.hpp>
#include <gpubench/report/detail/progress.hpp>

#include "commands.hpp"
#include "compare/output.hpp"
#include "shared/process.hpp"

namespace gpubench::detail::tools {
namespace {

/// Checks the flags when it is made, so that a slip costs no measuring.
class gate {
 public:
  gate(const gate_options& given, const std::vector<std::string>& inputs) : given_(given) {
    // A row that newly fails trips every gate: it could hide any slowdown.
    const std::map<std::string, std::set<outcome>> meanings{
        {"slower", {outcome::failed, outcome::slower}},
        {"missing", {outcome::failed, outcome::missing, outcome::skipped}},
        {"undecided", {outcome::failed, outcome::undecided}},
        {"failed", {outcome::failed}},
        {"none", {}}};
    for (const auto& name : given.fail_on) {
      if (!meanings.contains(name)) {
        throw usage_error(unknown_name("--fail-on value", name,
                                       {"slower", "missing", "undecided", "failed", "none"}));
      }
      trips_on_.insert(meanings.at(name).begin(), meanings.at(name).end());
    }
    check_outputs({given.markdown_path, given.json_path}, inputs);
  }

  [[nodiscard]] int conclude(const change_list& changes, const terminal& io) const {
    const bool tripped = std::ranges::any_of(
        changes.rows, [&](const row_change& change) { return trips_on_.contains(change.kind); });
    const auto& [rules, fail_on, markdown_path, json_path] = given_;
    if (!markdown_path.empty()) write_output(markdown_path, changes_markdown(changes, tripped), io);
    if (!json_path.empty()) write_output(json_path, changes_json(changes, tripped), io);
    if (markdown_path != "-" && json_path != "-") {
      write_output("-", changes_console(changes, io.columns), io);
    }
    if (tripped) return exit_status::gate_tripped;
    const bool compared =
        std::ranges::any_of(changes.rows, [](auto& change) { return change.time.has_value(); });
    if (!compared && !trips_on_.empty()) {
      throw usage_error("nothing was compared: no row has a time in both runs");
    }
    return exit_status::success;
  }

 private:
  const gate_options& given_;
  std::set<outcome> trips_on_;
};

/// A benchmark program that gave no results. `ab` ends with `status`.
struct program_fault {
  std::string message;
  int status;
};

report run_program(const std::string& program, const std::vector<std::string>& flags) {
  const bool here =
      program.find('/') == std::string::npos && std::filesystem::is_regular_file(program);
  std::vector<std::string> command{here ? "./" + program : program, "--json", "-"};
  if (std::ranges::count(flags, "--quiet") == 0) command.emplace_back("--quiet");
  command.insert(command.end(), flags.begin(), flags.end());
  const finished_process done = run_process(command);

  const auto fault = [&](const std::string& what, int status) {
    const std::size_t tail = done.err.size() - std::min<std::size_t>(done.err.size(), 2000);
    return program_fault{"'" + program + "' " + what + "\n" + done.err.substr(tail), status};
  };
  if (done.status == exit_status::bad_usage || done.status == exit_status::no_gpu) {
    throw fault(done.ending(), done.status);
  }
  if (done.status != exit_status::success && done.status != exit_status::case_failed) {
    throw fault(done.ending(), exit_status::case_failed);
  }
  try {
    return parse_printed_report(done.out);
  } catch (const usage_error& cause) {
    throw fault(done.ending() + " and wrote no results to '--json -': " + cause.what(),
                done.status == exit_status::success ? exit_status::bad_usage : done.status);
  }
}

}  // namespace

int run_compare(const compare_options& given, const terminal& io) {
  const gate judge(given.gate, {given.base_path, given.new_path});
  const report base = load_report(given.base_path);
  const report next = load_report(given.new_path);
  return judge.conclude(compare_runs(base, next, given.gate.rules), io);
}

int run_ab(const ab_options& given, const terminal& io) {
  const gate judge(given.gate, {given.base_program, given.new_program});
  if (given.base_program.ends_with(".json") || given.new_program.ends_with(".json")) {
    throw usage_error("ab runs two programs; for result files, use gpubench compare");
  }
  for (const auto& flag : given.program_flags) {
    const std::string name = flag.substr(0, flag.find('='));
    if (name == "--json" || name == "--resume" || name == "--list") {
      throw usage_error("ab takes fresh results from each process, so it cannot pass on " + name);
    }
  }
  const auto show = [&](const std::string& line) {
    if (io.interactive) io.err << "\r\x1b[K" << line << std::flush;
  };
  const double start = steady_seconds();
  std::size_t done = 0;
  alternation rounds(given.gate.rules, given.most_rounds);
  try {
    const change_list changes = rounds.run([&](side which) {
      const std::string& program = which == side::base ? given.base_program : given.new_program;
      const double elapsed = steady_seconds() - start;
      show(progress_text(done++, 2 * given.most_rounds, elapsed, program, io.columns - 1));
      report run = run_program(program, given.program_flags);
      show("");
      return run;
    });
    return judge.conclude(changes, io);
  } catch (const program_fault& fault) {
    show("");
    io.err << "gpubench: " << fault.message;
    return fault.status;
  }
}

}  // namespace gpubench::detail::tools
