// The files of a tuning folder. They are kept for ever: a key may be added, but never changed.
#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpubench/report/detail/file.hpp>

#include "tune/store/records.hpp"

namespace gpubench::detail {
class journal_file;  // Its header brings the JSON library, which is slow to compile.
}

namespace gpubench::detail::tools::tuning {

std::string results_text(const tuning_results& results);
/// Nothing for text of another kind. Throws for tuning results that are damaged or too new.
std::optional<tuning_results> parse_results(std::string_view text);

/// All that must be equal for two runs' trials to be comparable, by name.
using run_identity = std::vector<std::pair<std::string, std::string>>;

/// The limits under which a case was searched to its end and confirmed.
struct search_limits {
  double budget_seconds = 0;
  std::optional<std::size_t> trials{};
};

struct journal_entry {
  double seconds = 0;  ///< Of the budget, spent so far.
  case_key key{};
  std::optional<trial> tried{};
  std::optional<search_limits> confirmed{};
};

struct journal_contents {
  run_identity identity{};
  std::vector<journal_entry> entries{};
  std::size_t whole_bytes = 0;  ///< Up to a torn last line, which is passed over.
};

std::optional<journal_contents> parse_journal(std::string_view text);

class trial_journal {
 public:
  /// Takes the file for this run, or throws. Until `begin`, what it holds is untouched.
  explicit trial_journal(const std::filesystem::path& path);
  trial_journal(const trial_journal&) = delete;
  trial_journal& operator=(const trial_journal&) = delete;
  ~trial_journal();

  /// With `resume`, returns the earlier entries, or throws if they are another run's. Without, it
  /// moves them to a file of the same name and ".old".
  std::vector<journal_entry> begin(const run_identity& identity, bool resume);

  void append(const journal_entry& entry);

  /// The entries of the folder's other journals that have this identity: those of other shards.
  [[nodiscard]] std::vector<journal_entry> siblings() const;

 private:
  std::unique_ptr<journal_file> file_;
  run_identity identity_;
};

}  // namespace gpubench::detail::tools::tuning
