// Serves a case's state from an engine, and records what the case does.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <gpubench/core/detail/engine.hpp>
#include <gpubench/core/error.hpp>
#include <gpubench/core/options.hpp>
#include <gpubench/core/result.hpp>
#include <gpubench/suite/state.hpp>

namespace gpubench::detail {

/// What it takes to judge the work that a row declares once it has been measured.
struct row_setup {
  std::size_t copies = 1;
  bool has_reset = false;
};

/// What a case is given, and what it leaves.
struct case_record {
  options how{};
  std::uint64_t seed = 0;
  std::vector<std::pair<std::string, std::string>> params{};
  device_code code{};
  bool profile = false;
  bool no_cupti = false;

  std::vector<result> rows{};
  std::map<std::string, row_setup> setups{};  ///< By the row's name.
  std::vector<std::string> params_read{};
  std::string failed_row{};  ///< The row that was being measured when an exception left.
};

class case_recorder : public case_services {
 public:
  case_recorder(engine& measurer, case_record& record) : engine_(measurer), record_(record) {}

  stream_t stream() override { return engine_.stream(); }
  void use_stream(stream_t theirs) override { engine_.use_stream(theirs); }
  [[nodiscard]] std::uint64_t seed() const override { return record_.seed; }

  const std::string* param(std::string_view key) override {
    record_.params_read.emplace_back(key);
    for (const auto& [name, text] : record_.params) {
      if (name == key) return &text;
    }
    return nullptr;
  }

  std::size_t copies(std::size_t bytes) override {
    constexpr std::size_t most_copies = 4096;
    if (record_.how.cache != cache_mode::rotate || engine_.cache_bytes() == 0) return 1;
    const std::size_t needed = 4 * engine_.cache_bytes() / std::max<std::size_t>(bytes, 1) + 2;
    const std::size_t granted = std::min(needed, most_copies);
    // Asked once for each of its buffers, a body can go only as far as the fewest copies.
    copies_ = std::exchange(asked_for_copies_, true) ? std::min(copies_, granted) : granted;
    rotation_fits_cache_ = needed > most_copies && copies_ == most_copies;
    return granted;
  }

  std::vector<result>& measure(std::span<const contender> bodies, const hooks& around) override {
    record_.failed_row.clear();
    asked_for_copies_ = false;
    require_new_names(bodies);
    const job work{.bodies = bodies,
                   .around = around,
                   .code = record_.code,
                   .copies = copies_,
                   .rotation_fits_cache = rotation_fits_cache_,
                   .profile = record_.profile,
                   .no_cupti = record_.no_cupti};
    std::vector<measurement> measured;
    try {
      measured = engine_.measure(work, record_.how);
    } catch (const body_failure& failure) {
      record_.failed_row = bodies[std::min(failure.body, bodies.size() - 1)].name;
      std::rethrow_exception(failure.cause);
    } catch (...) {
      record_.failed_row = bodies[0].name;
      throw;
    }
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      result& added = record_.rows.emplace_back();
      static_cast<measurement&>(added) = std::move(measured[i]);
      added.name = bodies[i].name;
      record_.setups[added.name] = {copies_, work.hooks_of(i).reset || work.hooks_of(i).host_reset};
    }
    return record_.rows;
  }

 private:
  /// Rows are matched by name between runs, so a name can stand only once in a case.
  void require_new_names(std::span<const contender> bodies) const {
    if (bodies.empty()) throw error("compare was given no contenders");
    for (auto next = bodies.begin(); next != bodies.end(); ++next) {
      const auto same = [&](const auto& other) { return other.name == next->name; };
      if (std::any_of(bodies.begin(), next, same) || std::ranges::any_of(record_.rows, same)) {
        const std::string fault =
            next->name.empty() ? "have no name" : "are named '" + next->name + "'";
        throw error("two rows of this case " + fault + "; give each its own name");
      }
    }
  }

  engine& engine_;
  case_record& record_;
  std::size_t copies_ = 1;
  bool asked_for_copies_ = false;  ///< Since the last measurement.
  bool rotation_fits_cache_ = false;
};

}  // namespace gpubench::detail
