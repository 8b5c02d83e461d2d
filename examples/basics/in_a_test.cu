// Measures inside a Catch2 test, with no registration and no main of gpubench's:
//   gpubench run in_a_test.cu -- -lCatch2Main -lCatch2
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <gpubench/generate.cuh>
#include <gpubench/measure.cuh>
#include <gpubench/verify.cuh>

namespace gb = gpubench;

template <class Word>
__global__ void clear(Word* data) {
  data[blockIdx.x * blockDim.x + threadIdx.x] = Word{};
}

TEST_CASE("clearing by 16 bytes is right, and faster than by one") {
  constexpr unsigned bytes = 1U << 24;
  gb::buffer<char> data(bytes);
  const std::vector<char> zeros(bytes);
  const auto narrow = [&](cudaStream_t stream) {
    clear<<<bytes / 256, 256, 0, stream>>>(data.data());
  };
  const auto wide = [&](cudaStream_t stream) {
    clear<<<bytes / 16 / 256, 256, 0, stream>>>(reinterpret_cast<int4*>(data.data()));
  };

  // A wrong output throws. A verdict holds on any card, as a time would not.
  const auto times =
      gb::compare({{"narrow", narrow}, {"wide", wide}},
                  {.outputs = {data}, .verify = [&] { return gb::all_equal(data, zeros); }});
  CAPTURE(times[0], times[1]);
  CHECK(times[1].versus->verdict == gb::verdict_kind::faster);
}
