// Registers the serial reference, which needs no GPU.
#include <cstddef>

#include <gpubench/gpubench.hpp>

#include "host_benchmark.hpp"
#include "reference.hpp"

namespace gb = gpubench;

// The launch shape means nothing here, but has its axes so that a profile gives the same rows.
template <int BinBytes, int ElementBytes>
void histogram_host(gb::state& s, unsigned /*threads_per_block*/,
                    std::size_t /*elements_per_thread*/, std::size_t elements, unsigned bins,
                    gb::constant<BinBytes>, gb::constant<ElementBytes>) {
  hist::measure_host(s, elements, bins,
                     hist::count_serially<hist::word<ElementBytes>, hist::word<BinBytes>>);
}
GPUBENCH_HOST(histogram_host, gb::values("ThreadsPerBlock", 1), gb::values("ElementsPerThread", 1),
              gb::pow2("Elements", {20}), gb::values("Bins", 256, 1000),
              gb::constants<4, 8>("BinBytes"), gb::constants<4, 8>("ElementBytes"))
    .options({.budget_seconds = 0.05});
