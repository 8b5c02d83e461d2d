// The journal: each case's rows, on disk as soon as the case has ended.
#pragma once

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <unistd.h>

#include <gpubench/core/error.hpp>
#include <gpubench/core/numbers.hpp>
#include <gpubench/core/report.hpp>
#include <gpubench/measure/host_device.hpp>
#include <gpubench/report/file.hpp>
#include <gpubench/report/json.hpp>

namespace gpubench::detail {

inline constexpr int journal_format = 1;

/// Throws unless rows measured under `earlier` belong in a run under `now`.
inline void require_same_run(const run_context& earlier, const run_context& now) {
  const auto gpus = [](const run_context& context) {
    std::vector<std::string> names;
    names.reserve(context.devices.size());
    for (const device_info& gpu : context.devices) {
      names.push_back(gpu.name + " (" + std::to_string(gpu.index) + ")");
    }
    return names.empty() ? "none" : join(names, ", ");
  };
  const auto settings = [](const run_context& context) {
    std::vector<std::string> given{"seed=" + std::to_string(context.seed)};
    for (const auto& [key, value] : context.settings) given.push_back(key + "=" + value);
    if (context.shard_count > 1) {
      given.push_back("shard=" + std::to_string(context.shard_index) + "/" +
                      std::to_string(context.shard_count));
    }
    return join(given, " ");
  };
  const auto refuse = [](const std::string& why) {
    throw usage_error("cannot resume: " + why + "; drop --resume to start again");
  };
  if (earlier.program_hash != now.program_hash) {
    refuse("it is from another program, or another build of '" + earlier.program + "'");
  }
  if (gpus(earlier) != gpus(now)) refuse("its GPU was " + gpus(earlier) + ", not " + gpus(now));
  if (settings(earlier) != settings(now)) {
    refuse("its settings were " + settings(earlier) + ", not " + settings(now));
  }
  if (earlier.plan != now.plan) refuse("its settings chose other benchmarks or axis values");
}

/// A first line with the context, then a line for each case. Nothing if not even the first line
/// was finished. An unfinished last line is what a kill leaves, and is passed over.
inline std::optional<report> parse_journal(std::string_view text) {
  std::optional<report> found;
  std::size_t number = 1;
  for (std::size_t end = 0; (end = text.find('\n')) != std::string_view::npos; ++number) {
    const json line = json::parse(text.substr(0, end), nullptr, false);
    text.remove_prefix(end + 1);
    if (found && line.is_discarded() && text.find('\n') == std::string_view::npos) break;
    in_context("line " + std::to_string(number), [&] {
      if (!line.is_object() || !line.contains(found ? "results" : "context")) {
        throw usage_error("it is damaged, or this is not a gpubench journal");
      }
      if (found) {
        for (const json& row : line.at("results")) found->results.push_back(decode<result>(row));
      } else if (line.contains("journal") && line.at("journal") == journal_format) {
        found = report{.context = decode<run_context>(line.at("context"))};
      } else {
        throw usage_error("its format is not one that this gpubench reads");
      }
    });
  }
  return found;
}

class journal {
 public:
  /// Takes the file for this run. Until `begin`, what it holds is untouched.
  explicit journal(std::string path) : path_(std::move(path)) {
    if (std::filesystem::exists(path_)) old_text_ = read_file(path_);
    lock();
  }
  journal(const journal&) = delete;
  journal& operator=(const journal&) = delete;
  ~journal() {
    if (!begun_ && old_text_.empty()) remove();
  }

  [[nodiscard]] const std::string& path() const { return path_; }

  /// What an earlier run left here.
  [[nodiscard]] std::optional<report> earlier() const {
    return in_context(path_, [&] { return parse_journal(old_text_); });
  }

  /// Moves an earlier run's cases out of harm's way, and says where to if there were any.
  std::optional<std::string> set_aside() {
    if (std::ranges::count(old_text_, '\n') < 2) return std::nullopt;
    replace_file(path_ + ".old", old_text_);
    return path_ + ".old";
  }

  /// Starts the file afresh with `kept`, whose rows are grouped by case.
  void begin(const run_context& context, std::span<const result> kept) {
    std::string text =
        dump_line({{"journal", journal_format}, {"context", encode(context)}}) + '\n';
    while (!kept.empty()) {
      const auto next = std::ranges::find_if(kept, [&](const result& row) {
        return row.case_index != kept[0].case_index || row.device_index != kept[0].device_index;
      });
      text += line_for({kept.begin(), next});
      kept = {next, kept.end()};
    }
    replace_file(path_, text);
    lock();
    begun_ = true;
    old_text_ = {};
  }

  /// Once written, a line survives the process. Surviving a power cut takes a sync, which is too
  /// slow to do for every small case.
  void append(std::span<const result> rows) {
    write_all(file_.get(), line_for(rows), path_);
    if (steady_seconds() - synced_at_ < 1) return;
    if (::fdatasync(file_.get()) != 0) fail_file("write", path_);
    synced_at_ = steady_seconds();
  }

  void remove() { ::unlink(path_.c_str()); }

 private:
  static std::string line_for(std::span<const result> rows) {
    json results = json::array();
    for (const result& row : rows) results.push_back(encode(row));
    return dump_line({{"results", std::move(results)}}) + '\n';
  }

  /// A POSIX lock, as workers do not inherit those. Where there are no locks, go on without.
  void lock() {
    file_ = descriptor(::open(path_.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
    if (file_.get() < 0) fail_file("write", path_);
    if (::lockf(file_.get(), F_TLOCK, 0) != 0 && (errno == EAGAIN || errno == EACCES)) {
      throw usage_error("another run is writing '" + path_ +
                        "'; give each run its own output file");
    }
  }

  std::string path_;
  std::string old_text_;
  descriptor file_;
  bool begun_ = false;
  double synced_at_ = steady_seconds();
};

}  // namespace gpubench::detail
