// A program with a main of its own, which prints what each hook sees.
#include <cstdio>
#include <string>
#include <vector>

#include <unistd.h>

#include <gpubench/app/run.hpp>
#include <gpubench/gpubench.hpp>

namespace gb = gpubench;

namespace {

bool set_up = false;

void needs_setup(gb::state& s, int n) {
  if (!set_up) s.fail("setup has not run");
  s.measure_host([&] { return n; });
}
GPUBENCH_HOST(needs_setup, gb::values("N", 1));

}  // namespace

int main(int argc, char** argv) {
  std::printf("buffered before the run\n");
  return gb::run(
      argc, argv,
      {.setup = [] { set_up = true; },
       .on_result = [](const gb::result& row) { std::printf("row of %zu\n", row.samples.size()); },
       .configure =
           [](std::vector<std::string>& arguments) {
             std::erase(arguments, "mine");
             return std::vector<gb::setting>{{"samples", {"4"}}, {"axes.N", {"1", "2"}}};
           },
       .on_start = [](const gb::run_context&) { std::printf("start\n"); },
       .on_finish =
           [](const gb::report& run) {
             std::printf("finish with %zu, set up here: %d\n", run.results.size(), set_up ? 1 : 0);
           }});
}
