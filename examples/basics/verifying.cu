// Gives a time only for a right answer:  gpubench run verifying.cu
// See a wrong one fail:                  gpubench run verifying.cu --param round_down=true
#include <gpubench/generate.cuh>
#include <gpubench/gpubench.cuh>
#include <gpubench/verify.cuh>

namespace gb = gpubench;

__global__ void naive(const float* in, float* out, unsigned n) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x < n && y < n) out[x * n + y] = in[y * n + x];
}

__global__ void reference(const float* in, float* out, unsigned n) {  // A block for a row.
  for (unsigned x = 0; x < n; ++x) out[blockIdx.x * n + x] = in[x * n + blockIdx.x];
}

void transpose(gb::state& s, unsigned n) {
  const auto in = gb::generate<float>(std::size_t{n} * n, gb::uniform{}, s.seed());
  gb::buffer<float> out(in.size());
  gb::buffer<float> expected(in.size());
  reference<<<n, 1>>>(in.data(), expected.data(), n);

  const dim3 grid(s.param("round_down", false) ? n / 32 : (n + 31) / 32, (n + 7) / 8);
  const auto launch = [&](cudaStream_t stream) {
    naive<<<grid, dim3(32, 8), 0, stream>>>(in.data(), out.data(), n);
  };
  // Outputs are poisoned before a verified run, so what the kernel leaves out cannot pass.
  s.measure(launch, {.outputs = {out}, .verify = [&] { return gb::all_equal(out, expected); }})
      .reads(in)
      .writes(out);
}
GPUBENCH(transpose, gb::values("N", 1000, 4096, 8192));
