// Times a library that asks for scratch memory:  gpubench run library_call.cu
#include <numeric>

#include <cub/device/device_reduce.cuh>

#include <gpubench/cuda/scratch.hpp>
#include <gpubench/generate.cuh>
#include <gpubench/gpubench.cuh>
#include <gpubench/verify.cuh>

namespace gb = gpubench;

void sum(gb::state& s, int n) {
  const auto in = gb::generate<int>(n, gb::uniform{-9, 9}, s.seed());
  const auto on_host = in.to_host();
  const int expected = std::reduce(on_host.begin(), on_host.end());
  gb::buffer<int> out(1);

  // A body that returns the library's status fails its case unless that is success.
  const auto body = gb::scratch().bind([&](void* scratch, std::size_t& bytes, cudaStream_t stream) {
    return cub::DeviceReduce::Sum(scratch, bytes, in.data(), out.data(), n, stream);
  });
  s.measure(body, {.outputs = {out}, .verify = [&] { return gb::all_equal(out, {expected}); }})
      .items(n)
      .reads(in);
}
GPUBENCH(sum, gb::pow2("Elements", 16, 24, 4));
