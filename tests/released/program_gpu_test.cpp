#include <catch2/catch_test_macros.hpp>

#include "support/gpu.hpp"
#include "support/paths.hpp"
#include "support/process.hpp"

TEST_CASE("the names that need a GPU work") {
  require_gpu();
  const finished_process done =
      run_program(program("released_gpu"), {"-d", "0,host", "--csv", "-"});
  CAPTURE(done.out, done.err);
  CHECK(done.status == 0);
  CHECK(done.out.find(",skipped,") == std::string::npos);
}
