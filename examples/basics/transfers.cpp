// Times uploads from two kinds of host memory:  gpubench run transfers.cpp
// It has no kernel, so the host's compiler will do.
#include <vector>

#include <gpubench/cuda/buffer.hpp>
#include <gpubench/cuda/pinned_buffer.hpp>
#include <gpubench/gpubench.cuh>

namespace gb = gpubench;

void upload(gb::state& s, std::size_t bytes) {
  const std::vector<char> pageable(bytes, 1);
  const gb::pinned_buffer<char> pinned(pageable);
  gb::buffer<char> device(bytes);

  const gb::hooks checks{.outputs = {device},
                         .verify = [&] { return device.to_host() == pageable; }};
  const auto from = [&](const auto& host) {
    return [&](cudaStream_t stream) { device.copy_from(host, stream); };
  };
  s.measure("pinned", from(pinned), checks).writes(device);
  // The host stages this copy. Saying that its time counts spares the warning.
  s.measure("pageable", from(pageable), checks, {.host_time = gb::host_time_mode::counted})
      .writes(device);
}
GPUBENCH(upload, gb::pow2("Bytes", {20, 26}));
