// The multimap's kernels: insert, count and retrieve.
#pragma once

#include <cstddef>

#include <cuda/atomic>

#include "reference.hpp"
#include "table.cuh"

namespace multimap {

inline constexpr unsigned warp_size = 32;
inline constexpr unsigned all_lanes = 0xFFFFFFFF;
inline constexpr unsigned block_size = 64;  // Two of the largest buffers fit in shared memory.

inline __device__ unsigned lane() { return threadIdx.x % warp_size; }
inline __device__ unsigned lanes_where(bool vote) { return __ballot_sync(all_lanes, vote ? 1 : 0); }
inline __device__ std::size_t thread_index() {
  return std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
}
inline __device__ std::size_t thread_count() { return std::size_t{gridDim.x} * blockDim.x; }

template <class T>
__device__ bool try_insert(sector<T>& into, T key, T value) {
  constexpr auto relaxed = cuda::memory_order_relaxed;
  for (pair<T>& slot : into.slots) {
    const cuda::atomic_ref<T, cuda::thread_scope_device> owner(slot.key);
    T seen = owner.load(relaxed);
    if (seen == sentinel && owner.compare_exchange_strong(seen, key, relaxed)) {
      slot.value = value;
      return true;
    }
  }
  return false;
}

/// The table must have room for all.
template <class T>
__global__ void insert_kernel(table<T> map, unsigned group_size, const T* keys, const T* values,
                              std::size_t size) {
  for (std::size_t i = thread_index(); i < size; i += thread_count()) {
    bool placed = false;
    for (probe_sequence probe(keys[i], map.buckets); !placed; probe.advance()) {
      for (unsigned rank = 0; rank < group_size && !placed; ++rank) {
        placed = try_insert(map.sectors[probe.bucket() * group_size + rank], keys[i], values[i]);
      }
    }
  }
}

/// Each group of threads looks up one key at a time. A warp's groups move in step, so that the
/// whole warp calls `emit(is_output, pair)` together.
template <unsigned GroupSize, class T, class Emit>
__device__ void look_up(table<T> map, const T* keys, std::size_t size, const Emit& emit) {
  const unsigned rank = lane() % GroupSize;
  const unsigned group = (all_lanes >> (warp_size - GroupSize)) << (lane() - rank);

  for (std::size_t i = thread_index() / GroupSize; lanes_where(i < size) != 0;
       i += thread_count() / GroupSize) {
    const T key = i < size ? keys[i] : T{sentinel};
    bool probing = i < size;
    bool found = false;
    for (probe_sequence probe(key, map.buckets); lanes_where(probing) != 0; probe.advance()) {
      sector<T> loaded{};
      if (probing) loaded = map.sectors[probe.bucket() * GroupSize + rank];
#pragma unroll
      for (const pair<T>& slot : loaded.slots) {
        const bool matches = probing && slot.key == key;
        emit(matches, slot);
        found |= matches;
      }
      const bool has_room = loaded.slots[sector<T>::size - 1].key == sentinel;
      if ((lanes_where(has_room) & group) != 0) probing = false;
    }
    const bool missed = (lanes_where(found) & group) == 0 && i < size;
    emit(missed && rank == 0, pair<T>{key, sentinel});
  }
}

/// Gathers a warp's output in shared memory, to write it coalesced and with one atomic a flush.
/// Every thread of the warp calls each member.
template <class T, unsigned Capacity>
struct warp_buffer {
  __device__ void append(bool is_output, pair<T> item) {
    const unsigned writers = lanes_where(is_output);
    if (size + __popc(writers) > Capacity) flush();
    if (is_output) staged[size + __popc(writers & ((1U << lane()) - 1))] = item;
    size += __popc(writers);
  }

  __device__ void flush() {
    unsigned long long first = 0;
    if (lane() == 0 && size > 0) first = atomicAdd(written, size);
    first = __shfl_sync(all_lanes, first, 0);
    __syncwarp();
    for (unsigned i = lane(); i < size; i += warp_size) out[first + i] = staged[i];
    __syncwarp();
    size = 0;
  }

  pair<T>* staged;
  pair<T>* out;
  unsigned long long* written;
  unsigned size = 0;
};

template <unsigned GroupSize, class T>
__global__ void count_kernel(table<T> map, const T* keys, std::size_t size,
                             unsigned long long* total) {
  unsigned long long count = 0;
  look_up<GroupSize>(map, keys, size, [&](bool is_output, pair<T>) { count += is_output ? 1 : 0; });
  atomicAdd(total, count);
}

/// A warp buffers `BufferSize` times what it loads in one step, which is 1 KiB.
template <unsigned GroupSize, unsigned BufferSize, class T>
__global__ void __launch_bounds__(block_size)
    retrieve_kernel(table<T> map, const T* keys, std::size_t size, pair<T>* out,
                    unsigned long long* written) {
  constexpr unsigned capacity = BufferSize * warp_size * sector<T>::size;
  __shared__ pair<T> staged[block_size / warp_size][capacity];
  warp_buffer<T, capacity> buffer{staged[threadIdx.x / warp_size], out, written};
  look_up<GroupSize>(map, keys, size,
                     [&](bool is_output, pair<T> item) { buffer.append(is_output, item); });
  buffer.flush();
}

}  // namespace multimap
