// `gpubench tune`: shares the budget among the compile-time cases, and searches and confirms each.
#include <algorithm>
#include <map>
#include <ostream>

#include <fmt/format.h>

#include <gpubench/app/detail/open_device.hpp>
#include <gpubench/app/detail/signals.hpp>

#include "commands.hpp"
#include "shared/status_line.hpp"
#include "tune/confirm/finalists.hpp"
#include "tune/identity.hpp"
#include "tune/search/pipeline.hpp"
#include "tune/settings.hpp"
#include "tune/store/folder.hpp"

namespace gpubench::detail::tools {
namespace tuning {
namespace {

bool interrupted() { return signal_guard::received() != 0; }

void stop_if_interrupted() {
  if (interrupted()) throw error("interrupted");
}

bool is_ok(const trial& tried) { return tried.status == trial_status::ok; }

/// One for each of the case's variants. A failure in the confirmation overrules a success.
std::vector<trial> trials_of(const case_key& key, const std::vector<journal_entry>& entries) {
  std::vector<trial> trials;
  std::map<std::string, std::size_t> places;
  for (const journal_entry& entry : entries) {
    if (!entry.tried || entry.key != key) continue;
    const auto [place, added] = places.try_emplace(entry.tried->variant, trials.size());
    if (added) trials.push_back(*entry.tried);
    if (!is_ok(*entry.tried)) trials[place->second] = *entry.tried;
  }
  return trials;
}

class session {
 public:
  session(const tune_options& given, const terminal& io)
      : given_(given),
        io_(io),
        settings_(check_settings(given)),
        tools_(settings_.cuda, given.compiler, on_host() ? "" : settings_.device.architecture,
               given.compiler_flags),
        folder_(given.folder, settings_.source.filename(), settings_.declared.parameters),
        journal_(folder_.path() / journal_name(settings_.searching)),
        builder_(
            settings_.source, settings_.text, settings_.declared.parameters, tools_,
            given.build_cache.empty() ? (folder_.path() / "cache").native() : given.build_cache),
        status_(io) {}

  int run() {
    build_baseline();
    const std::vector<tuning_case> cases =
        list_cases(baseline_, settings_.device.architecture, given_.benchmarks, given_.axes,
                   given_.program_flags, interrupted);
    for (const tuning_case& subject : cases)
      static_cast<void>(space(settings_.declared, subject.sizes));
    open_journal();
    auto left = std::ranges::count_if(cases, [&](auto& subject) { return !finished(subject.key); });
    for (const tuning_case& subject : cases) {
      const winner entry = finished(subject.key) ? *folder_.find(subject.key)
                                                 : tune(subject, static_cast<double>(left--));
      status_.clear();
      io_.out << console_summary(entry, io_.columns) << std::flush;
      if (!entry.trials.empty() && std::ranges::none_of(entry.trials, is_ok)) all_measured_ = false;
    }
    for (const winner& entry : folder_.outdated()) {
      status_.notice(title_of(entry.key) + ": winners.hpp leaves out its winner, " + entry.variant +
                     ", which lacks a parameter that the source has now; tune it again");
    }
    io_.out << fmt::format(
        "Compiled {} in {:.1f} s of all cores' time. The results are in {} and {}\n",
        counted(costs_.compiled, "variant"), costs_.compile_seconds,
        printable(folder_.results_path().native()), printable(folder_.header_path().native()));
    return all_measured_ ? exit_status::success : exit_status::case_failed;
  }

 private:
  [[nodiscard]] bool on_host() const { return settings_.devices[0] == "host"; }
  [[nodiscard]] bool sharded() const { return settings_.searching.shard_count > 1; }
  [[nodiscard]] double elapsed() const { return steady_seconds() - start_; }
  [[nodiscard]] double seconds_left() const { return given_.budget_seconds - elapsed(); }

  void step(const std::string& text) {
    stop_if_interrupted();
    status_.show(text, seconds_left());
  }

  void build_baseline() {
    step("building the baseline");
    baseline_ = builder_.baseline({}, interrupted);
    stop_if_interrupted();
    if (!baseline_) {
      status_.clear();
      io_.err << baseline_.messages;
      throw usage_error("the baseline (TUNE_BASE=1) does not build: " +
                        builder_.source().baseline_complaint(baseline_.messages));
    }
    const auto in_flags = builder_.source().parameters_in(join(given_.compiler_flags, " "));
    for (const std::string& why :
         {in_flags.empty() ? "" : "a compiler flag uses " + in_flags[0],
          builder_.parameter_user(baseline_.inputs), builder_.source().why_not_shared()}) {
      if (!why.empty()) sharing_.refuted = why;
    }
    for (const parameter& range : settings_.declared.parameters) {
      if (builder_.uses(baseline_.inputs, range.macro) ||
          std::ranges::count(in_flags, range.macro) > 0)
        continue;
      status_.notice("warning: nothing that the baseline compiles names " + range.macro +
                     "; unless a header of the variants does, it is misspelt");
    }
  }

