// Times two kernels in turns, and says which is faster:  gpubench run contenders.cu
#include <gpubench/generate.cuh>
#include <gpubench/gpubench.cuh>
#include <gpubench/verify.cuh>

namespace gb = gpubench;

__global__ void naive(const float* in, float* out, unsigned n) {
  const unsigned x = blockIdx.x * 32 + threadIdx.x;
  const unsigned y = blockIdx.y * 8 + threadIdx.y;
  if (x < n && y < n) out[x * n + y] = in[y * n + x];
}

// Turns a tile in shared memory, so that a warp both reads and writes neighbouring elements.
__global__ void tiled(const float* in, float* out, unsigned n) {
  __shared__ float tile[32][33];
  const unsigned left = blockIdx.x * 32;
  const unsigned top = blockIdx.y * 32;
  const unsigned x = threadIdx.x;
  for (unsigned y = threadIdx.y; y < 32; y += blockDim.y) {
    if (left + x < n && top + y < n) tile[y][x] = in[(top + y) * n + left + x];
  }
  __syncthreads();
  for (unsigned y = threadIdx.y; y < 32; y += blockDim.y) {
    if (top + x < n && left + y < n) out[(left + y) * n + top + x] = tile[x][y];
  }
}

void transpose(gb::state& s, unsigned n) {
  const auto in = gb::generate<float>(std::size_t{n} * n, gb::uniform{}, s.seed());
  gb::buffer<float> out(in.size());
  gb::buffer<float> expected(in.size());
  const auto launch = [&](auto kernel, unsigned rows, float* to) {
    return [&, kernel, rows, to](cudaStream_t stream) {
      const dim3 grid((n + 31) / 32, (n + rows - 1) / rows);
      kernel<<<grid, dim3(32, 8), 0, stream>>>(in.data(), to, n);
    };
  };
  launch(naive, 8, expected.data())(s.stream());

  s.compare({{"naive", launch(naive, 8, out.data())}, {"tiled", launch(tiled, 32, out.data())}},
            {.outputs = {out}, .verify = [&] { return gb::all_equal(out, expected); }})
      .reads(in)
      .writes(out);
}
GPUBENCH(transpose, gb::values("N", 1000, 4096, 8192));
