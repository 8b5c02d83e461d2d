// Kernel names that fit in a table.
#pragma once

#include <cstddef>
#include <cstdlib>
#include <string>
#include <string_view>

#include <cxxabi.h>

namespace gpubench::detail {

/// Without return type, namespaces and parameters; and without template arguments if those are
/// long.
inline std::string short_kernel_name(const char* mangled) {
  constexpr std::size_t longest = 60;
  char* const demangled = std::string_view(mangled).starts_with("_Z")
                              ? abi::__cxa_demangle(mangled, nullptr, nullptr, nullptr)
                              : nullptr;
  if (demangled == nullptr) return mangled;
  std::string name = demangled;
  std::free(demangled);

  // From the right, because the parameters are the one part whose place is certain.
  const auto group_start = [&](std::size_t end, char open, char close) {
    if (end == 0 || name[end - 1] != close) return end;
    int depth = 0;
    do {
      --end;
      depth += static_cast<int>(name[end] == close) - static_cast<int>(name[end] == open);
    } while (depth > 0 && end > 0);
    return end;
  };
  const std::size_t parameters = group_start(name.size(), '(', ')');
  const std::size_t arguments = group_start(parameters, '<', '>');
  const std::size_t first = arguments == 0 ? 0 : name.find_last_of(": ", arguments - 1) + 1;
  return name.substr(first, (parameters - first <= longest ? parameters : arguments) - first);
}

}  // namespace gpubench::detail
