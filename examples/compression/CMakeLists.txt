cmake_minimum_required(VERSION 3.25)
project(compression LANGUAGES CXX CUDA)

find_package(gpubench REQUIRED)
add_executable(compression compression.cu host.cpp)
target_link_libraries(compression PRIVATE gpubench::main)

# Its package accepts only its own major version, and 5 and 6 both serve.
find_package(nvcomp CONFIG QUIET)
if(nvcomp_FOUND AND nvcomp_VERSION MATCHES "^[56]\\.")
  target_link_libraries(compression PRIVATE nvcomp::nvcomp)
  target_compile_definitions(compression PRIVATE COMPRESSION_HAS_NVCOMP)
  # A conda prefix has a libstdc++ beside nvCOMP. The compiler's own must come before it.
  find_path(COMPRESSION_LIBSTDCXX_DIR libstdc++.so.6 PATHS ${CMAKE_CXX_IMPLICIT_LINK_DIRECTORIES}
            NO_DEFAULT_PATH)
  if(COMPRESSION_LIBSTDCXX_DIR)
    set_property(TARGET compression APPEND PROPERTY BUILD_RPATH "${COMPRESSION_LIBSTDCXX_DIR}")
  endif()
else()
  message(STATUS "compression: nvCOMP 5 or 6 was not found, so run_length is the only codec")
endif()
