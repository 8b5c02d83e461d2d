// The same file for NVBench.
#include <nvbench/nvbench.cuh>

__global__ void kernel() {}

void minimal(nvbench::state& state) {
  state.exec([](nvbench::launch& launch) { kernel<<<1, 1, 0, launch.get_stream()>>>(); });
}
NVBENCH_BENCH(minimal);
