// Times `gpubench compare` and `gpubench report` on large generated result files, from reading the
// files to writing the output. Needs no GPU.
#include <chrono>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <iostream>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <unistd.h>

#include <gpubench/core/throughput.hpp>
#include <gpubench/stats/summary.hpp>

#include "verbs.hpp"

namespace gb = gpubench;
namespace tools = gb::detail::tools;

/// Rows as the default policy gives them: two clocks, two kernels, three metrics and 24 samples.
gb::report generated_run(std::int64_t rows, std::uint64_t seed) {
  constexpr double peak_bytes_per_second = 3e12;
  std::mt19937_64 random(seed);
  std::lognormal_distribution<double> noise(0, 0.003);
  gb::report run;
  run.context.devices = {{.name = "GPU", .peak_bytes_per_second = peak_bytes_per_second}};
  for (std::int64_t i = 0; i < rows; ++i) {
    const std::int64_t elements = std::int64_t{1} << (16 + i % 10);
    gb::result& row = run.results.emplace_back();
    row.benchmark = "kernel_" + std::to_string(i / 1000);
    row.axes = {{"T", "I32"}, {"Variant", i / 10 % 100}, {"Elements", elements}};
    row.device = "GPU";
    row.timer = gb::timer_kind::trace;
    row.work = {.items = static_cast<double>(elements),
                .read_bytes = 4 * static_cast<double>(elements)};
    const double seconds = (3e-6 + row.work.read_bytes / 2.5e12) * noise(random);
    for (int k = 0; k < 24; ++k) row.samples.push_back(seconds * noise(random));
    row.time = gb::summarize(row.samples);
    row.clocks = {{gb::timer_kind::trace, row.time}, {gb::timer_kind::event, row.time}};
    row.kernels = {{"initialize", 1, 0.1 * seconds}, {"reduce", 1, 0.8 * seconds}};
    row.metrics = gb::throughput(row.work, row.time.median, peak_bytes_per_second);
  }
  return run;
}

double seconds_for(const std::vector<std::string>& args) {
  std::ostringstream out;
  const auto start = std::chrono::steady_clock::now();
  if (tools::run_command(args, {out, std::cerr}) != 0) throw gb::error(args[0] + " failed");
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

int main() {
  const auto folder =
      std::filesystem::temp_directory_path() / fmt::format("gpubench-large-{}", ::getpid());
  std::filesystem::create_directory(folder);
  const std::string base = folder / "base.json";
  const std::string next = folder / "new.json";
  const std::string page = folder / "report.html";
  fmt::print("| Rows | File | compare | report | report of two files |\n|--:|--:|--:|--:|--:|\n");
  for (const std::int64_t rows : {10'000, 100'000}) {
    tools::write_output(base, tools::report_text(generated_run(rows, 1)), {std::cout, std::cerr});
    tools::write_output(next, tools::report_text(generated_run(rows, 2)), {std::cout, std::cerr});
    fmt::print("| {} | {} | {:.2f} s | {:.2f} s | {:.2f} s |\n", rows,
               gb::format_bytes(static_cast<double>(std::filesystem::file_size(base))),
               seconds_for({"compare", base, next}), seconds_for({"report", base, "-o", page}),
               seconds_for({"report", base, next, "-o", page}));
  }
  std::filesystem::remove_all(folder);
}
