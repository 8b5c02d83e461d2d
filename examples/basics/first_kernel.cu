// Times a kernel at three sizes:  gpubench run first_kernel.cu
#include <gpubench/generate.cuh>
#include <gpubench/gpubench.cuh>

namespace gb = gpubench;

__global__ void naive(const float* in, float* out, unsigned n) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < n && y < n) out[x * n + y] = in[y * n + x];
}

void transpose(gb::state& s, unsigned n) {  // It runs once for each value of the axis.
  const auto in = gb::generate<float>(std::size_t{n} * n, gb::uniform{}, s.seed());
  gb::buffer<float> out(in.size());
  const auto launch = [&](cudaStream_t stream) {
    naive<<<dim3((n + 31) / 32, (n + 7) / 8), dim3(32, 8), 0, stream>>>(in.data(), out.data(), n);
  };
  s.measure(launch).reads(in).writes(out);
}
GPUBENCH(transpose, gb::values("N", 1000, 4096, 8192));
