// Picks each case's policy from the header that `gpubench tune` wrote, if the build names one.
#pragma once

#include <utility>

#include <gpubench/gpubench.cuh>

#include "kernels.cuh"

#ifdef REDUCE_BY_KEY_WINNERS
#include REDUCE_BY_KEY_WINNERS

namespace rbk {

template <int Architecture, class Key, class Value, class Offset, class Op>
auto tuned_reduction() {
  using gpubench::type_name;
  constexpr auto won = gpubench_winners::reduce_by_key::find(
      "reduce_by_key", Architecture,
      {type_name<Key>, type_name<Value>, type_name<Offset>, type_name<Op>});
  if constexpr (won.has_value()) {
    constexpr auto p = *won;
    return cub_reduction<Op, policy<p.ipt, p.tpb, p.trp, p.ld, p.ns, p.dcid, p.l2w>>{};
  } else {
    return cub_reduction<Op>{};
  }
}

/// Calls `use` with the reduction for the current GPU, which is CUB's default if it has no winner.
template <class Key, class Value, class Offset, class Op, class Use>
void with_winner(const Use& use) {
  int sm = 0;  // 900 for sm_90, as in nvcc's list of the architectures being compiled.
  gpubench::check(cub::SmVersion(sm));
  [&]<int... Compiled>(std::integer_sequence<int, Compiled...>) {
    const bool found = ((sm == Compiled &&
                         (use(tuned_reduction<Compiled / 10, Key, Value, Offset, Op>()), true)) ||
                        ...);
    if (!found) use(cub_reduction<Op>{});
  }(std::integer_sequence<int, __CUDA_ARCH_LIST__>{});
}

}  // namespace rbk
#endif
