// Real crashes, kills and full disks, and what is left after them.
#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstddef>
#include <map>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <gpubench/app/detail/journal.hpp>

#include "app/logged_sweep.hpp"

TEST_CASE("a crash, an exit, a hang or an exception fails one case of three") {
  const std::map<std::string, std::string> causes{{"segfault", "Segmentation fault"},
                                                  {"abort", "Aborted"},
                                                  {"exit", "exited with status 0"},
                                                  {"hang", "--kill-after"},
                                                  {"memory", "out of host memory while measuring"},
                                                  {"throw", "thrown on purpose"}};
  for (const auto& [fault, cause] : causes) {
    const outcome run = run_fixture(
        "hazards", {"-b", "faulty", "--param", "fault=" + fault, "--kill-after", "2"}, 1);
    REQUIRE(statuses(run) == second_of_three_failed);
    check_failed(run.results[1], cause);
    const bool same_worker = run.results[0].metrics == run.results[2].metrics;
    CHECK(same_worker == (fault == "throw" || fault == "memory"));
  }
}

TEST_CASE("for a debugger or a profiler, cases run in the program's own process") {
  for (const char* flag : {"--in-process", "--profile"}) {
    CHECK(
        run_program(program("hazards"), {"-b", "faulty", "--param", "fault=abort", flag}).status ==
        -SIGABRT);
  }
  CHECK(run_fixture("hazards", {"-b", "chatty", "--profile"}).results.at(0).status ==
        result_status::skipped);
}

TEST_CASE_METHOD(logged_sweep,
                 "after Ctrl-C the outputs hold what finished, and resume runs the rest") {
  int signal = SIGINT;
  SECTION("from a terminal") {}
  SECTION("from a scheduler") { signal = SIGTERM; }
  const finished_process ended = stop_in_case_5(signal, true);
  CHECK(ended.status == 128 + signal);
  CHECK_THAT(ended.err, ContainsSubstring("--resume"));
  const gb::report partial = read_results(folder / "r.json");
  CHECK(statuses(partial) == std::vector(10, result_status::ok));
  CHECK_FALSE(partial.context.complete);

  CHECK(run({"--resume"}).status == 0);
  check_whole();
  CHECK(read_results(folder / "r.json").results[0] == partial.results[0]);
  CHECK(run({"--resume"}).status == 0);
  for (const auto& [number, count] : starts()) CHECK(count == (number == 5 ? 2 : 1));
}

TEST_CASE_METHOD(logged_sweep,
                 "after kill -9 and a torn last line, resume runs only what is missing") {
  stop_in_case_5(SIGKILL);
  const std::string journal = folder.read("r.json.journal");
  folder.write("r.json.journal", journal.substr(0, journal.size() - 100));
  CHECK(run({"--resume"}).status == 0);
  check_whole();
  for (const auto& [number, count] : starts()) CHECK(count == (number == 4 || number == 5 ? 2 : 1));
}

TEST_CASE_METHOD(logged_sweep, "host times from another CPU are kept, with a warning") {
  stop_in_case_5(SIGKILL);
  std::string journal = folder.read("r.json.journal");
  const std::string key = R"("cpu":")";
  folder.write("r.json.journal", journal.insert(journal.find(key) + key.size(), "Other "));
  CHECK_THAT(run({"--resume"}).err, ContainsSubstring("from another CPU, Other"));
  check_whole();
}

TEST_CASE_METHOD(logged_sweep, "a journal from another run is refused, and kept") {
  stop_in_case_5(SIGKILL);
  std::string journal = folder.read("r.json.journal");
  const auto check_refused = [&](const strings& more, const std::string& cause) {
    folder.write("r.json.journal", journal);
    const finished_process ended = run(more);
    CHECK(ended.status == 2);
    CHECK_THAT(ended.err, ContainsSubstring("r.json.journal") && ContainsSubstring(cause));
    CHECK(folder.read("r.json.journal") == journal);
  };
  const auto edit = [&](const std::string& from, const std::string& to) {
    journal.replace(journal.find(from), from.size(), to);
  };
  SECTION("settings") {
    check_refused({"--resume", "--samples", "5"}, "samples=5");
    check_refused({"--resume", "--seed", "2"}, "seed=2");
    check_refused({"--resume", "-a", "Case=[0:3]"}, "other benchmarks or axis values");
  }
  SECTION("program") {
    std::filesystem::copy_file(command[0], folder / "other");
    std::ofstream(folder / "other", std::ios::app) << "rebuilt";
    command[0] = folder / "other";
    check_refused({"--resume"}, "another program");
  }
  SECTION("GPU") {
    edit(R"("devices":[])", R"("devices":[{"index":0,"name":"Other GPU"}])");
    check_refused({"--resume"}, "its GPU was Other GPU");
  }
  SECTION("format") {
    edit(R"("journal":1)", R"("journal":2)");
    check_refused({"--resume"}, "format");
  }
  SECTION("damage") {
    edit("\n{", "\n?");
    check_refused({"--resume"}, "line 2");
  }
  SECTION("no --resume") {
    CHECK_THAT(run().err, ContainsSubstring("r.json.journal.old"));
    CHECK(folder.read("r.json.journal.old") == journal);
  }
}

