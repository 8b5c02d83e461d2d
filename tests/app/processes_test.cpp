// Real runs under --processes.
#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <map>
#include <random>
#include <set>
#include <sstream>
#include <string>
#include <thread>
#include <vector>

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>

#include <gpubench/stats/summary.hpp>

#include "app/logged_sweep.hpp"

using Catch::Approx;

namespace {

struct pooled_sweep : logged_sweep {
  pooled_sweep() { command.insert(command.end(), {"--processes", "3"}); }

  [[nodiscard]] std::size_t all_starts() const {
    return static_cast<std::size_t>(std::ranges::count(folder.read("log"), '\n'));
  }
};

}  // namespace

TEST_CASE_METHOD(pooled_sweep, "each pass over the sweep has a worker of its own") {
  const finished_process done = run({"--csv", "r.csv"});
  REQUIRE(done.status == 0);
  check_whole(3);
  std::istringstream log(folder.read("log"));
  std::set<std::size_t> workers;
  for (std::size_t line = 0, number = 0, pid = 0; log >> number >> pid; ++line) {
    workers.insert(pid);
    CHECK((number == line % 12 && workers.size() == 1 + line / 12));
  }
  const gb::result row = read_results(folder / "r.json").results.at(23);
  CHECK(row.time.median == gb::summarize(row.process_medians).median);
  CHECK(row.metrics.at(0).value == Approx(11 / row.time.median));
  CHECK_THAT(done.out, ContainsSubstring("3 processes") && ContainsSubstring("±"));
  CHECK_THAT(folder.read("r.csv"), ContainsSubstring(",process_medians\n"));
  CHECK_THAT(run({"--resume", "--processes", "4"}).err, ContainsSubstring("processes=3"));
}

TEST_CASE_METHOD(pooled_sweep, "an interrupted run's rows say that they lack processes") {
  stop_in_case_5(SIGINT);
  const gb::report partial = read_results(folder / "r.json");
  REQUIRE(partial.results.size() == 10);
  CHECK(partial.results[0].has_warning("unfinished"));
  CHECK_THAT(run_program(gpubench_command(), {"merge", "r.json", "-o", "-"}, folder.path()).err,
             ContainsSubstring("12 cases missing"));
  std::size_t lost = 1;
  SECTION("with the journal") {}
  SECTION("without it") {
    std::filesystem::remove(folder / "r.json.journal");
    lost += 5;
  }
  CHECK(run({"--resume"}).status == 0);
  check_whole(3);
  CHECK(run({"--resume"}).status == 0);
  CHECK(all_starts() == 36 + lost);
}

TEST_CASE("a kill in any pass, and another after resuming, each lose one process of one case") {
  std::mt19937 random(6);
  for (int trial = 0; trial < 10; ++trial) {
    CAPTURE(trial);
    pooled_sweep sweep;
    sweep.command.emplace_back("--resume");
    for (const std::size_t target : {1 + random() % 24, 25 + random() % 11}) {
      process running(sweep.command, sweep.folder.path());
      REQUIRE(eventually([&] { return sweep.all_starts() >= target; }));
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 3000));
      ::kill(-running.pid(), SIGKILL);
      running.wait();
    }
    REQUIRE(sweep.run().status == 0);
    sweep.check_whole(3);
    CHECK(sweep.all_starts() <= 36 + 2);
  }
}

TEST_CASE_METHOD(pooled_sweep, "shards of several processes merge") {
  for (const char* shard : {"0/2", "1/2"}) {
    CHECK(run({"--shard", shard, "--json", "r.{shard}.json"}).status == 0);
  }
  const strings merge{"merge", "r.0.json", "r.1.json", "-o", "r.json"};
  CHECK(run_program(gpubench_command(), merge, folder.path()).status == 0);
  check_whole(3);
  CHECK(read_results(folder / "r.json").results[0].process_medians.size() == 3);
}

TEST_CASE("no worker starts while another takes times, on any GPU") {
  const scratch_folder folder;
  const outcome run = run_for_results(program("simulated_gpus"), {"-d", "all", "--processes", "3"},
                                      0, folder.path());
  REQUIRE(run.results.size() == 4);
  for (std::size_t i = 0; i < 4; ++i) {
    CHECK((run.results[i].device_index == static_cast<int>(i % 2) &&
           run.results[i].process_medians.size() == 3));
  }
  std::map<std::string, int> under_way;
  std::map<std::string, int> begun;
  std::istringstream log(folder.read("log"));
  std::string doing;
  for (int change = 0; log >> doing >> change;) {
    under_way[doing] += change;
    begun[doing] += std::max(change, 0);
    CHECK((under_way["timing"] == 0 || under_way["loading"] + under_way["context"] == 0));
  }
  CHECK((begun["loading"] == 6 && begun["context"] == 6));
}

TEST_CASE("a baseline that is wrong in one process fails alone") {
  const scratch_folder folder;
  const outcome run = run_for_results(
      program("hazards"),
      {"-b", "contest", "--processes", "6", "--param", "wrong=a", "--param", "from=5"}, 1,
      folder.path());
  REQUIRE(statuses(run) ==
          std::vector{result_status::failed, result_status::ok, result_status::ok});
  check_failed(run.results[0], "wrong output: verify failed before sampling (in 1 of 6");
  CHECK((run.results[1].process_medians.size() == 6 && !run.results[1].versus));
  const gb::comparison versus = run.results[2].versus.value();
  CHECK((versus.baseline == "b" && versus.speedup < 1));
}

TEST_CASE("a case that has nothing left to measure is not tried again") {
  const outcome crashed = run_fixture(
      "hazards", {"-b", "faulty", "--param", "fault=abort", "--processes", "3", "--progress"}, 1);
  REQUIRE(statuses(crashed) == second_of_three_failed);
  CHECK(crashed.results[2].process_medians.size() == 3);
  CHECK_THAT(crashed.err,
             ContainsSubstring("[4/9] faulty Case=2") && ContainsSubstring("[9/9] faulty Case=3"));

  const outcome late =
      run_fixture("hazards", {"-b", "late", "--param", "then=crash", "--processes", "3"}, 1);
  CHECK(late.results.at(0).process_medians.size() == 3);
}
