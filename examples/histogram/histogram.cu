// Registers the kernels twice: all interleaved, and one to a case.
#include <cstddef>
#include <string>
#include <vector>

#include <gpubench/gpubench.cuh>

#include "benchmark.cuh"
#include "contenders.cuh"
#include "cub.cuh"

namespace gb = gpubench;

enum class kernel { basic, shared, vectorized, cub, all };

template <int BinBytes, int ElementBytes>
void histogram(gb::state& s, unsigned threads_per_block, std::size_t elements_per_thread,
               std::size_t elements, unsigned bins, gb::constant<BinBytes>,
               gb::constant<ElementBytes>, kernel chosen = kernel::all) {
  if (threads_per_block == 0 || threads_per_block > 1024) {
    s.fail("ThreadsPerBlock must be from 1 to 1024");
  }
  if (elements_per_thread == 0) s.fail("ElementsPerThread must be at least 1");
  const hist::launch_shape shape{threads_per_block, elements_per_thread};

  const std::size_t needed = std::size_t{bins} * BinBytes;
  const std::size_t available = hist::max_shared_bytes();
  if (chosen == kernel::shared && needed > available) {
    s.skip("out of shared memory: " + std::to_string(needed) + " bytes needed, " +
           std::to_string(available) + " available");
  }

  const auto wanted = [&](kernel which) { return chosen == which || chosen == kernel::all; };
  const auto choose = [&](const auto& problem) {
    std::vector<gb::contender> list;
    if (wanted(kernel::basic)) list.push_back(hist::basic(problem, shape));
    if (wanted(kernel::shared) && needed <= available) list.push_back(hist::shared(problem, shape));
    if (wanted(kernel::vectorized)) list.push_back(hist::vectorized(problem));
    if (wanted(kernel::cub)) list.push_back(hist::cub_even(problem));
    return list;
  };
  hist::measure<hist::word<ElementBytes>, hist::word<BinBytes>>(s, elements, bins, choose);
}

GPUBENCH(histogram, gb::values("ThreadsPerBlock", 256), gb::values("ElementsPerThread", 64),
         gb::pow2("Elements", {20, 24}), gb::values("Bins", 256, 1000),
         gb::constants<4, 8>("BinBytes"), gb::constants<4, 8>("ElementBytes"))
    .options({.budget_seconds = 0.05});

// The axes nest as the rows of run.csv do.
GPUBENCH(histogram, gb::values("ThreadsPerBlock", 256), gb::values("ElementsPerThread", 1),
         gb::pow2("Elements", {22}), gb::values("Bins", 256), gb::constants<4, 8>("BinBytes"),
         gb::constants<4, 8>("ElementBytes"),
         gb::constants<kernel::basic, kernel::shared, kernel::vectorized, kernel::cub>(
             "Kernel", {"basic", "shared", "vectorized", "cub"}))
    .name("histogram_kernel")
    .options({.budget_seconds = 0.05});
