// The least that a benchmark file holds, for timing the compiler.
#include <gpubench/gpubench.cuh>

__global__ void kernel() {}

void minimal(gpubench::state& s) {
  s.measure([](cudaStream_t stream) { kernel<<<1, 1, 0, stream>>>(); });
}
GPUBENCH(minimal);
