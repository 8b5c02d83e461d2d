// The resolution of a GPU's clocks.
#pragma once

namespace gpubench::detail {

inline constexpr double gpu_tick_seconds = 32e-9;

}  // namespace gpubench::detail
