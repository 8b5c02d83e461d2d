#include <algorithm>
#include <set>

#include <gpubench/core/detail/numbers.hpp>
#include <gpubench/report/detail/journal_file.hpp>
#include <gpubench/report/detail/serialize.hpp>

#include "tune/store/format.hpp"

namespace gpubench::detail::tools::tuning {

// Outside the unnamed namespace, where the codec's argument-dependent lookup would miss them.
void each_field(record_of<case_key> auto& key, auto& field) {
  field("benchmark", key.benchmark, presence::required);
  field("axes", key.axes);
  field("architecture", key.architecture, presence::required);
}

void each_field(record_of<parameter> auto& range, auto& field) {
  field("macro", range.macro, presence::required);
  field("label", range.label, presence::required);
  field("start", range.first, presence::required);
  field("end", range.last, presence::required);
  field("step", range.step, presence::required);
}

void each_field(record_of<trial> auto& tried, auto& field) {
  field("variant", tried.variant, presence::required);
  field("parameters", tried.parameters, presence::required);
  field("status", tried.status, presence::required);
  field("reason", tried.reason);
  const auto if_ok = tried.status == trial_status::ok ? presence::required : presence::optional;
  field("speedup", tried.speedup, if_ok);
  field("worst_speedup", tried.worst_speedup, if_ok);
  field("samples", tried.samples);
}

void each_field(record_of<row_speedup> auto& row, auto& field) {
  field("name", row.name);
  field("axes", row.axes);
  field("weight", row.weight);
  field("speedup", row.speedup);
}

void each_field(record_of<winner> auto& entry, auto& field) {
  each_field(entry.key, field);
  field("device", entry.device);
  field("outcome", entry.outcome, presence::required);
  field("parameters", entry.parameters);
  field("variant", entry.variant);
  field("speedup", entry.speedup, presence::required);
  field("speedup_low", entry.low);
  field("speedup_high", entry.high);
  field("worst_speedup", entry.worst_speedup);
  field("verified", entry.verified);
  field("rounds", entry.rounds);
  field("rows", entry.rows);
  field("ranges", entry.ranges);
  field("constraints", entry.constraints);
  field("finalists", entry.finalists);
  field("trials", entry.trials);
}

void each_field(record_of<tuning_results> auto& results, auto& field) {
  field("source", results.source, presence::required);
  field("gpubench_version", results.gpubench_version);
  field("winners", results.winners, presence::required);
}

void each_field(record_of<search_limits> auto& limits, auto& field) {
  field("budget_seconds", limits.budget_seconds, presence::required);
  field("max_trials", limits.trials);
}

void each_field(record_of<journal_entry> auto& entry, auto& field) {
  field("elapsed_seconds", entry.seconds, presence::required);
  field("case", entry.key, presence::required);
  field("trial", entry.tried);
  field("confirmed", entry.confirmed);
}

namespace {

constexpr int tuning_format = 1;
constexpr const char* results_kind = "tuning-results";
constexpr const char* journal_kind = "tuning-journal";

json opening(const char* kind) { return {{"format", tuning_format}, {"kind", kind}}; }

bool is_of_kind(const json& document, const char* kind) {
  if (!document.is_object() || document.value("kind", json()) != kind) return false;
  if (const json format = document.value("format", json()); format != tuning_format) {
    throw usage_error("it has format " + dump_line(format) + ", and this gpubench reads " +
                      std::to_string(tuning_format) + "; use a newer gpubench");
  }
  return true;
}

/// A line for each key of a winner, and for each trial.
void lay_out(std::string& text, const json& value, std::size_t depth) {
  const bool spread =
      value.is_array() ? !value.empty() && value[0].is_object() : value.is_object() && depth <= 2;
  if (!spread) {
    text += dump_line(value);
    return;
  }
  text += value.is_array() ? '[' : '{';
  for (auto member = value.begin(); member != value.end(); ++member) {
    text.append(member == value.begin() ? "\n" : ",\n").append(depth + 1, ' ');
    if (value.is_object()) text += dump_line(member.key()) + ": ";
    lay_out(text, *member, depth + 1);
  }
  text.append("\n").append(depth, ' ').append(value.is_array() ? "]" : "}");
}

}  // namespace

std::string results_text(const tuning_results& results) {
  json document = opening(results_kind);
  document.update(encode(results));
  std::string text;
  lay_out(text, document, 0);
  return text + '\n';
}

std::optional<tuning_results> parse_results(std::string_view text) {
  // A large file of another kind is not worth parsing.
  if (text.find(results_kind) == std::string_view::npos) return std::nullopt;
  const json document = try_parse(text);
  if (!is_of_kind(document, results_kind)) return std::nullopt;
  return decode<tuning_results>(document, "results");
}

std::optional<journal_contents> parse_journal(std::string_view text) {
  std::optional<journal_contents> found;
  const std::string_view whole_lines = read_journal_lines(text, [&](const json& line) {
    if (found && !line.is_discarded()) {
      found->entries.push_back(decode<journal_entry>(line, "the entry"));
    } else if (is_of_kind(line, journal_kind)) {
      found = {decode<run_identity>(line.value("identity", json()), "identity")};
    } else {
      throw usage_error("it is damaged, or this is not a tuning journal");
    }
  });
  if (found) found->whole_bytes = whole_lines.size();
  return found;
}

trial_journal::trial_journal(const std::filesystem::path& path)
    : file_(std::make_unique<journal_file>(path, "give each run its own folder or shard")) {}

trial_journal::~trial_journal() = default;

std::vector<journal_entry> trial_journal::begin(const run_identity& identity, bool resume) {
  identity_ = identity;
  const std::string_view text = file_->earlier();
  auto earlier =
      resume ? in_context(file_->path(), [&] { return parse_journal(text); }) : std::nullopt;
  if (earlier) {
    for (const auto& setting : identity) {
      if (std::ranges::find(earlier->identity, setting) != earlier->identity.end()) continue;
      throw usage_error("cannot resume '" + file_->path() + "': this run differs in its " +
                        setting.first + "; drop --resume to search again");
    }
    file_->begin(text.substr(0, earlier->whole_bytes));
    return std::move(earlier->entries);
  }
  file_->set_aside();
  json first = opening(journal_kind);
  first["identity"] = encode(identity);
  file_->begin(dump_line(first) + '\n');
  return {};
}

void trial_journal::append(const journal_entry& entry) {
  json line = encode(entry);
  line.erase(entry.tried ? "confirmed" : "trial");
  file_->append(line);
}

std::vector<journal_entry> trial_journal::siblings() const {
  const std::filesystem::path own = file_->path();
  std::set<std::filesystem::path> paths;
  for (const auto& file : std::filesystem::directory_iterator(own.parent_path())) {
    const std::string name = file.path().filename();
    if (name.starts_with("journal.") && name.ends_with(".jsonl") && name != own.filename()) {
      paths.insert(file.path());
    }
  }
  std::vector<journal_entry> entries;
  for (const auto& path : paths) {
    const descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
    if (file.get() < 0 && errno == ENOENT) continue;  // Its shard ended before it had begun.
    if (file.get() < 0) fail_file("read", path.native());
    const auto found =
        in_context(path, [&] { return parse_journal(read_to_end(file.get(), path)); });
    if (!found || found->identity != identity_) continue;
    entries.insert(entries.end(), found->entries.begin(), found->entries.end());
  }
  return entries;
}

}  // namespace gpubench::detail::tools::tuning
