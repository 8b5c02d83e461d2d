// Succeeds if the options took effect, and a host compiler has all that gpubench::gpubench carries.
#include <cuda/std/version>
#include <fmt/format.h>
#include <nlohmann/json_fwd.hpp>

#include <gpubench/cuda/check.hpp>

int main() {
  int version = 0;
  gpubench::check(cudaRuntimeGetVersion(&version));
#if defined(GPUBENCH_DISABLE_CUPTI) && defined(GPUBENCH_DISABLE_NVTX)
  return fmt::format("{:.2f}", 1.5) == "1.50" ? 0 : 1;
#else
  return 1;
#endif
}
