// Succeeds if the CUDA runtime that it calls is the shared one.
#include <string_view>

#include <dlfcn.h>

#include <gpubench/cuda/check.hpp>

static_assert(__cplusplus >= 202002L);

int main() {
  Dl_info found{};
  if (dladdr(reinterpret_cast<void*>(&cudaGetLastError), &found) == 0) return 1;
  return std::string_view(found.dli_fname).find("libcudart") == std::string_view::npos ? 1 : 0;
}
