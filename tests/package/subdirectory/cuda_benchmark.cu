#include <gpubench/gpubench.cuh>

template <class F>
__global__ void call(F f) {
  f();
}

void empty_kernel(gpubench::state& s) {
  const auto nothing = [] __device__ {};
  s.measure([&](cudaStream_t stream) { call<<<1, 1, 0, stream>>>(nothing); });
}
GPUBENCH(empty_kernel);

void read_seed(gpubench::state& s) {
  s.measure_host([&] { return s.seed(); });
}
GPUBENCH_HOST(read_seed);
