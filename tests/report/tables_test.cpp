#include <algorithm>
#include <sstream>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <gpubench/report/console.hpp>
#include <gpubench/report/csv.hpp>
#include <gpubench/report/detail/progress.hpp>
#include <gpubench/report/markdown.hpp>

#include "report/sample_report.hpp"
#include "support/lines.hpp"

using namespace gpubench;
using namespace gpubench::testing;
using Catch::Matchers::ContainsSubstring;

namespace {

std::size_t widest_line(const std::string& text) {
  std::size_t widest = 0;
  for (const auto& line : lines_of(text)) widest = std::max(widest, detail::width_of(line));
  return widest;
}

std::size_t occurrences(const std::string& text, const std::string& part) {
  std::size_t count = 0;
  for (auto i = text.find(part); i != std::string::npos; i = text.find(part, i + 1)) ++count;
  return count;
}

/// RFC 4180.
std::vector<std::vector<std::string>> parse_csv(const std::string& text) {
  std::vector<std::vector<std::string>> rows{{""}};
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (text[i] == '"' && (!quoted || text[i + 1] != '"')) {
      quoted = !quoted;
    } else if (!quoted && text[i] == ',') {
      rows.back().emplace_back();
    } else if (!quoted && text[i] == '\n') {
      rows.push_back({""});
    } else {
      rows.back().back() += text[i];
      if (text[i] == '"') ++i;
    }
  }
  rows.pop_back();
  return rows;
}

std::string csv_cell(const report& run, std::size_t row, const std::string& header) {
  const auto rows = parse_csv(to_csv(run));
  REQUIRE(rows.size() == run.results.size() + 1);
  REQUIRE(rows[row + 1].size() == rows[0].size());
  return rows[row + 1].at(
      static_cast<std::size_t>(std::ranges::find(rows[0], header) - rows[0].begin()));
}

report small_sweep() {
  report run = report_of({timed_row("copy", {{"T", "I32"}, at("N", 1 << 16)}, 2.5e-6),
                          timed_row("copy", {{"T", "I32"}, at("N", 1 << 28)}, 1e-3),
                          untimed_row("copy", {{"T", "I32"}, at("N", 1LL << 34)},
                                      result_status::skipped, "out of device memory")});
  run.results[0].metrics = throughput({.read_bytes = 5e5}, 2.5e-6, 3e12);
  run.results[1].metrics = throughput({.read_bytes = 2.4e9}, 1e-3, 3e12);
  run.results[0].verified = run.results[1].verified = true;
  return run;
}

}  // namespace

TEST_CASE("the console table of a small sweep") {
  CHECK(to_console(small_sweep().results) == R"(copy T=I32
On Test GPU (GPU 0), trace clock, cold cache, verified

   N      Time     95%  Notes   Bandwidth  Of peak
----  --------  ------  -----  ----------  -------
2^16  2.500 µs  ±0.20%         200.0 GB/s    6.67%
2^28  1.000 ms  ±0.20%         2.400 TB/s    80.0%
2^34   skipped          [1]

[1] skipped: out of device memory
)");
  CHECK(to_console({}).empty());
}

TEST_CASE("seven axes and five metrics fit any width, and lose no figure") {
  std::vector<result> rows;
  for (int i = 0; i < 128; ++i) {
    result& row = rows.emplace_back(timed_row("wide", {}, 1e-5 + i * 1e-7));
    for (int k = 6; k >= 0; --k)
      row.axes.push_back(at("LongAxisName" + std::to_string(k), i >> k & 1));
    row.metrics = throughput({1e6, 4e6, 8e6, 2e6, 3e6}, row.time.median, 3e12);
  }
  for (const std::size_t columns : {40U, 80U, 100U, 250U}) {
    const std::string text = to_console(rows, columns);
    CHECK(widest_line(text) <= columns);
    CHECK(occurrences(text, "Compute") == 1);
    for (const char* figure : {" µs", "FLOP/s", " G/s", "±"})
      CHECK(occurrences(text, figure) == 128);
    for (int k = 0; k < 7; ++k) CHECK_THAT(text, ContainsSubstring("Name" + std::to_string(k)));
  }
}

