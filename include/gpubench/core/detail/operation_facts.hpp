// Beyond its times, what a record says of a kernel, or of a copy or a fill.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>

namespace gpubench::detail {

struct operation_facts {
  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};
  std::size_t registers = 0;
  std::size_t shared_bytes = 0;
  std::size_t local_bytes = 0;
  std::size_t bytes = 0;
  std::string_view direction{};
  std::string_view host_memory{};

  [[nodiscard]] bool is_kernel() const { return grid[0] > 0; }
};

}  // namespace gpubench::detail
