// The workloads under gpubench, with its defaults.
#include <gpubench/gpubench.cuh>

#include "workloads.hpp"

namespace gb = gpubench;

void peers(gb::state& s, const std::string& name) {
  const auto subject = make_workload(name);
  if (subject->copy_bytes() > 0) subject->set_copies(s.copies(subject->copy_bytes()));
  s.measure([&](cudaStream_t stream, std::size_t copy) { subject->run(stream, copy); });
}
GPUBENCH(peers, gb::values("Workload", workload_names()));
GPUBENCH(peers, gb::values("Workload", workload_names(workload_set::writers))).name("writers");
GPUBENCH(peers, gb::values("Workload", workload_names(workload_set::grids))).name("grids");
