// Registers CUB's reduction by key, and declares the space that `gpubench tune` searches.
#include <cstdint>
#include <type_traits>

#include <gpubench/gpubench.cuh>

#include "axes.cuh"
#include "benchmark.cuh"
#include "kernels.cuh"

#ifdef REDUCE_BY_KEY_WINNERS
#include REDUCE_BY_KEY_WINNERS  // The header that `gpubench tune` wrote.
#endif

// %RANGE% TUNE_ITEMS ipt 7:24:1
// %RANGE% TUNE_THREADS tpb 128:1024:32
// %RANGE% TUNE_TRANSPOSE trp 0:1:1
// %RANGE% TUNE_LOAD ld 0:1:1
// %RANGE% TUNE_MAGIC_NS ns 0:2048:4
// %RANGE% TUNE_DELAY_CONSTRUCTOR_ID dcid 0:7:1
// %RANGE% TUNE_L2_WRITE_LATENCY_NS l2w 0:1200:5

// A tile of pairs must fit in shared memory. Sums of small integers are ints.
// %CONSTRAINT% (ipt * tpb + 1) * 2 * max(sizeof(KeyT), sizeof(ValueT), 4) <= 48 * 1024

namespace gb = gpubench;

template <class Key, class Value, class Offset, class Op>
void reduce_by_key(gb::state& s, gb::type<Key>, gb::type<Value>, gb::type<Offset>, gb::type<Op>,
                   std::type_identity_t<Offset> n, std::int64_t max_length) {
  const auto measure = [&](auto reduce) { rbk::measure<Key, Value>(s, n, max_length, reduce); };
#if defined(TUNE_BASE) && !TUNE_BASE
  using variant = rbk::policy<TUNE_ITEMS, TUNE_THREADS, TUNE_TRANSPOSE, TUNE_LOAD, TUNE_MAGIC_NS,
                              TUNE_DELAY_CONSTRUCTOR_ID, TUNE_L2_WRITE_LATENCY_NS>;
  measure(rbk::cub_reduction<Op, variant>{});
#elif defined(REDUCE_BY_KEY_WINNERS)
  namespace winners = gpubench_winners::reduce_by_key;
  winners::for_current_gpu([&](auto architecture) {
    using gb::type_name;
    constexpr auto won =
        winners::find("reduce_by_key", architecture,
                      {type_name<Key>, type_name<Value>, type_name<Offset>, type_name<Op>});
    if constexpr (won.has_value()) {
      constexpr auto p = *won;
      measure(
          rbk::cub_reduction<Op, rbk::policy<p.ipt, p.tpb, p.trp, p.ld, p.ns, p.dcid, p.l2w>>{});
    } else {
      measure(rbk::cub_reduction<Op>{});
    }
  });
#else
  measure(rbk::cub_reduction<Op>{});
#endif
}
GPUBENCH(reduce_by_key, gb::types<TUNE_KeyT>("KeyT{ct}"), gb::types<TUNE_ValueT>("ValueT{ct}"),
         gb::types<TUNE_OffsetT>("OffsetT{ct}"), gb::types<TUNE_Op>("Op{ct}"),
         gb::pow2("Elements{io}", 16, 28, 4), gb::pow2("MaxSegSize", {1, 4, 8}));
