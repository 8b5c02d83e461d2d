// Searches for the best tile:  gpubench tune tuning.cu -o tuned
#include <gpubench/generate.cuh>
#include <gpubench/gpubench.cuh>
#include <gpubench/verify.cuh>

namespace gb = gpubench;

// %VALUES% TUNE_TILE tile 16,32,64
// %VALUES% TUNE_ROWS rows 2,4,8,16,32
// %CONSTRAINT% rows <= tile && tile * rows <= 1024
#ifndef TUNE_TILE
#define TUNE_TILE 32
#endif
#ifndef TUNE_ROWS
#define TUNE_ROWS 8
#endif

template <unsigned Tile, unsigned Rows>
__global__ void tiled(const float* in, float* out, unsigned n) {
  __shared__ float tile[Tile][Tile + 1];
  const unsigned left = blockIdx.x * Tile;
  const unsigned top = blockIdx.y * Tile;
  const unsigned x = threadIdx.x;
  for (unsigned i = 0, y = threadIdx.y; i < Tile / Rows; ++i, y += Rows) {
    if (left + x < n && top + y < n) tile[y][x] = in[(top + y) * n + left + x];
  }
  __syncthreads();
  for (unsigned i = 0, y = threadIdx.y; i < Tile / Rows; ++i, y += Rows) {
    if (top + x < n && left + y < n) out[(left + y) * n + top + x] = tile[x][y];
  }
}

__global__ void reference(const float* in, float* out, unsigned n) {
  for (unsigned x = 0; x < n; ++x) out[blockIdx.x * n + x] = in[x * n + blockIdx.x];
}

void transpose(gb::state& s, unsigned n) {
  const auto in = gb::generate<float>(std::size_t{n} * n, gb::uniform{}, s.seed());
  gb::buffer<float> out(in.size());
  gb::buffer<float> expected(in.size());
  reference<<<n, 1>>>(in.data(), expected.data(), n);

  const unsigned tiles = (n + TUNE_TILE - 1) / TUNE_TILE;
  const dim3 block(TUNE_TILE, TUNE_ROWS);
  const auto launch = [&](cudaStream_t stream) {
    tiled<TUNE_TILE, TUNE_ROWS><<<dim3(tiles, tiles), block, 0, stream>>>(in.data(), out.data(), n);
  };
  s.measure(launch, {.outputs = {out}, .verify = [&] { return gb::all_equal(out, expected); }})
      .reads(in)
      .writes(out);
}
GPUBENCH(transpose, gb::values("N", 4096, 8192));
