// CUPTI, loaded at run time.
#pragma once

#include <string>

#include <cuda_runtime_api.h>

#include <gpubench/cuda/detail/shared_library.hpp>

namespace gpubench::detail {

/// The library that goes with the headers, where any of the program's files was told of it.
inline const char* cupti_path = nullptr;
#ifdef GPUBENCH_CUPTI_LIBRARY
[[maybe_unused]] static const char* const cupti_path_noted = cupti_path = GPUBENCH_CUPTI_LIBRARY;
#endif

inline std::string cupti_name() { return "libcupti.so." + std::to_string(CUDART_VERSION / 1000); }

/// A process can use only one copy, so one that it has already, such as PyTorch's, comes first.
inline const shared_library& cupti_library() {
  static const shared_library loaded({cupti_name().c_str()}, RTLD_NOLOAD);
  static const shared_library library =
      loaded ? loaded : shared_library{cupti_path, cupti_name().c_str()};
  return library;
}

}  // namespace gpubench::detail
