cmake_minimum_required(VERSION 3.18)
project(siblings CUDA)

# Linking gpubench must raise these, also under the policies of CMake before 3.22.
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CUDA_STANDARD 17)

set(GPUBENCH_CUPTI OFF)
set(GPUBENCH_NVTX OFF)
add_subdirectory(first)
add_subdirectory(second)

# Only the folders below have asked for the package.
add_library(helpers INTERFACE)
target_link_libraries(helpers INTERFACE gpubench::gpubench)
add_library(above OBJECT first/first.cu)
target_link_libraries(above PRIVATE helpers)