  void open_journal() {
    entries_ = journal_.begin(
        identity_of(given_, settings_, tools_, builder_.digest(baseline_.inputs)), given_.resume);
    if (!entries_.empty()) start_ -= entries_.back().seconds;
  }

  void note(journal_entry entry) {
    entry.seconds = elapsed();
    journal_.append(entry);
    entries_.push_back(std::move(entry));
  }

  /// Other shards' trials, for a run that joins them or shares their folder.
  [[nodiscard]] std::vector<trial> known_trials(const case_key& key, bool with_siblings) const {
    std::vector<journal_entry> all = with_siblings ? journal_.siblings() : decltype(all){};
    all.insert(all.end(), entries_.begin(), entries_.end());
    return trials_of(key, all);
  }

  /// Whether an earlier run confirmed the case, with no less budget than this one has.
  [[nodiscard]] bool finished(const case_key& key) const {
    const auto last =
        std::ranges::find(entries_.rbegin(), entries_.rend(), key, &journal_entry::key);
    if (last == entries_.rend() || !last->confirmed) return false;
    const search_limits& had = *last->confirmed;
    const std::optional<winner> kept = folder_.find(key);
    return kept && had.budget_seconds >= given_.budget_seconds &&
           (!had.trials || (given_.most_trials && given_.most_trials <= had.trials)) &&
           (sharded() || kept->trials.size() >= known_trials(key, true).size());
  }

  winner tune(const tuning_case& subject, double cases_left) {
    const space variants(settings_.declared, subject.sizes);
    const bool joining = given_.resume && !sharded();
    winner entry{.key = subject.key,
                 .device = settings_.device.name,
                 .ranges = variants.parameters(),
                 .constraints = variants.constraint_texts(),
                 .trials = known_trials(subject.key, joining)};
    if (seconds_left() <= 0 && entry.trials.empty()) return leave_untried(entry, out_of_budget);

    step("measuring the baseline");
    const runner timer(subject, baseline_, given_.program_flags, given_.kill_after_seconds,
                       {.device = settings_.devices[0], .careful = true, .stop = interrupted});
    if (timer.rows().empty()) return leave_untried(entry, nullptr);
    entry.verified = timer.verified();
    if (!entry.verified) {
      status_.notice(subject.key.benchmark + " has no verify hook, so a wrong variant could win");
    }

    const double build_seconds = baseline_.compile_seconds;
    const auto contenders = static_cast<double>(given_.finalists + 1);
    const double final_seconds =
        1.2 * build_seconds * std::ceil(contenders / static_cast<double>(settings_.jobs)) +
        usual_rounds * contenders * timer.baseline_run_seconds();
    // A share too small to learn anything in would waste the budget on every case.
    const double share = std::min(
        seconds_left(), std::max(seconds_left() / cases_left, 3 * build_seconds + final_seconds));
    const double deadline = steady_seconds() + share;
    std::string defines = subject.defines;
    const bool exhausted = explore(variants, timer, entry.trials, defines,
                                   deadline - std::min(final_seconds, share / 2), deadline);
    entry.trials = known_trials(subject.key, joining);
    if (entry.trials.empty()) {
      return leave_untried(entry, !exhausted  ? out_of_budget
                                  : sharded() ? nullptr
                                              : "the constraints allow no variant");
    }
    conclude(variants, timer,
             {.defines = defines,
              .device = settings_.devices[0],
              .jobs = settings_.jobs,
              .threshold = given_.threshold_percent / 100,
              .deadline = deadline,
              .interrupted = interrupted,
              .on_step = [this](const std::string& text) { step(text); }},
             entry);
    return entry;
  }

  static constexpr const char* out_of_budget =
      "the budget ran out; raise --budget and add --resume";

  /// An earlier winner stays. With a `fault`, the command fails.
  winner leave_untried(const winner& entry, const char* fault) {
    if (fault != nullptr) {
      status_.notice(title_of(entry.key) + ": " + fault);
      all_measured_ = false;
    }
    const descriptor held = folder_.lock([&] { step("waiting for another shard"); });
    const winner kept = folder_.find(entry.key).value_or(entry);
    folder_.keep(kept);
    return kept;
  }

