#include <nvbench/nvbench.cuh>

void nothing(nvbench::state& state) {
  state.exec([](nvbench::launch&) {});
}
NVBENCH_BENCH(nothing).set_is_cpu_only(true);
