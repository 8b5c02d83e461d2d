// GPU benchmarks that a host compiler builds.
#include <cstddef>
#include <vector>

#include <gpubench/cuda/buffer.hpp>
#include <gpubench/gpubench.cuh>

namespace gb = gpubench;

namespace {

void copies(gb::state& s) {
  const auto bytes = s.axis<std::size_t>("Bytes");
  const gb::options rotating{.cache = gb::cache_mode::rotate};
  std::vector<gb::buffer<char>> pairs;
  for (std::size_t i = s.copies(2 * bytes, rotating); i > 0; --i) pairs.emplace_back(2 * bytes);
  const auto copy = [&](cudaStream_t stream, std::size_t which) {
    char* const pair = pairs[which].data();
    return cudaMemcpyAsync(pair + bytes, pair, bytes, cudaMemcpyDeviceToDevice, stream);
  };
  s.measure("cold", copy);
  s.measure("warm", copy, {.cache = gb::cache_mode::warm});
  s.measure("rotate", copy, rotating);
}
GPUBENCH(copies, gb::pow2("Bytes", {23}));

const auto beside = gb::add_benchmark("beside", [](gb::state& s) {
                      s.measure_host([] {}, {.stop = gb::fixed{3}});
                    }).on_host();

}  // namespace