  /// Returns whether no variant is left.
  bool explore(const space& variants, const runner& timer, const std::vector<trial>& earlier,
               std::string& defines, double deadline, double latest) {
    search searcher(variants, settings_.searching);
    std::size_t tried = 0;
    std::size_t failed = 0;
    double best = 0;
    const auto count = [&](const trial& done) {
      ++tried;
      if (!is_ok(done)) ++failed;
      best = std::max(best, done.speedup.value_or(0));
    };
    for (const trial& done : earlier) {
      if (const auto values = variants.from_macros(done.parameters))
        searcher.report(*values, done.speedup);
      count(done);
    }
    const case_key& key = timer.subject().key;
    const std::size_t most = given_.most_trials.value_or(std::numeric_limits<std::size_t>::max());
    const search_costs spent = run_search(
        variants, searcher, builder_, timer, defines, sharing_,
        {.jobs = settings_.jobs,
         .batch = given_.batch,
         .devices = settings_.devices,
         .most_trials = most - std::min(most, tried),
         .deadline = deadline,
         .latest = failed < tried ? deadline : latest,
         .build_seconds = baseline_.compile_seconds,
         .interrupted = interrupted,
         .on_trial =
             [&](const trial& done) {
               note({.key = key, .tried = done});
               count(done);
             },
         .on_tick =
             [&] {
               status_.show(fmt::format("{}: {} tried, {} failed, best {}", title_of(key), tried,
                                        failed, best > 0 ? times(best) : "none"),
                            seconds_left());
             }});
    stop_if_interrupted();
    costs_.compiled += spent.compiled;
    costs_.compile_seconds += spent.compile_seconds;
    if (!sharing_.refuted.empty() && given_.batch > 1 && !std::exchange(told_of_sharing_, true)) {
      status_.notice("each variant is compiled by itself, which is slower: " + sharing_.refuted);
    }
    return spent.exhausted;
  }

  void conclude(const space& variants, const runner& timer, final_plan plan, winner& entry) {
    const descriptor held = folder_.lock([&] { step("waiting for another shard"); });
    if (const auto earlier = folder_.find(entry.key); earlier && earlier->parameters) {
      plan.incumbent = variants.from_macros(*earlier->parameters);
      if (!plan.incumbent || !variants.allows(*plan.incumbent)) {
        status_.notice("the earlier winner, " + earlier->variant +
                       ", is no variant of this source now");
        plan.incumbent.reset();
      }
    }
    // If the finalists all fail in builds of their own, the next best get their turn.
    for (int attempt = 0; attempt < 3; ++attempt) {
      plan.finalists.clear();
      for (const std::size_t i : pick_finalists(entry.trials, given_.finalists)) {
        const auto values = variants.from_macros(entry.trials[i].parameters);
        if (values && values != plan.incumbent) plan.finalists.push_back(*values);
      }
      const winner blank = entry;
      hold_final(variants, builder_, timer, plan, entry);
      std::size_t failures = 0;
      for (const trial& finalist : entry.finalists) {
        if (is_ok(finalist)) continue;
        note({.key = entry.key, .tried = finalist});
        if (variants.from_macros(finalist.parameters) != plan.incumbent) ++failures;
      }
      if (failures == 0 || failures < plan.finalists.size() || attempt == 2) break;
      entry = blank;
      entry.trials = known_trials(entry.key, given_.resume && !sharded());
    }
    entry.trials = known_trials(entry.key, given_.resume || sharded());
    if (!entry.parameters && std::ranges::none_of(entry.trials, is_ok))
      entry.outcome = outcome_kind::untried;
    folder_.keep(entry);
    note({.key = entry.key, .confirmed = search_limits{given_.budget_seconds, given_.most_trials}});
  }

  double start_ = steady_seconds();
  const tune_options& given_;
  const terminal& io_;
  tune_settings settings_;
  toolchain tools_;
  tuning_folder folder_;
  trial_journal journal_;
  builder builder_;
  status_line status_;
  build baseline_;
  std::vector<journal_entry> entries_;
  sharing sharing_;
  search_costs costs_;
  bool told_of_sharing_ = false;
  bool all_measured_ = true;
};

}  // namespace
}  // namespace tuning

int run_tune(const tune_options& given, const terminal& io) {
  const signal_guard signals;
  try {
    return tuning::session(given, io).run();
  } catch (const error& problem) {
    if (tuning::interrupted()) {  // Whatever it cut short may have complained first.
      print_error("interrupted; the same command with --resume goes on", io);
      return 128 + signal_guard::received();
    }
    if (dynamic_cast<const no_gpu_error*>(&problem) == nullptr) throw;
    print_error(problem.what(), io);
    return exit_status::no_gpu;
  }
}

}  // namespace gpubench::detail::tools
