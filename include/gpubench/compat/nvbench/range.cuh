// The values of an axis from a first, a last and a step.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <type_traits>
#include <vector>

namespace nvbench {

/// Reals are summed as NVBench sums them, since files are matched by their axes' exact values, and
/// may pass `last` by up to half a step.
template <class In,
          class Out = std::conditional_t<std::is_floating_point_v<In>, double, std::int64_t>>
  requires std::is_arithmetic_v<In>
std::vector<Out> range(In first, In last, In step = In{1}) {
  if (!(step > 0)) throw std::invalid_argument("nvbench::range needs a step above 0");
  if constexpr (std::is_floating_point_v<In>) last += step / 2;
  std::vector<Out> values;
  for (In value = first; value <= last;) {
    values.push_back(static_cast<Out>(value));
    if (std::is_integral_v<In> && last - value < step) break;  // The sum could overflow.
    value = static_cast<In>(value + step);
  }
  return values;
}

}  // namespace nvbench
