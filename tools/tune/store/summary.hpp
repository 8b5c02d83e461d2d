// Tuning results for the compiler, the terminal and the browser.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "tune/store/records.hpp"

namespace gpubench::detail::tools::tuning {

/// A header that needs only the standard library. It has a field for each of `parameters`.
std::string winners_header(const tuning_results& results, const std::vector<parameter>& parameters);

/// "reduce_by_key KeyT=I32 (sm_90)"
std::string title_of(const case_key& key);
/// "1.234×"
std::string times(double speedup);
/// "40 tried, 3 failed (2 compile_failed, 1 wrong_output)"
std::string tally_of(std::span<const trial> trials);
/// The answer, in a sentence or two.
std::string conclusion_of(const winner& entry);

std::string console_summary(const winner& entry, std::size_t columns);
std::string search_page(const std::vector<tuning_results>& runs);

}  // namespace gpubench::detail::tools::tuning
