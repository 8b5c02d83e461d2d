// The kernels of gpubench::app, for GPU benchmarks in files that nvcc does not compile.
#include <gpubench/cuda/detail/shared_kernels.cuh>