TEST_CASE("what differs between rows gets a column, and host rows say so") {
  report run = small_sweep();
  run.results[1].timer = timer_kind::event;
  run.results[1].verified = false;
  run.results[2] = timed_row("copy", {}, 1);
  run.results[2].device = host_device_name;
  const std::string text = to_console(run.results);
  CHECK_THAT(text, ContainsSubstring("Clock  Verified") && ContainsSubstring("trace  yes") &&
                       ContainsSubstring("event  no") && ContainsSubstring("On the host (CPU)"));
}

TEST_CASE("contenders are ranked, and a failed one has no time or rank") {
  std::vector<result> rows;
  for (const auto& [name, speedup] :
       {std::pair{"default", 1.0}, {"slow", 0.5}, {"wrong", 8.0}, {"quick", 2.0}}) {
    result& row = rows.emplace_back(timed_row("rle", {}, 1e-5 / speedup));
    row.name = name;
    if (speedup == 1) continue;
    row.versus = {"default", speedup, speedup - 0.01, speedup + 0.01,
                  speedup > 1 ? verdict_kind::faster : verdict_kind::slower};
  }
  rows[2].status = result_status::failed;
  const auto lines = lines_of(to_console(rows));
  CHECK(lines.at(5) == "quick    5.000 µs  ±0.20%     1  2.000× [1.990, 2.010]     faster");
  CHECK(lines.at(6) == "default  10.00 µs  ±0.20%     2                            baseline");
  CHECK(lines.at(7) == "wrong      failed");
  CHECK(lines.at(8) == "slow     20.00 µs  ±0.20%     3  0.5000× [0.4900, 0.5100]  slower");
  CHECK_THAT(to_markdown(report_of(rows)), !ContainsSubstring("1.250"));
  CHECK(csv_cell(report_of(rows), 2, "time.median").empty());
  CHECK(csv_cell(report_of(rows), 2, "versus.speedup").empty());

  rows[3].versus = {"default", 1.001, 0.999, 1.002, verdict_kind::same};
  CHECK_THAT(lines_of(to_console(rows)).at(5),
             ContainsSubstring("default  10.00 µs  ±0.20%     1"));
  CHECK_THAT(lines_of(to_console(rows)).at(6), ContainsSubstring("1  1.001× [0.9990, 1.002]"));
}

TEST_CASE("a table says when its verdicts are for bursts") {
  std::vector<result> rows{timed_row("gemm", {}, 1e-3), timed_row("gemm", {}, 2e-3)};
  CHECK_THAT(to_console(rows), !ContainsSubstring("bursts"));
  rows[1].versus = {"default", 0.5, 0.49, 0.51, verdict_kind::slower};
  CHECK_THAT(to_console(rows), ContainsSubstring("verdicts are for bursts"));
  for (result& row : rows) row.load_seconds = 2;
  CHECK_THAT(to_console(rows), !ContainsSubstring("bursts"));
}

TEST_CASE("a warning is noted once, however many rows have it") {
  report run = small_sweep();
  run.results[0].warnings = {{"drift", "times rose by 3%"}};
  run.results[1].warnings = {{"drift", "times rose by 4%"}};
  const std::string text = to_console(run.results);
  CHECK(occurrences(text, "times rose") == 1);
  CHECK(occurrences(text, "[1]") == 3);
}

TEST_CASE("bodies with several kernels show the heaviest, and sum the rest") {
  result row = timed_row("many", {}, 1e-2);
  row.kernels = {{"void ns::(anonymous namespace)::scan<int, (bool)1>(int*)", 2, 5e-3}};
  CHECK_THAT(to_console({&row, 1}), !ContainsSubstring("scan"));
  for (int k = 0; k < 1005; ++k) row.kernels.push_back({"k" + std::to_string(k), 1, 1e-6});
  const auto lines = lines_of(to_console({&row, 1}));
  CHECK(lines.at(10) == "Kernel  Launches      Time");
  CHECK(lines.at(12) == "scan           2  5.000 ms");
  CHECK(lines.at(13) == "k0             1  1.000 µs");
  CHECK(lines.at(18) == "Others      1000  1.000 ms");
}

