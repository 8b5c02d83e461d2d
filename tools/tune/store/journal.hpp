// The journal of a search: each trial, on disk as soon as it is known.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include <fmt/format.h>

#include <gpubench/app/detail/shard.hpp>
#include <gpubench/report/detail/journal_file.hpp>

#include "tune/store/format.hpp"

namespace gpubench::detail::tools::tuning {

/// All that must be equal for two runs' trials to be comparable, by name.
using run_identity = std::vector<std::pair<std::string, std::string>>;

struct journal_contents {
  run_identity identity{};
  std::vector<journal_entry> entries{};
  std::size_t whole_bytes = 0;  ///< Up to a torn last line, which is passed over.
};

inline std::optional<journal_contents> parse_journal(std::string_view text) {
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

class trial_journal {
 public:
  /// Takes the shard's file for this run, or throws. Until `begin`, what it holds is untouched.
  trial_journal(const std::filesystem::path& folder, const shard& part)
      : file_(folder / (part.count == 1
                            ? "journal.jsonl"
                            : fmt::format("journal.{}-of-{}.jsonl", part.index, part.count)),
              "give each run its own folder or shard") {}

  /// With `resume`, takes the earlier entries, or throws if they are another run's. Without, it
  /// moves them to a file of the same name and ".old".
  void begin(const run_identity& identity, bool resume) {
    identity_ = identity;
    const std::string_view text = file_.earlier();
    auto earlier =
        resume ? in_context(file_.path(), [&] { return parse_journal(text); }) : std::nullopt;
    if (!earlier) {
      file_.set_aside();
      json first = opening(journal_kind);
      first["identity"] = encode(identity);
      file_.begin(dump_line(first) + '\n');
      return;
    }
    for (const auto& fact : identity) {
      if (std::ranges::count(earlier->identity, fact) > 0) continue;
      throw usage_error("cannot resume '" + file_.path() + "': this run differs in its " +
                        fact.first + "; drop --resume to search again");
    }
    file_.begin(text.substr(0, earlier->whole_bytes));
    entries_ = std::move(earlier->entries);
  }

  [[nodiscard]] const std::vector<journal_entry>& entries() const { return entries_; }

  void append(const journal_entry& entry) {
    json line = encode(entry);
    line.erase(entry.tried ? "confirmed" : "trial");
    file_.append(line);
    entries_.push_back(entry);
  }

  /// One for each of the case's variants. A failure in the confirmation overrules a success.
  [[nodiscard]] std::vector<trial> trials(const case_key& key, bool with_other_shards) const {
    std::vector<journal_entry> all = with_other_shards ? other_shards() : decltype(all){};
    all.insert(all.end(), entries_.begin(), entries_.end());
    std::vector<trial> found;
    std::map<std::string, std::size_t> places;
    for (const journal_entry& entry : all) {
      if (!entry.tried || entry.key != key) continue;
      const auto [place, added] = places.try_emplace(entry.tried->variant, found.size());
      if (added) found.push_back(*entry.tried);
      if (!entry.tried->ok()) found[place->second] = *entry.tried;
    }
    return found;
  }

 private:
  /// The entries of the folder's other journals that have this identity.
  [[nodiscard]] std::vector<journal_entry> other_shards() const {
    const std::filesystem::path own = file_.path();
    const std::filesystem::directory_iterator files(own.parent_path());
    std::vector<journal_entry> all;
    for (const auto& path : std::set<std::filesystem::path>(files, {})) {
      const std::string name = path.filename();
      if (!name.starts_with("journal.") || !name.ends_with(".jsonl") || path == own) continue;
      const descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
      if (file.get() < 0 && errno == ENOENT) continue;  // Its shard ended before it had begun.
      if (file.get() < 0) fail_file("read", path.native());
      const auto found =
          in_context(path, [&] { return parse_journal(read_to_end(file.get(), path)); });
      if (!found || found->identity != identity_) continue;
      all.insert(all.end(), found->entries.begin(), found->entries.end());
    }
    return all;
  }

  journal_file file_;
  run_identity identity_;
  std::vector<journal_entry> entries_;
};

}  // namespace gpubench::detail::tools::tuning
