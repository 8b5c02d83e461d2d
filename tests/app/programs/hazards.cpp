// Host benchmarks that crash, hang, print and keep a log, for testing what survives.
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <stdexcept>
#include <string>
#include <thread>

#include <sys/resource.h>
#include <unistd.h>

#include <gpubench/gpubench.hpp>

namespace gb = gpubench;
using namespace std::chrono_literals;

namespace {

const gb::options quick{.stop = gb::fixed{3}};

void work() { std::this_thread::sleep_for(1us); }

/// The second of three cases does what `--param fault` says.
void faulty(gb::state& s, int number) {
  const auto fault = s.param<std::string>("fault", "");
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  s.measure_host([&] {
     work();
     if (number != 2) return;
     if (fault == "segfault") std::raise(SIGSEGV);
     if (fault == "abort") std::abort();
     if (fault == "exit") std::exit(0);
     if (fault == "throw") throw std::runtime_error("thrown on purpose");
     if (fault == "hang") std::this_thread::sleep_for(30s);
   }).metric("pid", ::getpid());
}
GPUBENCH_HOST(faulty, gb::range("Case", 1, 3)).options(quick);

/// Logs "CASE PID" as it starts. The case that `--param hold` names waits while "hold" exists.
void logged(gb::state& s, int number) {
  std::ofstream("log", std::ios::app) << number << ' ' << ::getpid() << '\n';
  for (int waits = 0;
       number == s.param("hold", -1) && std::filesystem::exists("hold") && waits < 3000; ++waits) {
    std::this_thread::sleep_for(10ms);
  }
  s.measure_host("first", work);
  s.measure_host("second", work).items(number);
}
GPUBENCH_HOST(logged, gb::range("Case", 0, 11)).options(quick);

void chatty(gb::state& s) {
  std::printf("{ from printf\n");
  std::cout << "] from cout\n";
  s.measure_host(work).metric("seed", s.seed()).metric("size", s.param("size", 0));
}
GPUBENCH_HOST(chatty).options({.stop = gb::fixed{3}, .batch = 2});

template <class T>
void typed(gb::state& s, gb::type<T>, std::int64_t n, const std::string& /*label*/) {
  s.measure_host(work).items(n);
}
GPUBENCH_HOST(typed, gb::types<int, double>("T"), gb::values("Elements", 1),
              gb::values("Label{param}", "plain"))
    .options(quick);

}  // namespace
