// The run-length kernels. A block takes one chunk, a tile at a time, with a thread for each
// element.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>
#include <cub/thread/thread_search.cuh>

#include "run_length_format.hpp"

/// The part of the input that this block takes.
struct block_chunk {
  __device__ explicit block_chunk(const run_length_format& format)
      : first(blockIdx.x * format.chunk_elements),
        size(static_cast<int>(min(format.chunk_elements, format.elements - first))) {}

  std::size_t first;
  int size;
};

template <class T>
__device__ int starts_run(const T* chunk, int size, int i) {
  return i < size && (i % tile_elements == 0 || chunk[i] != chunk[i - 1]) ? 1 : 0;
}

template <class T>
__global__ void count_runs(run_length_format format, const T* in, std::uint64_t* counts) {
  using reduce = cub::BlockReduce<int, tile_elements>;
  __shared__ typename reduce::TempStorage scratch;
  const block_chunk chunk(format);
  int runs = 0;
  for (int i = static_cast<int>(threadIdx.x); i < chunk.size; i += tile_elements) {
    runs += starts_run(in + chunk.first, chunk.size, i);
  }
  runs = reduce(scratch).Sum(runs);
  if (threadIdx.x == 0) counts[blockIdx.x] = runs;
}

/// One block. Turns the count of each chunk, from `header[1]` on, into the runs before it.
template <class T>
__global__ void finish_header(run_length_format format, std::uint64_t* header) {
  using scan = cub::BlockScan<std::uint64_t, tile_elements>;
  __shared__ typename scan::TempStorage scratch;
  std::uint64_t runs = 0;
  for (std::size_t tile = 0; tile < format.chunks; tile += tile_elements) {
    const std::size_t chunk = tile + threadIdx.x;
    std::uint64_t before = 0;
    std::uint64_t total = 0;
    scan(scratch).ExclusiveSum(chunk < format.chunks ? header[1 + chunk] : 0, before, total);
    if (chunk < format.chunks) header[1 + chunk] = runs + before;
    runs += total;
    __syncthreads();
  }
  if (threadIdx.x == 0) {
    header[0] = format.elements * sizeof(T);
    header[1 + format.chunks] = runs;
  }
}

template <class T>
__global__ void write_runs(run_length_format format, const T* in, const std::uint64_t* runs_before,
                           std::uint8_t* runs) {
  using scan = cub::BlockScan<int, tile_elements>;
  __shared__ typename scan::TempStorage scratch;
  __shared__ int starts[tile_elements + 1];
  const block_chunk chunk(format);
  const int thread = static_cast<int>(threadIdx.x);
  std::uint64_t next_run = runs_before[blockIdx.x];
  for (int tile = 0; tile < chunk.size; tile += tile_elements) {
    const int is_start = starts_run(in + chunk.first, chunk.size, tile + thread);
    int rank = 0;
    int count = 0;
    scan(scratch).ExclusiveSum(is_start, rank, count);
    if (is_start) starts[rank] = tile + thread;
    if (thread == 0) starts[count] = min(tile + tile_elements, chunk.size);
    __syncthreads();
    if (thread < count) {
      std::uint8_t* const run = runs + (next_run + thread) * format.run_bytes;
      const T value = in[chunk.first + starts[thread]];
      run[0] = static_cast<std::uint8_t>(starts[thread + 1] - starts[thread] - 1);
      std::memcpy(run + 1, &value, sizeof(T));
    }
    next_run += count;
    __syncthreads();
  }
}

template <class T>
__global__ void expand_runs(run_length_format format, const std::uint64_t* runs_before,
                            const std::uint8_t* runs, T* out) {
  using scan = cub::BlockScan<int, tile_elements>;
  __shared__ typename scan::TempStorage scratch;
  __shared__ int ends[tile_elements];
  const block_chunk chunk(format);
  const int thread = static_cast<int>(threadIdx.x);
  const std::uint64_t end_run = runs_before[blockIdx.x + 1];
  std::uint64_t next_run = runs_before[blockIdx.x];
  for (int tile = 0; tile < chunk.size; tile += tile_elements) {
    // Each thread reads a run, which is at least as many as the tile has.
    const std::uint8_t* const first = runs + next_run * format.run_bytes;
    const int length = next_run + thread < end_run ? first[thread * format.run_bytes] + 1 : 0;
    int end = 0;
    scan(scratch).InclusiveSum(length, end);
    ends[thread] = end;
    __syncthreads();
    if (tile + thread < chunk.size) {
      const int run = cub::UpperBound(&ends[0], tile_elements, thread);
      T value;
      std::memcpy(&value, first + run * format.run_bytes + 1, sizeof(T));
      out[chunk.first + tile + thread] = value;
    }
    next_run += __syncthreads_count(end <= tile_elements);
  }
}