TEST_CASE("an axis has one notation") {
  const auto labels = [](const std::vector<axis_value>& values) {
    std::vector<result> rows;
    rows.reserve(values.size());
    for (const axis_value& value : values) rows.push_back(timed_row("copy", {{"N", value}}, 1));
    detail::row_list listed;
    for (const result& row : rows) listed.push_back(&row);
    detail::table keyed;
    detail::add_keys(keyed, listed);
    return keyed.keys.at(0).cells;
  };
  using texts = std::vector<std::string>;
  CHECK(labels({2048, 4096, 8192}) == texts{"2^11", "2^12", "2^13"});
  CHECK(labels({1000, 4096, 8192}) == texts{"1000", "4096", "8192"});
  CHECK(labels({1, 2, 4096}) == texts{"1", "2", "4096"});
  CHECK(labels({0.0001, 3 * 0.0001}) == texts{"0.0001", "0.0003"});
}

TEST_CASE("no name reaches the terminal as a control character or overflows it") {
  std::vector<std::string> names = hostile_names;
  names.insert(names.end(), {"\xc2\x9b"
                             "2J",
                             std::string(5000, 'x'), std::string(300, '\xe6')});
  std::vector<result> rows;
  for (const auto& name : names) {
    rows.push_back(untimed_row(name, {{name, name}}, result_status::failed, name));
    rows.push_back(timed_row("all", {{"A", name}, {"B", name}}, 1));
    rows.back().name = name;
  }
  const std::string text = to_console(rows);
  CHECK(widest_line(text) <= 100);
  CHECK_THAT(text, !ContainsSubstring("\x1b") && !ContainsSubstring("\xc2\x9b") &&
                       ContainsSubstring("\\x1b[2J") && ContainsSubstring("two lines"));
  CHECK(detail::width_of("排序 µ") == 6);
}

TEST_CASE("the context is described in two lines") {
  CHECK(detail::describe(full_report().context) ==
        "Test GPU, peak 3.000 TB/s, driver 580.1 (CUDA 13.0)\n"
        "gpubench 0.1.0, CUDA toolkit 13.0, seed 18446744073709551601, shard 1/2, commit=abc\n");
}

TEST_CASE("the progress line estimates the time left, and fits") {
  CHECK(detail::progress_text(3, 12, 1.3, "label", 80) == "[3/12] label, 4 s left");
  CHECK(detail::progress_text(0, 12, 1.3, "label", 80) == "[0/12] label");
  CHECK(detail::progress_text(1, 601, 1, "a\nb", 80) == "[1/601] a b, 10 min left");
  CHECK(detail::progress_text(3, 12, 1.3, "reduce_by_key N=2^20", 30) ==
        "[3/12] reduce_b…2^20, 4 s left");
  for (std::size_t columns = 0; columns < 40; ++columns) {
    CHECK(detail::width_of(detail::progress_text(3, 12, 1, "排序排序排序排序 µµµ", columns)) <=
          columns);
  }
}

TEST_CASE("CSV holds exact numbers under the result file's names") {
  report run = small_sweep();
  run.results[0].axes.push_back(at("name", -4));
  CHECK(csv_cell(run, 0, "time.median") == "2.5e-06");
  CHECK(csv_cell(run, 0, "axes.N") == "65536");
  CHECK(csv_cell(run, 0, "axes.name") == "-4");
  CHECK(csv_cell(run, 1, "axes.name").empty());
  CHECK(csv_cell(run, 1, "metrics.bandwidth [B/s]") == "2400000000000");
  CHECK(csv_cell(run, 2, "reason") == "out of device memory");
}

TEST_CASE("names stay text in CSV") {
  for (const auto& name : hostile_names) {
    const report run = report_of({timed_row(name, {{name, name}}, 1)});
    const std::string expected = name[0] == '=' ? "'" + name : name;
    CHECK(csv_cell(run, 0, "benchmark") == expected);
    CHECK(csv_cell(run, 0, "axes." + name) == expected);
  }
  for (const std::string formula : {"+1", "-x", "@SUM(A1)", "\t=1", " =1"}) {
    CHECK(detail::csv_text(formula) == "\"'" + formula + "\"");
  }
}

