// What any CUDA program pays to start and end.
#include <cuda_runtime_api.h>

int main() { return cudaFree(nullptr) == cudaSuccess ? 0 : 1; }
