// What the compiler says of a benchmark that is written wrongly.
#include <algorithm>
#include <string>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "support/lines.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"

using Catch::Matchers::ContainsSubstring;

TEST_CASE("the usual mistakes do not compile, and the message gives the fix") {
  const scratch_folder folder;
  folder.write("wrong.cpp", R"(#include <gpubench/gpubench.hpp>
    #include <gpubench/round_trip.hpp>
    namespace gb = gpubench;
    void body(gb::state& s) { s.measure([](auto& launch) { launch.get_stream(); }); }
    void bytes(gb::state& s) { s.measure_host([] {}).reads(4096); }
    struct copier {
      std::size_t configure(std::size_t bytes);
      std::size_t compress(gb::byte_view, gb::byte_span);
      std::size_t decompress(gb::byte_view, gb::byte_span);
    };
    template <class T> void trip(gb::state& s) { gb::round_trip(s, copier{}, std::vector<T>(1)); }
    auto refused = {trip<std::string>, trip<std::string_view>, trip<const char*>};
    auto accepted = trip<std::pair<short, short>>;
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
  const auto is_refusal = [](const std::string& line) {
    return line.find("error: static assertion failed: round_trip") != std::string::npos;
  };
  CHECK(std::ranges::count_if(lines_of(compiled.err), is_refusal) == 3);
  CHECK_THAT(compiled.err, !ContainsSubstring("pair<short"));
}
