// What the compiler says of a benchmark that is written wrongly.
#include <string>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/paths.hpp"
#include "support/process.hpp"

using Catch::Matchers::ContainsSubstring;

TEST_CASE("the usual mistakes do not compile, and the message gives the fix") {
  const scratch_folder folder;
  folder.write("wrong.cpp", R"(#include <gpubench/gpubench.hpp>
    namespace gb = gpubench;
    void body(gb::state& s) { s.measure([](auto& launch) { launch.get_stream(); }); }
    void bytes(gb::state& s) { s.measure_host([] {}).reads(4096); }
    template <unsigned Block> void sized(gb::state&, gb::constant<Block>) {}
    GPUBENCH_HOST(sized, gb::constants<128>("Block"));)");
  const finished_process compiled = run_program(
      "c++",
      {"-std=c++20", "-fsyntax-only", "-I" + (source_dir() / "include").native(), "wrong.cpp"},
      folder.path());
  CHECK(compiled.status != 0);
  CHECK_THAT(compiled.err, ContainsSubstring("untimed work goes in the reset hook") &&
                               ContainsSubstring("bytes_of<T>(count), not a bare number") &&
                               ContainsSubstring("needs constants<128u>"));
}