TEST_CASE("the Markdown of a small sweep") {
  CHECK_THAT(to_markdown(small_sweep()), ContainsSubstring(R"(
### copy T=I32

On Test GPU (GPU 0), trace clock, cold cache, verified.

| N | Time | 95% | Notes | Bandwidth | Of peak |
| --: | --: | --: | :-- | --: | --: |
| 2^16 | 2.500 µs | ±0.20% |  | 200.0 GB/s | 6.67% |
)"));
}

TEST_CASE("names stay text in Markdown") {
  CHECK(detail::markdown_text("*[x](http://y)* `z` \\|") == R"(\*\[x\](http\://y)\* \`z\` \\\|)");
  CHECK(detail::markdown_text("<b>&amp; _a_ a_b $x$") == R"(&lt;b&gt;&amp;amp; \_a\_ a_b \$x\$)");
  report run;
  for (const auto& name : hostile_names) run.results.push_back(timed_row("all", {{"A", name}}, 1));
  std::size_t table_lines = 0;
  for (const auto& line : lines_of(to_markdown(run))) {
    if (!line.starts_with('|')) continue;
    ++table_lines;
    CHECK(occurrences(line, "|") - occurrences(line, "\\|") == 4);
    CHECK_THAT(line, !ContainsSubstring("<"));
  }
  CHECK(table_lines == hostile_names.size() + 2);
}

TEST_CASE("contenders stand side by side in the counters that tell them from their baseline") {
  std::vector<result> rows;
  for (const std::size_t index : {0U, 1U}) {
    for (const char* name : {"naive", "tiled", "padded"}) {
      result& row = rows.emplace_back(timed_row("t", {at("N", index == 0 ? 10 : 20)}, 1e-5));
      row.name = name;
      row.case_index = index;
      if (row.name != "naive") row.versus = {"naive", 1, 0.99, 1.01, verdict_kind::same};
      const bool conflicts = row.name == "tiled" && index == 1;
      row.counters = {
          {detail::bank_conflicts_counter, conflicts ? 31.0 : 0.0, "l1data_bank_conflict"},
          {"lts__throughput.avg.pct_of_peak_sustained_elapsed", conflicts ? 9.0 : 50.0, "%"},
          {"l1tex__throughput.avg.pct_of_peak_sustained_elapsed", row.name == "naive" ? 80.0 : 77.0,
           "%"}};
    }
  }
  const auto tables = detail::tabulate(rows);
  const auto differences = std::ranges::find(
      tables, "Counters in which a contender differs from its baseline", &detail::table::caption);
  REQUIRE(differences != tables.end());
  CHECK(differences->title == "t/naive N=20");
  CHECK(differences->keys.back().cells ==
        std::vector<std::string>{"shared memory bank conflicts", "lts__throughput"});
  std::string shown;
  for (const detail::column& side : differences->values)
    shown += side.header + "=" + side.cells.at(0) + " ";
  CHECK(shown == "naive=0 tiled=31 padded=0 ");
}

TEST_CASE("a row's hot lines are shown until they hold most of its time") {
  std::vector rows{timed_row("t", {}, 1e-5)};
  rows[0].hot_lines = {{"k", "/src/k.cu", 7, 0.6, "a barrier", "__syncthreads();"},
                       {"k", "/src/k.cu", 3, 0.25, "arithmetic", "a |= b < c;"},
                       {"k", "/src/k.cu", 9, 0.1, "arithmetic"}};
  const detail::table lines = detail::tabulate(rows).at(1);
  CHECK(lines.keys.back().cells == std::vector<std::string>{"k.cu:7", "k.cu:3"});
  CHECK(lines.values.at(0).cells == std::vector<std::string>{"60%", "25%"});
  CHECK(lines.values.at(2).cells.at(1) == "a |= b < c;");
}
