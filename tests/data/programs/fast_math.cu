// Built with every flag that loosens floating point. It prints what it generates, on the device if
// it has an argument, and fails if a check passes that must not.
#include <bit>
#include <cstdint>
#include <cstdio>
#include <vector>

#include <gpubench/generate.cuh>
#include <gpubench/verify.cuh>

#include "data/fingerprint.hpp"

namespace gb = gpubench;

int main(int argc, char** /*argv*/) {
  const auto bits = [](std::uint32_t word) { return std::vector{std::bit_cast<float>(word)}; };
  const auto nan = bits(0x7FC00000);
  const auto subnormal = bits(1);
  if (argc == 1) {
    std::fputs(host_fingerprints().c_str(), stdout);
    return gb::all_close(nan, nan) || gb::all_equal(subnormal, {0}) ? 1 : 0;
  }
  const auto on_device = []<class T>(T, int size, const auto& spec) {
    return gb::generate<T>(size, spec, 42).to_host();
  };
  std::fputs(rounded_fingerprints(on_device).c_str(), stdout);
  return gb::all_close(gb::buffer(nan), nan) || gb::all_equal(gb::buffer(subnormal), {0}) ? 1 : 0;
}
