// The workloads under NVBench. Its batch measurement, which would add half again, is left out.
#include <nvbench/nvbench.cuh>

#include "workloads.hpp"

void peers(nvbench::state& state) {
  const std::string name = state.get_string("Workload");
  const auto subject = make_workload(name);
  const auto body = [&](nvbench::launch& launch) { subject->run(launch.get_stream(), 0); };
  if (name.starts_with("sort")) {
    state.exec(nvbench::exec_tag::sync, body);
  } else {
    state.exec(nvbench::exec_tag::no_batch, body);
  }
}
NVBENCH_BENCH(peers).add_string_axis("Workload", workload_names());
