#include <algorithm>
#include <cmath>
#include <csignal>
#include <filesystem>
#include <limits>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <sys/resource.h>

#include <gpubench/report/json.hpp>

#include "report/sample_report.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"

using namespace gpubench;
using namespace gpubench::testing;
using Catch::Matchers::ContainsSubstring;
using detail::json;
namespace fs = std::filesystem;

namespace {

template <class Action>
std::string refusal(Action action) {
  try {
    action();
  } catch (const usage_error& fault) {
    return fault.what();
  }
  return "no error";
}

std::string refusal_of_text(const std::string& text) {
  return refusal([&] { from_json(text); });
}

std::string refusal_with(const char* pointer, const json& value) {
  json file = json::parse(to_json(full_report()));
  file[json::json_pointer(pointer)] = value;
  return refusal_of_text(file.dump());
}

}  // namespace

TEST_CASE("every field of a report survives JSON") {
  const report run = full_report();
  CHECK(from_json(to_json(run)) == run);
  CHECK(from_json(to_json({})) == report{});
  CHECK(detail::decode<result>(detail::encode(run.results[0])) == run.results[0]);
  CHECK(detail::decode<run_context>(detail::encode(run.context)) == run.context);
  CHECK(detail::decode<device_info>(detail::encode(run.context.devices[0])) ==
        run.context.devices[0]);
}

TEST_CASE("a format-1 file from a real run on an H100 opens whole") {
  const auto path = source_dir() / "tests/released/fixtures/format-1.json";
  const report run = read_report(path);
  REQUIRE(run.results.size() == 8);
  CHECK(run.context.devices.at(0).name == "NVIDIA H100 80GB HBM3");
  CHECK(run.context.plan.size() == 8);
  CHECK(format_seconds(run.results[5].time.median) == "89.66 µs");
  CHECK(run.results[7].samples.size() == 1113);
  CHECK(run.results[7].has_warning("budget"));
  // Writing it again may add keys, but must change or lose nothing.
  const json edits = json::diff(json::parse(detail::read_file(path)), json::parse(to_json(run)));
  for (const json& edit : edits) {
    CAPTURE(edit.dump());
    CHECK(edit["op"] == "add");
  }
}

TEST_CASE("the result file has the documented shape, and a line for each result") {
  const std::string text = to_json(full_report());
  const json file = json::parse(text);
  const json& row = file["results"][0];
  CHECK(file["format"] == 1);
  CHECK(row["axes"].dump() == R"({"T":"I32","N":1048576,"Load":0.5})");
  CHECK(row["time"]["median"] == 1e-5);
  CHECK(row["metrics"]["bandwidth"]["unit"] == "B/s");
  CHECK(row["warnings"].dump() == R"([{"code":"drift","message":"times rose by 3%"}])");
  CHECK(std::ranges::count(text, '\n') == 4 + 2);
}

TEST_CASE("a failed row is written without times, even if it holds some") {
  result row = full_report().results[0];
  row.status = result_status::failed;
  const json written = detail::encode(row);
  CHECK(written["time"].is_null());
  CHECK(written["versus"].is_null());
  for (const char* key : {"samples", "metrics", "clocks", "kernels"}) CHECK(written[key].empty());
}

TEST_CASE("any name survives JSON, and invalid UTF-8 is replaced") {
  for (const auto& name : hostile_names) {
    report run = report_of({timed_row(name, {{name, name}}, 1e-5)});
    run.results[0].metrics = {{name, 1, name}};
    CHECK(from_json(to_json(run)) == run);
  }
  const report run = report_of({timed_row("a\xff", {}, 1e-5)});
  CHECK(from_json(to_json(run)).results[0].benchmark == "a\uFFFD");
}

TEST_CASE("numbers that JSON cannot hold do not break reading") {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  report run = report_of({timed_row("a", {{"Limit", infinity}}, 1e-5)});
  run.results[0].metrics = {{"m", infinity, ""}};
  run.results[0].samples[0] = std::nan("");
  const result row = from_json(to_json(run)).results[0];
  CHECK(std::isnan(row.metrics[0].value));
  CHECK(std::isnan(row.samples[0]));
  CHECK(detail::value_text(row.axes[0].value) == "inf");
}

TEST_CASE("unknown keys are ignored, in any order, and later ones are optional") {
  const report run = from_json(R"({"later": [{"a": [1]}], "results": [
    {"benchmark": "a", "axes": {"N": 4}, "device": "host", "status": "ok", "timer": "host",
     "cache": "warm", "later": {}, "time": {"median": 2, "low": 1, "high": 3}, "samples": [1, 2, 3]}
    ], "context": {"later": 1}, "format": 1, "last": [{}, 1]})");
  REQUIRE(run.results.size() == 1);
  CHECK(run.results[0].time == summary{.count = 3, .median = 2, .low = 1, .high = 3});
  CHECK(run.results[0].batch == 1);
  CHECK(run.context == run_context{});
}

TEST_CASE("a byte-order mark, CRLF and indentation change nothing") {
  std::string text = "\xEF\xBB\xBF";
  for (const char c : json::parse(to_json(full_report())).dump(2)) {
    text += c == '\n' ? "\r\n" : std::string(1, c);
  }
  CHECK(from_json(text) == full_report());
}

TEST_CASE("a file cut anywhere is called truncated") {
  const std::string text = to_json(full_report());
  for (std::size_t size = 1; size < text.size() - 1; size += 37) {
    CHECK_THAT(refusal_of_text(text.substr(0, size)), ContainsSubstring("truncated"));
  }
}

