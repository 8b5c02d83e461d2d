// The subject: CUB's reduction by key, with its own tuning or with ours.
#pragma once

#include <cstddef>
#include <tuple>

#include <cub/device/dispatch/dispatch_reduce_by_key.cuh>
#include <cuda/std/functional>

#include "problem.hpp"

namespace rbk {

/// One point of the tuning space, as the policy hub that CUB's dispatcher takes.
template <int Items, int Threads, int Transpose, int CacheAll, unsigned DelayNs, int DelayKind,
          unsigned L2WriteNs>
struct policy {
  /// How a block waits for the totals of the blocks before it.
  using delay = std::tuple_element_t<
      DelayKind,
      std::tuple<cub::detail::no_delay_constructor_t<L2WriteNs>,
                 cub::detail::fixed_delay_constructor_t<DelayNs, L2WriteNs>,
                 cub::detail::exponential_backoff_constructor_t<DelayNs, L2WriteNs>,
                 cub::detail::exponential_backoff_jitter_constructor_t<DelayNs, L2WriteNs>,
                 cub::detail::exponential_backoff_jitter_window_constructor_t<DelayNs, L2WriteNs>,
                 cub::detail::exponential_backon_jitter_window_constructor_t<DelayNs, L2WriteNs>,
                 cub::detail::exponential_backon_jitter_constructor_t<DelayNs, L2WriteNs>,
                 cub::detail::exponential_backon_constructor_t<DelayNs, L2WriteNs>>>;

  struct MaxPolicy : cub::ChainedPolicy<500, MaxPolicy, MaxPolicy> {
    using ReduceByKeyPolicyT = cub::AgentReduceByKeyPolicy<
        Threads, Items, Transpose != 0 ? cub::BLOCK_LOAD_WARP_TRANSPOSE : cub::BLOCK_LOAD_DIRECT,
        CacheAll != 0 ? cub::LOAD_CA : cub::LOAD_DEFAULT, cub::BLOCK_SCAN_WARP_SCANS, delay>;
  };
};

/// What `cub::DeviceReduce::ReduceByKey` runs, under `Policy` if one is given.
/// As everywhere in CUB, a call without scratch memory only says how much it needs.
template <class Op, class... Policy>
struct cub_reduction {
  template <class Key, class Value, class Offset>
  cudaError_t operator()(void* scratch, std::size_t& scratch_bytes,
                         const problem<Key, Value, Offset>& p, cudaStream_t stream) const {
    using equal = cuda::std::equal_to<>;
    using sum = decltype(Op{}(Value{}, Value{}));
    using dispatcher = cub::DispatchReduceByKey<const Key*, Key*, const Value*, Value*, Offset*,
                                                equal, Op, Offset, sum, Policy...>;
    return dispatcher::Dispatch(scratch, scratch_bytes, p.keys, p.run_keys, p.values, p.run_sums,
                                p.run_count, equal{}, Op{}, p.size, stream);
  }
};

}  // namespace rbk
