// Asks the hardware why a strided read is slow:  gpubench run counters.cu
#include <gpubench/generate.cuh>
#include <gpubench/gpubench.cuh>

namespace gb = gpubench;

__global__ void every_kth(const float* in, float* out, std::size_t stride) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = in[i * stride];
}

void gather(gb::state& s, std::size_t stride) {
  constexpr unsigned n = 1U << 24;
  const auto in = gb::generate<float>(n * stride, gb::uniform{}, s.seed());
  gb::buffer<float> out(n);
  const auto launch = [&](cudaStream_t stream) {
    every_kth<<<n / 256, 256, 0, stream>>>(in.data(), out.data(), stride);
  };
  // Declare the bytes that the task needs. The counters show how many more DRAM moved.
  s.measure(launch).reads(gb::bytes_of<float>(n)).writes(out);
}
GPUBENCH(gather, gb::values("Stride", 1, 4, 16)).options({.counters = "default"});