TEST_CASE("empty, foreign and newer files are refused with their name and the cause") {
  const scratch_folder folder;
  const auto check = [&](const std::string& text, const char* cause) {
    CHECK_THAT(refusal([&] { read_report(folder.write("bad.json", text)); }),
               ContainsSubstring("bad.json") && ContainsSubstring(cause));
  };
  check("", "empty");
  check("\xEF\xBB\xBF\r\n", "empty");
  check("benchmark,time\na,1\n", "not valid JSON");
  check("[1, 2]", "not a gpubench result file");
  check("17", "not a gpubench result file");
  check(R"({"context": {}, "benchmarks": []})", "not a gpubench result file");
  check(R"({"results": [{"command": "ls"}]})", "not a gpubench result file");
  check(R"({"format": 1, "context": {}, "results": {"a": {}}})", "not a gpubench result file");
  check(R"({"results": [{"new": 1}], "format": 2})", "format 2");
  check(R"({"format": 1e999})", "not valid JSON");
  check(R"({"context": )" + std::string(100'000, '['), "nested too deeply");
  CHECK_THAT(refusal([&] { read_report(folder / "none.json"); }),
             ContainsSubstring("No such file"));
  CHECK_THAT(refusal([&] { read_report(folder / ""); }), ContainsSubstring("directory"));
  CHECK_THAT(refusal([] { read_report("/dev/zero"); }), ContainsSubstring("larger than"));
}

TEST_CASE("a wrong value is refused with its place") {
  CHECK(refusal_with("/results/0/time/median", "1") == "results[0].time.median must be a number");
  CHECK(refusal_with("/results/0/time", nullptr) == "results[0].time is missing");
  CHECK(refusal_with("/results/1", 5) == "results[1] must be an object");
  CHECK(refusal_with("/results/0/samples/2", true) == "results[0].samples[2] must be a number");
  CHECK(refusal_with("/results/1/status", "fine") ==
        "results[1].status must be one of ok, skipped, failed");
  CHECK_THAT(refusal_with("/results/0/case_index", -1), ContainsSubstring("within range"));
  CHECK_THAT(refusal_with("/context/shard_count", 0), ContainsSubstring("below shard_count"));
  CHECK_THAT(refusal_with("/context/plan/0/axes/1/values/count", 0), ContainsSubstring("zipped"));
  CHECK_THAT(refusal_with("/context/plan/0/axes/2/values",
                          {{"first", 0}, {"step", 1}, {"count", 10'000'000'000}}),
             ContainsSubstring("more than 10000000 cases"));
}

TEST_CASE("replace_file follows links, keeps the mode and leaves nothing else") {
  const scratch_folder folder;
  fs::create_symlink("real", folder / "link");
  detail::check_writable(folder / "link");
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);
  detail::replace_file(folder / "link", "first");
  const auto private_mode = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(folder / "real", private_mode);
  detail::replace_file(folder / "link", "2nd");
  CHECK(fs::is_symlink(folder / "link"));
  CHECK(detail::read_file(folder / "real") == "2nd");
  CHECK(fs::status(folder / "real").permissions() == private_mode);
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 2);
}

TEST_CASE("check_writable names what is wrong with a path") {
  const scratch_folder folder;
  fs::create_symlink("loop", folder / "loop");
  const auto check = [&](const std::string& path, const char* cause) {
    CHECK_THAT(refusal([&] { detail::check_writable(path); }),
               ContainsSubstring(path) && ContainsSubstring(cause));
  };
  check(folder / "no/such.json", "No such file");
  check(folder / "", "Is a directory");
  check(folder.write("file", "") + "/a.json", "Not a directory");
  check(folder / "loop", "symbolic links");
  check(folder / std::string(300, 'a'), "too long");
}

TEST_CASE("devices, pipes and open descriptors are written in place") {
  detail::replace_file("/dev/null", "text");
  CHECK(fs::is_character_file("/dev/null"));
  CHECK(refusal([] { detail::replace_file("/dev/full", "text"); }) ==
        "cannot write '/dev/full': No space left on device");

  const scratch_folder folder;
  REQUIRE(::mkfifo((folder / "pipe").c_str(), 0600) == 0);
  detail::check_writable(folder / "pipe");  // It must not wait for a reader.
  const detail::descriptor reader(::open((folder / "pipe").c_str(), O_RDONLY | O_NONBLOCK));
  detail::replace_file(folder / "pipe", "text");
  std::string got(8, ' ');
  CHECK(::read(reader.get(), got.data(), got.size()) == 4);

  const detail::descriptor log(::open(folder.write("log", "old ").c_str(), O_WRONLY));
  detail::replace_file("/dev/fd/" + std::to_string(log.get()), "new");
  CHECK(detail::read_file(folder / "log") == "old new");
}

TEST_CASE("a short write is an error, and the old file stays whole") {
  const scratch_folder folder;
  const std::string path = folder.write("out.json", "old");
  rlimit usual{};
  REQUIRE(::getrlimit(RLIMIT_FSIZE, &usual) == 0);
  const rlimit small{.rlim_cur = 10, .rlim_max = usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &small);
  const std::string message = refusal([&] { detail::replace_file(path, std::string(100, 'x')); });
  ::setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  CHECK_THAT(message, ContainsSubstring("out.json") && ContainsSubstring("too large"));
  CHECK(detail::read_file(path) == "old");
  CHECK(std::distance(fs::directory_iterator(folder.path()), {}) == 1);
}