TEST_CASE("200 kills at seeded moments lose no finished case and repeat none") {
  std::mt19937 random(4);
  int mid_sweep = 0;
  for (int trial = 0; trial < 200; ++trial) {
    CAPTURE(trial);
    const logged_sweep sweep;
    const std::size_t target = random() % 12;
    process running(sweep.command, sweep.folder.path());
    REQUIRE(eventually([&] { return sweep.starts().contains(target); }));
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 3000));
    ::kill(trial % 2 == 0 ? running.pid() : -running.pid(), SIGKILL);
    running.wait();
    REQUIRE(eventually([&] { return !sweep.worker_alive(); }));

    // A case has finished once the next has started, or once it is in the journal.
    std::size_t finished = sweep.starts().rbegin()->first;
    if (const auto journal = gb::detail::parse_journal(sweep.folder.read("r.json.journal"))) {
      REQUIRE(journal->results.size() >= 2 * finished);
      finished = journal->results.size() / 2;
      ++mid_sweep;
    }
    REQUIRE(sweep.run({"--resume"}).status == 0);
    sweep.check_whole();
    for (const auto& [number, count] : sweep.starts()) REQUIRE((count == 1 || number == finished));
  }
  CHECK(mid_sweep >= 100);
}

TEST_CASE_METHOD(logged_sweep,
                 "a full disk is an error, and costs neither the old file nor the sweep") {
  SECTION("when writing the results") {
    const finished_process ended = run({"--csv", "/dev/full"});
    CHECK(ended.status == 2);
    CHECK_THAT(ended.err, ContainsSubstring("No space left"));
  }
  SECTION("in mid-sweep") {
    folder.write("r.json", "earlier results");
    strings limited{"sh", "-c", R"(ulimit -f 16; exec "$0" "$@" --quiet)"};
    limited.insert(limited.end(), command.begin(), command.end());
    const finished_process ended = process(limited, folder.path()).wait();
    CHECK(ended.status == 2);
    CHECK_THAT(ended.err, ContainsSubstring("File too large"));
    // What had finished may just fit; a part of it never replaces the old file.
    CHECK((folder.read("r.json") == "earlier results" ||
           !read_results(folder / "r.json").context.complete));
  }
  CHECK(run({"--resume"}).status == 0);
  check_whole();
  CHECK(starts().at(0) == 1);
}

TEST_CASE_METHOD(logged_sweep, "shards split the plan, and merge joins them") {
  const std::string cli = gpubench_command();
  SECTION("by hand") {
    for (const char* shard : {"0/3", "1/3", "2/3"}) {
      CHECK(
          run({"--shard", shard, "--json", "r.{shard}.json", "--md", "{shard}{shard}.md"}).status ==
          0);
      CHECK(std::filesystem::exists(folder / (std::string(2, std::string(shard)[0]) + ".md")));
    }
  }
  SECTION("under Slurm") {
    command.insert(command.begin(), {"env", "SLURM_NTASKS=3", ""});
    for (const std::string rank : {"0", "1", "2"}) {
      command[2] = "SLURM_PROCID=" + rank;
      CHECK(run({"--shard", "auto"}).status == 0);
    }
  }
  for (const auto& [number, count] : starts()) CHECK(count == 1);
  const finished_process lacking =
      run_program(cli, {"merge", "r.0.json", "r.2.json", "-o", "part.json"}, folder.path());
  CHECK_THAT(lacking.out + lacking.err, ContainsSubstring("logged Case=4"));
  CHECK(
      run_program(cli, {"merge", "r.2.json", "r.0.json", "r.1.json", "-o", "r.json"}, folder.path())
          .status == 0);
  check_whole();
}

TEST_CASE_METHOD(logged_sweep, "each rank of mpirun takes its shard") {
  if (!on_path("mpirun")) SKIP("no mpirun");
  command.insert(command.begin(), {"mpirun", "--allow-run-as-root", "--oversubscribe", "-H",
                                   "localhost", "-n", "2"});
  const finished_process ended = run({"--shard", "auto"});
  INFO(ended.err);
  REQUIRE(ended.status == 0);
  CHECK(read_results(folder / "r.1.json").results.size() == 12);
  CHECK(run_program(gpubench_command(), {"merge", "r.0.json", "r.1.json", "-o", "r.json"},
                    folder.path())
            .status == 0);
  check_whole();
}

TEST_CASE("a format-1 journal opens whole") {
  const auto journal = gb::detail::parse_journal(
      gb::detail::read_file(source_dir() / "tests/released/fixtures/format-1.journal"));
  REQUIRE(journal.has_value());
  CHECK(journal->context.plan.size() == 12);
  REQUIRE(journal->results.size() == 4);
  CHECK((journal->results[3].name == "second" && journal->results[3].case_index == 1));
  CHECK(journal->results[3].samples.size() == 3);
}
