// gpubench::nvbench_main
#include <gpubench/compat/nvbench/main.cuh>

NVBENCH_MAIN
